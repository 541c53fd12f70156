#include "harness/test_runs.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "package/manifest.h"
#include "plan/device_names.h"
#include "tuning/records.h"

namespace wgk::harness {
namespace {

bool can_run(const package::Manifest& manifest, const package::Variant& variant,
             const plan::DeviceProfile& device) {
  return !plan::unmet_requirement(manifest.requirements, device) &&
         !plan::unmet_requirement(variant.requirements, device);
}

/// False if the case or the whole package declares that it needs more.
bool is_meant_for(const Sample& sample, const plan::DeviceProfile& device) {
  const package::Manifest& manifest = sample.package().manifest();
  return !plan::unmet_requirement(sample.item->requirements, device) &&
         std::ranges::any_of(manifest.variants, [&](const package::Variant& variant) {
           return can_run(manifest, variant, device);
         });
}

Outcome summarise(const std::vector<TestRun>& runs) {
  Outcome summary;
  std::string failures;
  for (const auto& [variant_id, without_subgroups, outcome] : runs) {
    if (outcome.status > summary.status) summary = outcome;
    if (outcome.status != Status::failed) continue;
    failures += fmt::format("{}{}{}: {}", failures.empty() ? "" : "\n",
                            variant_id.empty() ? "planning" : variant_id,
                            without_subgroups ? " without subgroups" : "", outcome.detail);
  }
  if (!failures.empty()) summary.detail = failures;
  return summary;
}

/// The variants that the suite's cases would reach on other kinds of device.
std::set<std::string> reached_elsewhere(const Suite& suite) {
  std::set<std::string> reached;
  for (const std::string& name : plan::simulated_device_names()) {
    const plan::DeviceProfile device = plan::simulated_device(name);
    for (const cases::Case& item : suite.file.cases) {
      if (!item.unknown_part.empty() || !item.skip_gpu_reason.empty()) continue;
      error_from([&] {
        const plan::Request request = cases::to_request(item, *suite.package);
        for (std::string& id : eligible_variants(*suite.package, request, device)) {
          reached.insert(std::move(id));
        }
      });
    }
  }
  return reached;
}

}  // namespace

SkipRule skip_rule(const TestOptions& options, const plan::DeviceProfile& device) {
  return [=](const Sample& sample) {
    const plan::Request request = tuning::with_choice(sample.request, {options.variant});
    const bool rejected =
        rejection_of(sample.package(), request, plan::without_subgroups(device)).has_value();
    return rejected ? rejection_of(sample.package(), request, device) : std::nullopt;
  };
}

Trials plan_runs(const Sample& sample, const plan::DeviceProfile& device,
                 const std::string& only_variant) {
  Trials trials{plan_trials(sample, {}, device, only_variant)};
  trials.with_subgroups = trials.all.size();
  const plan::DeviceProfile portable = plan::without_subgroups(device);
  if (!is_meant_for(sample, portable)) return trials;

  for (Trial& trial : plan_trials(sample, {}, portable, only_variant)) {
    const bool repeats = std::ranges::any_of(trials.all, [&](const Trial& earlier) {
      return earlier.choice.variant_id == trial.choice.variant_id &&
             fingerprint(earlier) == fingerprint(trial);
    });
    if (!repeats) trials.all.push_back(std::move(trial));
  }
  return trials;
}

TestResult test_result(const Sample& sample, const Trials& trials,
                       const std::vector<Outcome>& outcomes) {
  TestResult result(sample);
  for (std::size_t index = 0; index < trials.all.size(); ++index) {
    result.runs.push_back(
        {trials.all[index].choice.variant_id, index >= trials.with_subgroups, outcomes.at(index)});
  }
  result.outcome = summarise(result.runs);
  return result;
}

Coverage find_coverage(const Suite& suite, const std::set<std::string>& reached,
                       const plan::DeviceProfile& device) {
  const package::Manifest& manifest = suite.package->manifest();
  std::optional<std::set<std::string>> elsewhere;
  Coverage coverage;
  for (const package::Variant& variant : manifest.variants) {
    if (reached.contains(variant.id)) continue;
    if (!elsewhere) elsewhere = reached_elsewhere(suite);
    const bool unavailable = !can_run(manifest, variant, device) || elsewhere->contains(variant.id);
    (unavailable ? coverage.unavailable : coverage.unreached).push_back(variant.id);
  }
  return coverage;
}

}  // namespace wgk::harness

#include "harness/trial.h"

#include <functional>
#include <iterator>

#include <fmt/ranges.h>

#include "plan/planner.h"
#include "tuning/records.h"

namespace wgk::harness {

std::vector<std::string> eligible_variants(const package::Package& package,
                                           const plan::Request& request,
                                           const plan::DeviceProfile& device) {
  std::vector<std::string> ids;
  for (const plan::Verdict& verdict : plan::judge_variants(package, request, device)) {
    if (verdict.standing != plan::Verdict::Standing::rejected) ids.push_back(verdict.variant_id);
  }
  return ids;
}

std::optional<std::string> rejection_of(const package::Package& package,
                                        const plan::Request& request,
                                        const plan::DeviceProfile& device) {
  const std::string& forced = request.options.variant;
  if (forced.empty()) return std::nullopt;
  for (const plan::Verdict& verdict : plan::judge_variants(package, request, device)) {
    if (verdict.variant_id == forced && verdict.standing == plan::Verdict::Standing::rejected) {
      return fmt::format("{} does not take it: {}", forced, verdict.reason);
    }
  }
  return std::nullopt;
}

Trial plan_trial(const Sample& sample, const tuning::Choice& choice,
                 const plan::DeviceProfile& device) {
  Trial trial{choice};
  trial.error = error_from([&] {
    trial.plan =
        plan::make_plan(sample.package(), tuning::with_choice(sample.request, choice), device);
  });
  return trial;
}

std::vector<Trial> plan_trials(const Sample& sample, const Attributes& tunables,
                               const plan::DeviceProfile& device, const std::string& only_variant) {
  const tuning::Choice unforced{"", tunables};
  std::vector<std::string> ids;
  error_from([&] {
    ids =
        eligible_variants(sample.package(), tuning::with_choice(sample.request, unforced), device);
  });
  if (ids.empty()) return {plan_trial(sample, unforced, device)};

  std::vector<Trial> trials;
  for (const std::string& id : ids) {
    if (only_variant.empty() || id == only_variant) {
      trials.push_back(plan_trial(sample, {id, tunables}, device));
    }
  }
  return trials;
}

std::string fingerprint(const Trial& trial) {
  if (!trial.plan) return trial.error;
  std::string text;
  const auto out = std::back_inserter(text);
  for (const plan::Slot& slot : trial.plan->slots) {
    fmt::format_to(out, "{} {};", slot.size_bytes, slot.zero_init);
  }
  for (const plan::Pass& pass : trial.plan->passes) {
    fmt::format_to(out, "{} {}:", std::hash<std::string>{}(pass.shader->wgsl), pass.workgroups);
    for (const plan::Binding& binding : pass.bindings) {
      fmt::format_to(out, "{} {} {} ", binding.slot, binding.offset_bytes, binding.size_bytes);
      for (const std::byte byte : binding.uniform_bytes) text += static_cast<char>(byte);
    }
  }
  return text;
}

}  // namespace wgk::harness

#include "check/check.h"

#include <algorithm>
#include <map>
#include <set>

#include "check/names.h"
#include "check/neighbours.h"
#include "check/reach.h"
#include "check/shader_limits.h"
#include "core/dtype.h"
#include "core/fail.h"
#include "core/shape.h"
#include "package/manifest.h"
#include "plan/device_names.h"
#include "plan/planner.h"

namespace wgk::check {
namespace {

using Kind = Finding::Kind;
using Standing = plan::Verdict::Standing;
using plan::DeviceProfile;

bool has_templates(const package::Package& package) {
  const auto is_there = [&](const std::string& file) { return package.has(file); };
  const auto is_template = [](const std::string& file) { return file.ends_with(".jinja"); };
  return std::ranges::any_of(package::shader_files(package.manifest()), is_there) ||
         std::ranges::any_of(package.source()->list(), is_template);
}

/// Whether the device lacks something that the case needs, however the package is written.
bool is_beyond(const cases::Case& item, const package::Manifest& manifest,
               const DeviceProfile& device) {
  const auto exceeds_device = [&](const auto& tensor) {
    return (tensor.dtype == DType::float16 && !device.features.contains("shader-f16")) ||
           element_count(tensor.shape) * gpu_element_bytes(tensor.dtype) >
               plan::binding_limit(device.limits);
  };
  return plan::unmet_requirement(manifest.requirements, device) ||
         std::ranges::any_of(item.inputs, exceeds_device) ||
         std::ranges::any_of(item.outputs, exceeds_device);
}

class Checker {
 public:
  Checker(const package::Package& package, Kind unknown_member)
      : package_(package), manifest_(package.manifest()), has_templates_(has_templates(package)) {
    for (const std::string& warning : package.warnings()) add(Kind::warning, warning);
    check_names(package, {has_templates_, unknown_member}, report_.findings);
    explained_ = check_reach(manifest_, report_.findings);
  }

  Report check_own_cases(const std::vector<DeviceProfile>& devices,
                         const std::optional<Compiler>& compiler) && {
    if (!has_templates_) {
      add(Kind::warning, package_.id() + ": there are no templates, so no shader was checked");
    }
    const std::vector<cases::CaseFile> files = read_own_cases();
    if (report_.findings.has(Kind::malformed)) return std::move(report_);
    for (const cases::CaseFile& file : files) {
      for (const cases::Case& item : file.cases) {
        const std::string place = fmt::format("{}: case {}", file.origin, item.name);
        if (!item.unknown_part.empty()) {
          add(item.is_misspelt ? Kind::failure : Kind::warning,
              fmt::format("{} cannot run: {}", place, item.unknown_part));
          continue;
        }
        ++report_.case_count;
        try_metrics(item, place);
        for (const DeviceProfile& device : devices) try_variants(item, place, device);
        try_neighbours(item, place, devices.front());
        // Benchmarks seldom add a shader that the tests lack, and compiling is slow.
        if (compiler && has_templates_ && &file == &files.front()) compile(item, *compiler);
      }
    }
    if (report_.case_count == 0) {
      add(Kind::warning, package_.id() + ": there are no cases, so no request was planned");
    } else {
      report_unreached(devices);
    }
    return std::move(report_);
  }

  Report plan_cases(const cases::CaseFile& file, const std::vector<DeviceProfile>& devices) && {
    for (const std::string& warning : file.warnings) add(Kind::warning, warning);
    report_.case_count = file.cases.size();
    for (const cases::Case& item : file.cases) {
      for (const DeviceProfile& device : devices) report_.plans.push_back(plan_case(item, device));
    }
    return std::move(report_);
  }

 private:
  void add(Kind kind, const std::string& message) { report_.findings.add(kind, message); }

  std::vector<cases::CaseFile> read_own_cases() {
    std::vector<cases::CaseFile> files;
    for (const auto kind : {cases::FileKind::test, cases::FileKind::bench}) {
      try {
        if (auto file = cases::read_package_cases(package_, kind)) {
          for (const std::string& warning : file->warnings) add(Kind::warning, warning);
          files.push_back(std::move(*file));
        }
      } catch (const Error& error) {
        add(Kind::malformed, error.what());
      }
    }
    return files;
  }

  void try_metrics(const cases::Case& item, const std::string& place) {
    try {
      for (const cases::Metric& metric : item.metrics)
        static_cast<void>(cases::evaluate(metric, item));
    } catch (const Error& error) {
      report_.findings.add(Kind::malformed, error.what(), place + ": " + error.what());
    }
  }

  /// Throws Error also for a shader that exceeds the device's limits.
  plan::Plan make_plan(const plan::Request& request, const DeviceProfile& device) {
    if (!has_templates_) return plan::make_plan_without_shaders(package_, request, device);
    plan::Plan plan = plan::make_plan(package_, request, device);
    if (const auto excess = shader_limits_.excess(plan, device.limits)) {
      fail("variant {}: {}", plan.variant_id, *excess);
    }
    return plan;
  }

  CasePlan plan_case(const cases::Case& item, const DeviceProfile& device) {
    CasePlan result{.name = item.name,
                    .device = device.name,
                    .skip_reason = plan::unmet_requirement(item.requirements, device).value_or(""),
                    .error = item.unknown_part};
    if (!result.skip_reason.empty() || !result.error.empty()) return result;
    try {
      plan::Plan plan = make_plan(cases::to_request(item, package_), device);
      result.variant_id = plan.variant_id;
      for (plan::Slot& slot : plan.slots) {
        const bool is_output =
            slot.role == plan::Slot::Role::output || slot.role == plan::Slot::Role::in_place;
        if (is_output) result.outputs.push_back(std::move(slot));
      }
    } catch (const Error& error) {
      result.error = error.what();
    }
    return result;
  }

  /// The request once for each variant that takes it; as it stands if none does.
  std::vector<plan::Request> with_each_variant(const plan::Request& request,
                                               const DeviceProfile& device) {
    std::vector<plan::Request> requests;
    for (const plan::Verdict& verdict : plan::judge_variants(package_, request, device)) {
      if (verdict.standing == Standing::rejected) {
        first_rejections_.try_emplace(verdict.variant_id, verdict.reason);
        continue;
      }
      explained_.insert(verdict.variant_id);
      requests.emplace_back(request).options.variant = verdict.variant_id;
    }
    if (requests.empty()) requests.push_back(request);
    return requests;
  }

  void try_variants(const cases::Case& item, const std::string& place,
                    const DeviceProfile& device) {
    if (plan::unmet_requirement(item.requirements, device)) return;
    const auto report = [&](const Error& error, const std::string& topic) {
      if (is_beyond(item, manifest_, device)) return;
      report_.findings.add(Kind::failure, topic,
                           fmt::format("{}, on {}: {}", place, device.name, error.what()));
    };
    try {
      for (const auto& request : with_each_variant(cases::to_request(item, package_), device)) {
        try {
          make_plan(request, device);
        } catch (const Error& error) {
          report(error, request.options.variant.empty() ? place : error.what());
        }
      }
    } catch (const Error& error) {
      report(error, place);
    }
  }

  /// Whether the request passes the package's general conditions, yet no variant takes it.
  bool falls_through(const plan::Request& request, const DeviceProfile& device) {
    const auto is_refused_by_variant = [&](const plan::Verdict& verdict) {
      return verdict.standing == Standing::rejected &&
             std::ranges::count(manifest_.when, verdict.reason, &package::Formula::text) == 0;
    };
    try {
      return std::ranges::all_of(plan::judge_variants(package_, request, device),
                                 is_refused_by_variant);
    } catch (const Error&) {
      return false;  // The request breaks the contract, and the package says so.
    }
  }

  void try_neighbours(const cases::Case& item, const std::string& place,
                      const DeviceProfile& device) {
    if (!plan_case(item, device).error.empty() || is_beyond(item, manifest_, device)) return;
    for (const plan::Request& request :
         neighbours_of(cases::to_request(item, package_), manifest_)) {
      if (!falls_through(request, device)) continue;
      try {
        make_plan(request, device);
      } catch (const Error& error) {
        // The first line names the tensors; the rest, the clauses that make the gap.
        const std::string message = error.what();
        const std::size_t clauses = message.find("no variant takes");
        if (clauses == std::string::npos) continue;
        report_.findings.add(Kind::warning, message.substr(message.find('\n', clauses)),
                             fmt::format("{}, slightly changed: {}", place, message));
      }
    }
  }

  void compile(const cases::Case& item, const Compiler& compiler) {
    try {
      for (const auto& request :
           with_each_variant(cases::to_request(item, package_), compiler.device)) {
        plan::Plan plan = make_plan(request, compiler.device);
        std::erase_if(plan.passes, [&](const plan::Pass& pass) {
          return !compiled_.insert(pass.shader->wgsl).second;
        });
        report_.shaders_compiled += plan.passes.size();
        compiler.compile(plan);
      }
    } catch (const Error& error) {
      // The simulated devices have shown whatever else is wrong with the case.
      if (error.kind() == Error::Kind::invalid_input) return;
      if (error.kind() != Error::Kind::shader) throw;
      const std::string message = error.what();
      report_.findings.add(Kind::malformed, message.substr(0, message.find('\n')), message);
    }
  }

  void report_unreached(const std::vector<DeviceProfile>& devices) {
    for (const package::Variant& variant : manifest_.variants) {
      const bool could_run = std::ranges::any_of(devices, [&](const DeviceProfile& device) {
        return !plan::unmet_requirement(variant.requirements, device);
      });
      if (!could_run || explained_.contains(variant.id)) continue;
      const auto rejection = first_rejections_.find(variant.id);
      add(Kind::warning, fmt::format("{}: variant {} takes no case on any device profile{}",
                                     variant.place, variant.id,
                                     rejection == first_rejections_.end()
                                         ? ""
                                         : "\n  it first fails at: " + rejection->second));
    }
  }

  const package::Package& package_;
  const package::Manifest& manifest_;
  bool has_templates_;
  Report report_;
  ShaderLimits shader_limits_;
  std::set<std::string> explained_;  ///< Variants that some case reaches, or none ever could.
  std::map<std::string, std::string> first_rejections_;  ///< By variant.
  std::set<std::string> compiled_;
};

}  // namespace

Report check_package(const package::Package& package, const std::vector<DeviceProfile>& devices,
                     const std::optional<Compiler>& compiler) {
  return Checker(package, Kind::malformed).check_own_cases(devices, compiler);
}

Report check_cases(const package::Package& package, const cases::CaseFile& file,
                   const std::vector<DeviceProfile>& devices) {
  return Checker(package, Kind::warning).plan_cases(file, devices);
}

}  // namespace wgk::check

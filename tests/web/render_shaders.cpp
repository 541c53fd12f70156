// Prints every distinct shader of the built-in packages, for web/tests/proof to compile.
// A line for each package: {"op", "variants", "shaders": [{"file", "request", "variants", "wgsl"}]}
// With --full it tries more devices and requests, which takes several times as long.

#include <algorithm>
#include <iostream>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "cases/case_file.h"
#include "check/neighbours.h"
#include "lang/json.h"
#include "package/manifest.h"
#include "plan/planner.h"
#include "wgk/error.h"

namespace wgk {
namespace {

using lang::Object;
using lang::Value;
using plan::DeviceProfile;

/// They differ in what the built-in packages ask of a device.
std::vector<DeviceProfile> kinds_of_device(bool full) {
  DeviceProfile nvidia = plan::simulated_device("subgroup-matrix");
  nvidia.name = nvidia.vendor = "nvidia";

  DeviceProfile software = plan::simulated_device("subgroup-matrix");
  software.name = "software";
  software.is_fallback_adapter = true;
  software.subgroup_sizes = {8, 8};
  software.matrix_configs = {{"f16", "f32", 8, 8, 8}};

  DeviceProfile varying = plan::simulated_device("full");
  varying.name = "subgroups-8-to-64";
  varying.subgroup_sizes = {8, 64};

  DeviceProfile weakest = plan::simulated_device("webgpu-default");
  weakest.features.emplace("shader-f16");
  std::vector devices{nvidia, software, varying, weakest};
  if (full) {
    std::ranges::transform(plan::simulated_device_names(), std::back_inserter(devices),
                           plan::simulated_device);
  }
  return devices;
}

/// The request, and the same in the other float width; or if `full`, all of its neighbours.
std::vector<plan::Request> requests_near(const plan::Request& request,
                                         const package::Manifest& manifest, bool full) {
  const auto is_wanted = [&](const plan::Request& other) {
    return full || std::ranges::any_of(other.inputs, [&](const auto& input) {
             const std::set dtypes{input.second.dtype, request.inputs.at(input.first).dtype};
             return dtypes == std::set{DType::float32, DType::float16};
           });
  };
  std::vector<plan::Request> requests{request};
  std::ranges::copy_if(check::neighbours_of(request, manifest), std::back_inserter(requests),
                       is_wanted);
  return requests;
}

class Census {
 public:
  explicit Census(const package::Package& package) : package_(package) {}

  /// A changed request may be wrong, or beyond the device, and then adds nothing. That the cases
  /// themselves plan is for `wgk check` to judge.
  void add(plan::Request request, const std::string& name, const DeviceProfile& device) try {
    for (const plan::Verdict& verdict : plan::judge_variants(package_, request, device)) {
      if (verdict.standing == plan::Verdict::Standing::rejected) continue;
      request.options.variant = verdict.variant_id;
      add_plan(request, name, device);
    }
  } catch (const Error&) {
    return;
  }

  [[nodiscard]] Value to_json() const {
    lang::List shaders;
    for (const auto& [wgsl, use] : uses_) {
      shaders.emplace_back(Object{{"file", use.file},
                                  {"request", use.request},
                                  {"variants", Value::list_of(use.variants)},
                                  {"wgsl", wgsl}});
    }
    return Object{{"op", package_.id()},
                  {"variants", Value::list_of(package::variant_ids(package_.manifest()))},
                  {"shaders", std::move(shaders)}};
  }

 private:
  struct Use {
    std::string file;
    std::string request;  ///< The first that gave this text.
    std::set<std::string> variants{};
  };

  void add_plan(const plan::Request& request, const std::string& name,
                const DeviceProfile& device) try {
    for (const plan::Pass& pass : plan::make_plan(package_, request, device).passes) {
      const Use first{pass.shader->file, fmt::format("{} on {}", name, device.name)};
      uses_.try_emplace(pass.shader->wgsl, first)
          .first->second.variants.insert(request.options.variant);
    }
  } catch (const Error&) {
    return;
  }

  const package::Package& package_;
  std::map<std::string, Use> uses_;  ///< By text.
};

Value shaders_of(const package::Package& package, bool full) {
  const std::vector<DeviceProfile> devices = kinds_of_device(full);
  Census census(package);
  for (const auto kind : {cases::FileKind::test, cases::FileKind::bench}) {
    const auto file = cases::read_package_cases(package, kind).value_or(cases::CaseFile{});
    for (const cases::Case& item : file.cases) {
      for (const auto& request :
           requests_near(to_request(item, package), package.manifest(), full)) {
        for (const DeviceProfile& device : devices) census.add(request, item.name, device);
      }
    }
  }
  return census.to_json();
}

}  // namespace
}  // namespace wgk

int main(int argc, char** argv) try {
  const bool full = argc > 1 && std::string(argv[1]) == "--full";
  for (const std::string& id : wgk::package::builtin_ids()) {
    const auto package = wgk::package::find_builtin(id);
    std::cout << wgk::lang::to_json(wgk::shaders_of(*package, full)) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}

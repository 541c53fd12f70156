#include "plan/device_names.h"

#include <algorithm>

#include "core/fail.h"

namespace wgk::plan {
namespace {

using lang::Function;
using lang::List;
using lang::Object;
using lang::Value;
using package::MatrixConfig;

Object limits_by_name(Limits limits) {
  limits.max_storage_buffer_binding_size = binding_limit(limits);
  limits.max_compute_workgroups_per_dimension =
      std::min<std::uint64_t>(limits.max_compute_workgroups_per_dimension, dispatch_fold_width);
  Object named;
  for (const auto& [name, limit] : named_limits) named.set(name, limits.*limit);
  return named;
}

/// A function that applies `test` to a string, and gives `otherwise` for any other value.
template <typename Test>
Function text_test(Test test, bool otherwise) {
  return {[test = std::move(test), otherwise](const List& arguments, const Object&) -> Value {
    if (arguments.size() != 1) fail("expected 1 argument, found {}", arguments.size());
    return arguments[0].is_string() ? test(arguments[0].as_string()) : otherwise;
  }};
}

Object set_of(const std::set<std::string, std::less<>>& members) {
  return {
      {"has", text_test([members](const auto& name) { return members.contains(name); }, false)}};
}

/// As in other loaders, an adapter that lists no configurations is taken to have them all.
bool offers(const std::vector<MatrixConfig>& configs, const MatrixConfig& pattern) {
  const auto fits = []<typename Member>(const Member& wanted, const Member& found) {
    return wanted == Member{} || wanted == found;
  };
  return configs.empty() || std::ranges::any_of(configs, [&](const MatrixConfig& config) {
           return fits(pattern.component_type, config.component_type) &&
                  fits(pattern.result_component_type, config.result_component_type) &&
                  fits(pattern.m, config.m) && fits(pattern.n, config.n) &&
                  fits(pattern.k, config.k);
         });
}

Function matrix_config_test(const std::vector<MatrixConfig>& configs) {
  return {[configs](const List& arguments, const Object&) -> Value {
    if (arguments.size() != 5) fail("expected 5 arguments, found {}", arguments.size());
    const auto type = [&](std::size_t index) {
      return arguments[index].is_string() ? std::string(arguments[index].as_string()) : "";
    };
    return offers(configs, {type(0), type(1), arguments[2].as_integer(), arguments[3].as_integer(),
                            arguments[4].as_integer()});
  }};
}

Object adapter_info(const DeviceProfile& device) {
  Object info{{"vendor", device.vendor},
              {"architecture", device.architecture},
              {"isFallbackAdapter", device.is_fallback_adapter}};
  if (!device.backend.empty()) info.set("backend", device.backend);
  if (device.subgroup_sizes) {
    info.set("subgroupMinSize", device.subgroup_sizes->min);
    info.set("subgroupMaxSize", device.subgroup_sizes->max);
  }
  List configs;
  for (const MatrixConfig& config : device.matrix_configs) {
    configs.emplace_back(Object{{"componentType", config.component_type},
                                {"resultComponentType", config.result_component_type},
                                {"M", config.m},
                                {"N", config.n},
                                {"K", config.k}});
  }
  if (!configs.empty()) info.set("subgroupMatrixConfigs", std::move(configs));
  return info;
}

}  // namespace

lang::Scope device_scope(const DeviceProfile& device) {
  lang::Scope scope(&lang::helper_scope());
  scope.set("DISPATCH_FOLD_WIDTH", dispatch_fold_width);
  scope.set("device", Object{{"features", set_of(device.features)},
                             {"wgslLanguageFeatures", set_of(device.wgsl_language_features)},
                             {"limits", limits_by_name(device.limits)},
                             {"adapterInfo", adapter_info(device)}});
  const auto f16_ok = [has_f16 = device.features.contains("shader-f16")](const auto& type) {
    return has_f16 || (type != "f16" && type != "float16");
  };
  scope.set("f16Ok", text_test(f16_ok, true));
  scope.set("subgroupMatrixConfigAvailable", matrix_config_test(device.matrix_configs));
  return scope;
}

std::optional<std::string> unmet_requirement(const package::Requirements& needs,
                                             const DeviceProfile& device) {
  for (const std::string& feature : needs.features) {
    if (!device.features.contains(feature)) return fmt::format("requires the feature {}", feature);
  }
  if (!needs.minimum_limits.empty()) {
    const Value limits = limits_by_name(device.limits);
    for (const auto& [name, minimum] : needs.minimum_limits) {
      if (limits[name].is_number() && limits[name].as_number() >= minimum) continue;
      return fmt::format("requires {} >= {}, but it is {}", name, minimum,
                         lang::describe(limits[name]));
    }
  }
  if (needs.subgroup_min_size &&
      (!device.subgroup_sizes || device.subgroup_sizes->min < *needs.subgroup_min_size)) {
    return fmt::format("requires subgroupMinSize >= {}", *needs.subgroup_min_size);
  }
  const auto is_offered = [&](const MatrixConfig& pattern) {
    return offers(device.matrix_configs, pattern);
  };
  if (!needs.matrix_configs.empty() && std::ranges::none_of(needs.matrix_configs, is_offered)) {
    return "requires subgroupMatrixConfigs, but the device has none of them";
  }
  return std::nullopt;
}

}  // namespace wgk::plan

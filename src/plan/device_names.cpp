#include "plan/device_names.h"

#include <algorithm>

#include "core/fail.h"

namespace wgk::plan {
namespace {

using lang::Function;
using lang::List;
using lang::Object;
using lang::Value;

Object limits_by_name(const Limits& limits) {
  return {
      {"maxBufferSize", limits.max_buffer_size},
      {"maxStorageBufferBindingSize", binding_limit(limits)},
      {"maxUniformBufferBindingSize", limits.max_uniform_buffer_binding_size},
      {"minStorageBufferOffsetAlignment", limits.min_storage_buffer_offset_alignment},
      {"minUniformBufferOffsetAlignment", limits.min_uniform_buffer_offset_alignment},
      {"maxStorageBuffersPerShaderStage", limits.max_storage_buffers_per_shader_stage},
      {"maxUniformBuffersPerShaderStage", limits.max_uniform_buffers_per_shader_stage},
      {"maxComputeWorkgroupStorageSize", limits.max_compute_workgroup_storage_size},
      {"maxComputeInvocationsPerWorkgroup", limits.max_compute_invocations_per_workgroup},
      {"maxComputeWorkgroupSizeX", limits.max_compute_workgroup_size_x},
      {"maxComputeWorkgroupSizeY", limits.max_compute_workgroup_size_y},
      {"maxComputeWorkgroupSizeZ", limits.max_compute_workgroup_size_z},
      {"maxComputeWorkgroupsPerDimension",
       std::min<std::uint64_t>(limits.max_compute_workgroups_per_dimension, dispatch_fold_width)},
  };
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

Object adapter_info(const DeviceProfile& device) {
  Object info{{"vendor", device.vendor},
              {"architecture", device.architecture},
              {"isFallbackAdapter", device.is_fallback_adapter}};
  if (device.subgroup_sizes) {
    info.set("subgroupMinSize", device.subgroup_sizes->min);
    info.set("subgroupMaxSize", device.subgroup_sizes->max);
  }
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
  // No profile lists its matrix configurations, and an adapter that lists none allows all.
  scope.set("subgroupMatrixConfigAvailable",
            Function{[](const List&, const Object&) { return Value(true); }});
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
  return std::nullopt;
}

}  // namespace wgk::plan

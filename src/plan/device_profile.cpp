#include "plan/device_profile.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "core/fail.h"

namespace wgk::plan {
namespace {

constexpr std::array<std::uint32_t, 6> subgroup_widths{4, 8, 16, 32, 64, 128};

/// Like a large discrete GPU.
DeviceProfile full_device() {
  return {.features = {"shader-f16", "subgroups", "timestamp-query"},
          .wgsl_language_features = {"packed_4x8_integer_dot_product", "pointer_composite_access",
                                     "subgroup_id"},
          .limits = {.max_buffer_size = std::uint64_t{64} << 30,
                     .max_storage_buffer_binding_size = std::uint64_t{2} << 30,
                     .max_storage_buffers_per_shader_stage = 64,
                     .max_compute_workgroup_storage_size = 48 << 10,
                     .max_compute_invocations_per_workgroup = 1024,
                     .max_compute_workgroup_size_x = 1024,
                     .max_compute_workgroup_size_y = 1024},
          .subgroup_sizes = SubgroupSizes{32, 32}};
}

std::vector<DeviceProfile> simulated_devices() {
  std::vector<DeviceProfile> devices;
  const auto add = [&](std::string name, DeviceProfile device) -> DeviceProfile& {
    device.name = std::move(name);
    return devices.emplace_back(std::move(device));
  };
  add("full", full_device());
  add("webgpu-default", {});
  add("no-f16", full_device()).features.erase("shader-f16");
  add("no-subgroups", without_subgroups(full_device()));
  for (const std::uint32_t width : subgroup_widths) {
    add(fmt::format("subgroups-{}", width), full_device()).subgroup_sizes = {width, width};
  }
  DeviceProfile& matrices = add("subgroup-matrix", full_device());
  matrices.features.emplace(subgroup_matrix_feature);
  matrices.matrix_configs = {{"f16", "f16", 16, 16, 16}, {"f16", "f32", 16, 16, 16}};
  return devices;
}

}  // namespace

std::vector<std::string> simulated_device_names() {
  std::vector<std::string> names;
  for (const DeviceProfile& device : simulated_devices()) names.push_back(device.name);
  return names;
}

DeviceProfile simulated_device(std::string_view name) {
  for (DeviceProfile& device : simulated_devices()) {
    if (device.name == name) return std::move(device);
  }
  fail("unknown device profile \"{}\"\n  the profiles are {}", name,
       fmt::join(simulated_device_names(), ", "));
}

DeviceProfile without_subgroups(DeviceProfile device) {
  std::erase_if(device.features, [](const std::string& feature) {
    return feature.find("subgroup") != std::string::npos;
  });
  device.subgroup_sizes.reset();
  device.matrix_configs.clear();
  return device;
}

std::uint64_t binding_limit(const Limits& limits) {
  constexpr std::uint64_t addressable = std::uint64_t{1} << 31;
  return std::min({limits.max_storage_buffer_binding_size, limits.max_buffer_size, addressable}) /
         4 * 4;
}

}  // namespace wgk::plan

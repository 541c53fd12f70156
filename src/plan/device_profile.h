#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "package/requirements.h"

namespace wgk::plan {

inline constexpr std::string_view subgroup_matrix_feature = "chromium-experimental-subgroup-matrix";

/// WebGPU's limits on compute work. The initial values are those that every device guarantees.
struct Limits {
  std::uint64_t max_buffer_size = 256 << 20;
  std::uint64_t max_storage_buffer_binding_size = 128 << 20;
  std::uint64_t max_uniform_buffer_binding_size = 64 << 10;
  std::uint64_t min_storage_buffer_offset_alignment = 256;
  std::uint64_t min_uniform_buffer_offset_alignment = 256;
  std::uint64_t max_storage_buffers_per_shader_stage = 8;
  std::uint64_t max_uniform_buffers_per_shader_stage = 12;
  std::uint64_t max_compute_workgroup_storage_size = 16 << 10;
  std::uint64_t max_compute_invocations_per_workgroup = 256;
  std::uint64_t max_compute_workgroup_size_x = 256;
  std::uint64_t max_compute_workgroup_size_y = 256;
  std::uint64_t max_compute_workgroup_size_z = 64;
  std::uint64_t max_compute_workgroups_per_dimension = 65535;
};

/// The most bytes that one storage binding may cover. Every offset and index in it fits an i32.
[[nodiscard]] std::uint64_t binding_limit(const Limits& limits);

struct SubgroupSizes {
  std::uint32_t min = 0;
  std::uint32_t max = 0;
};

/// All that a plan may know about a device, real or simulated.
struct DeviceProfile {
  std::string name;
  /// In WebGPU's spelling: "shader-f16", "subgroups", "timestamp-query".
  std::set<std::string, std::less<>> features;
  std::set<std::string, std::less<>> wgsl_language_features;
  Limits limits;
  std::string vendor;  ///< Lower case, or empty.
  std::string architecture;
  std::string backend;  ///< As in Adapter. Empty in a browser, and on a simulated device.
  bool is_fallback_adapter = false;
  std::optional<SubgroupSizes> subgroup_sizes;
  std::vector<package::MatrixConfig> matrix_configs;  ///< Empty without subgroup matrices.
};

/// The names that simulated_device takes.
[[nodiscard]] std::vector<std::string> simulated_device_names();

/// "full", "webgpu-default", "no-f16", "no-subgroups", "subgroups-4" and so on.
/// Throws Error for an unknown name.
[[nodiscard]] DeviceProfile simulated_device(std::string_view name);

/// Also without subgroup matrices.
[[nodiscard]] DeviceProfile without_subgroups(DeviceProfile device);

}  // namespace wgk::plan

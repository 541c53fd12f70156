#include "check/shader_limits.h"

#include <algorithm>

#include <fmt/format.h>

namespace wgk::check {
namespace {

std::optional<std::string> excess_of(const wgsl::WorkgroupNeeds& needs,
                                     const plan::Limits& limits) {
  if (needs.size) {
    const auto [x, y, z] = *needs.size;
    if (std::min({x, y, z}) == 0 || x > limits.max_compute_workgroup_size_x ||
        y > limits.max_compute_workgroup_size_y || z > limits.max_compute_workgroup_size_z ||
        x * y * z > limits.max_compute_invocations_per_workgroup) {
      return fmt::format(
          "the workgroup size is {} x {} x {}, but the device allows 1 to {} invocations, within "
          "{} x {} x {}",
          x, y, z, limits.max_compute_invocations_per_workgroup,
          limits.max_compute_workgroup_size_x, limits.max_compute_workgroup_size_y,
          limits.max_compute_workgroup_size_z);
    }
  }
  if (needs.memory_bytes > limits.max_compute_workgroup_storage_size) {
    return fmt::format("workgroup memory takes {} bytes, but the device allows {}",
                       *needs.memory_bytes, limits.max_compute_workgroup_storage_size);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> ShaderLimits::excess(const plan::Plan& plan,
                                                const plan::Limits& limits) {
  for (const plan::Pass& pass : plan.passes) {
    const auto [known, is_new] = needs_.try_emplace(pass.shader->wgsl);
    if (is_new) known->second = wgsl::workgroup_needs(pass.shader->wgsl);
    if (const auto cause = excess_of(known->second, limits)) {
      return fmt::format("{}: {}", pass.shader->file, *cause);
    }
  }
  return std::nullopt;
}

}  // namespace wgk::check

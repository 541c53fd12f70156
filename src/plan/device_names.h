#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "lang/scope.h"
#include "package/requirements.h"
#include "plan/device_profile.h"

namespace wgk::plan {

/// The widest row of workgroups: a longer one is folded into y.
inline constexpr std::int64_t dispatch_fold_width = 65535;

/// By WebGPU's names.
inline constexpr auto named_limits =
    std::to_array<std::pair<const char*, std::uint64_t Limits::*>>({
        {"maxBufferSize", &Limits::max_buffer_size},
        {"maxStorageBufferBindingSize", &Limits::max_storage_buffer_binding_size},
        {"maxUniformBufferBindingSize", &Limits::max_uniform_buffer_binding_size},
        {"minStorageBufferOffsetAlignment", &Limits::min_storage_buffer_offset_alignment},
        {"minUniformBufferOffsetAlignment", &Limits::min_uniform_buffer_offset_alignment},
        {"maxStorageBuffersPerShaderStage", &Limits::max_storage_buffers_per_shader_stage},
        {"maxUniformBuffersPerShaderStage", &Limits::max_uniform_buffers_per_shader_stage},
        {"maxComputeWorkgroupStorageSize", &Limits::max_compute_workgroup_storage_size},
        {"maxComputeInvocationsPerWorkgroup", &Limits::max_compute_invocations_per_workgroup},
        {"maxComputeWorkgroupSizeX", &Limits::max_compute_workgroup_size_x},
        {"maxComputeWorkgroupSizeY", &Limits::max_compute_workgroup_size_y},
        {"maxComputeWorkgroupSizeZ", &Limits::max_compute_workgroup_size_z},
        {"maxComputeWorkgroupsPerDimension", &Limits::max_compute_workgroups_per_dimension},
    });

/// The format's helpers, with `device` and the helpers that read it.
[[nodiscard]] lang::Scope device_scope(const DeviceProfile& device);

/// The first requirement that the device does not meet, in words.
[[nodiscard]] std::optional<std::string> unmet_requirement(const package::Requirements& needs,
                                                           const DeviceProfile& device);

}  // namespace wgk::plan

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/handle.h"
#include "plan/plan.h"

/// All that wgk needs beyond standard webgpu.h. Another WebGPU library implements just this.
namespace wgk::gpu::native {

using SubmissionIndex = std::uint64_t;

/// The feature that gives WGSL's subgroup functions.
[[nodiscard]] WGPUFeatureName subgroups_feature();

/// wgpu-native reports a failed allocation as a validation error.
[[nodiscard]] bool says_out_of_memory(std::string_view report);

/// The WGSL language extensions that the shader compiler has.
[[nodiscard]] std::vector<std::string> language_features();

[[nodiscard]] std::vector<Handle<WGPUAdapter>> enumerate_adapters();

/// `plan` says how far the shader is trusted.
[[nodiscard]] Handle<WGPUShaderModule> create_shader_module(WGPUDevice device,
                                                            const plan::Shader& shader,
                                                            const plan::Plan& plan);

/// Aborts the process if `commands` is invalid or the device is lost.
SubmissionIndex submit(WGPUQueue queue, WGPUCommandBuffer commands);

/// Runs the callbacks of finished work, and says whether all work is finished.
bool poll(WGPUDevice device);

/// Sleeps until a submission is finished, then runs callbacks.
void wait_for(WGPUDevice device, SubmissionIndex submission);

[[nodiscard]] double timestamp_period_seconds(WGPUQueue queue);

}  // namespace wgk::gpu::native

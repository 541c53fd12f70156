#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/handle.h"
#include "plan/device_profile.h"
#include "plan/plan.h"

/// All that wgk needs beyond standard webgpu.h. A build has wgpu_native.cpp or dawn.cpp.
namespace wgk::gpu::native {

using SubmissionIndex = std::uint64_t;

/// The feature that gives WGSL's subgroup functions.
[[nodiscard]] WGPUFeatureName subgroups_feature();

/// The feature that gives subgroup matrices, if the library can enable them.
[[nodiscard]] std::optional<WGPUFeatureName> subgroup_matrix_feature();

/// The adapter must have that feature.
[[nodiscard]] std::vector<package::MatrixConfig> matrix_configs(WGPUAdapter adapter);

/// Differs between libraries, so that a tuning record serves only the one that made it.
[[nodiscard]] std::string driver_name(const WGPUAdapterInfo& info);

/// What the text of an error says.
struct Report {
  std::string cause;     ///< On one line.
  std::size_t line = 0;  ///< The shader's line to blame, from 1; or 0.
  bool out_of_memory = false;
};

[[nodiscard]] Report read_report(std::string_view text);

/// The WGSL language extensions that the shader compiler has.
[[nodiscard]] std::vector<std::string> language_features();

[[nodiscard]] std::vector<Handle<WGPUAdapter>> enumerate_adapters();

/// Whether `poll` and `wait_for` serve a device that wgk did not open.
[[nodiscard]] bool can_borrow_devices();

/// Adds the library's own settings to `descriptor`. Calls back before it returns.
void request_device(WGPUAdapter adapter, WGPUDeviceDescriptor descriptor,
                    const WGPURequestDeviceCallbackInfo& callback);

/// `plan` says how far the shader is trusted.
[[nodiscard]] Handle<WGPUShaderModule> create_shader_module(WGPUDevice device,
                                                            const plan::Shader& shader,
                                                            const plan::Plan& plan);

/// May abort the process if `commands` is invalid or the device is lost.
SubmissionIndex submit(WGPUQueue queue, WGPUCommandBuffer commands);

/// Runs the callbacks of finished work. `last` is the latest submission.
void poll(WGPUDevice device, SubmissionIndex last);

/// Sleeps until a submission is finished, then runs callbacks.
void wait_for(WGPUDevice device, SubmissionIndex submission);

[[nodiscard]] double timestamp_period_seconds(WGPUQueue queue);

}  // namespace wgk::gpu::native

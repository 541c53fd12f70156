#include <wgpu.h>

#include "gpu/native.h"
#include "wgsl/naga_dialect.h"

namespace wgk::gpu::native {
namespace {

/// One for the process, never released: some drivers crash if they are unloaded at exit.
WGPUInstance instance() {
  static WGPUInstance created = [] {
    WGPUInstanceExtras extras{.chain = {.sType = static_cast<WGPUSType>(WGPUSType_InstanceExtras)}};
    extras.backends = WGPUInstanceBackend_Primary;
    extras.flags = WGPUInstanceFlag_DiscardHalLabels;
    const WGPUInstanceDescriptor descriptor{.nextInChain = &extras.chain};
    return wgpuCreateInstance(&descriptor);
  }();
  return created;
}

}  // namespace

WGPUFeatureName subgroups_feature() {
  return static_cast<WGPUFeatureName>(WGPUNativeFeature_Subgroup);
}

bool says_out_of_memory(std::string_view report) {
  return report.ends_with("Not enough memory left.\n");
}

std::vector<std::string> language_features() {
  // Asking wgpu-native for these aborts.
  return {"packed_4x8_integer_dot_product", "pointer_composite_access", "subgroup_id"};
}

std::vector<Handle<WGPUAdapter>> enumerate_adapters() {
  if (instance() == nullptr) return {};
  std::vector<WGPUAdapter> adapters(wgpuInstanceEnumerateAdapters(instance(), nullptr, nullptr));
  if (!adapters.empty()) wgpuInstanceEnumerateAdapters(instance(), nullptr, adapters.data());
  return {adapters.begin(), adapters.end()};
}

Handle<WGPUShaderModule> create_shader_module(WGPUDevice device, const plan::Shader& shader,
                                              const plan::Plan& plan) {
  const std::string code = wgsl::to_naga_dialect(shader.wgsl, !plan.builtin);
  WGPUShaderSourceWGSL source{.chain = {.sType = WGPUSType_ShaderSourceWGSL},
                              .code = to_webgpu(code)};
  const WGPUShaderModuleDescriptor descriptor{.nextInChain = &source.chain};
  if (!plan.builtin)
    return Handle<WGPUShaderModule>(wgpuDeviceCreateShaderModule(device, &descriptor));

  const WGPUShaderRuntimeChecks checks =
      plan.skip_bounds_checks ? WGPUShaderRuntimeChecks_None : WGPUShaderRuntimeChecks_BoundsChecks;
  return Handle<WGPUShaderModule>(wgpuDeviceCreateShaderModuleTrusted(device, &descriptor, checks));
}

SubmissionIndex submit(WGPUQueue queue, WGPUCommandBuffer commands) {
  return wgpuQueueSubmitForIndex(queue, 1, &commands);
}

bool poll(WGPUDevice device) {
  return wgpuDevicePoll(device, 0, nullptr) != 0;
}

void wait_for(WGPUDevice device, SubmissionIndex submission) {
  wgpuDevicePoll(device, 1, &submission);
}

double timestamp_period_seconds(WGPUQueue queue) {
  return wgpuQueueGetTimestampPeriod(queue) * 1e-9;
}

}  // namespace wgk::gpu::native

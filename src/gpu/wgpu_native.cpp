#include <algorithm>
#include <charconv>

#include <fmt/ranges.h>
#include <wgpu.h>

#include "gpu/native.h"
#include "gpu/shader_error.h"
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

/// The report quotes source as "12 │ code". The narrowest place is quoted with carets under it.
std::size_t blamed_line(std::string_view report) {
  std::size_t first = 0;
  std::size_t quoted = 0;
  std::size_t underlined = 0;
  for (const std::string_view line : trimmed_lines(report)) {
    const std::size_t gutter = line.find("│");
    if (gutter == std::string_view::npos) continue;
    if (gutter > 0) {
      std::from_chars(line.data(), line.data() + gutter, quoted);
      if (first == 0) first = quoted;
    } else if (line.find("^ ") != std::string_view::npos || line.ends_with('^')) {
      if (line.find("─") == std::string_view::npos) underlined = quoted;
    }
  }
  return underlined != 0 ? underlined : first;
}

bool is_boilerplate(std::string_view line) {
  return line.empty() || line == "Validation Error" || line == "Caused by:" || line == "·" ||
         line.starts_with("In wgpu") || line.starts_with("┌─") ||
         line.find("│") != std::string_view::npos;
}

std::string summarize_report(std::string_view report) {
  std::vector<std::string_view> causes;
  for (std::string_view line : trimmed_lines(report)) {
    if (is_boilerplate(line)) continue;
    for (const std::string_view prefix :
         {"Shader '' parsing error: ", "Shader validation error: ", "= "}) {
      if (line.starts_with(prefix)) line.remove_prefix(prefix.size());
    }
    if (std::ranges::find(causes, line) == causes.end()) causes.push_back(line);
  }
  return fmt::format("{}", fmt::join(causes, ": "));
}

}  // namespace

WGPUFeatureName subgroups_feature() {
  return static_cast<WGPUFeatureName>(WGPUNativeFeature_Subgroup);
}

std::optional<WGPUFeatureName> subgroup_matrix_feature() {
  // An adapter may list CooperativeMatrix, but the C API cannot turn experimental features on.
  return std::nullopt;
}

std::vector<package::MatrixConfig> matrix_configs(WGPUAdapter /*adapter*/) {
  return {};
}

std::string driver_name(const WGPUAdapterInfo& info) {
  return fmt::format("{} {}", from_webgpu(info.vendor), from_webgpu(info.description));
}

Report read_report(std::string_view text) {
  // A failed allocation arrives as a validation error.
  return {summarize_report(text), blamed_line(text), text.ends_with("Not enough memory left.\n")};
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

bool can_borrow_devices() {
  return true;
}

void request_device(WGPUAdapter adapter, WGPUDeviceDescriptor descriptor,
                    const WGPURequestDeviceCallbackInfo& callback) {
  wgpuAdapterRequestDevice(adapter, &descriptor, callback);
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

void poll(WGPUDevice device, SubmissionIndex /*last*/) {
  wgpuDevicePoll(device, 0, nullptr);
}

void wait_for(WGPUDevice device, SubmissionIndex submission) {
  wgpuDevicePoll(device, 1, &submission);
}

double timestamp_period_seconds(WGPUQueue queue) {
  return wgpuQueueGetTimestampPeriod(queue) * 1e-9;
}

}  // namespace wgk::gpu::native

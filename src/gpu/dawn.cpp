#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include <fmt/ranges.h>

#include "gpu/native.h"
#include "gpu/shader_error.h"
#include "wgsl/edits.h"
#include "wgsl/outline.h"
#include "wgsl/zeroing.h"

namespace wgk::gpu::native {
namespace {

using Toggles = std::span<const char* const>;

WGPUDawnTogglesDescriptor toggles(Toggles enabled, Toggles disabled = {}) {
  return {.chain = {.sType = WGPUSType_DawnTogglesDescriptor},
          .enabledToggleCount = enabled.size(),
          .enabledToggles = enabled.data(),
          .disabledToggleCount = disabled.size(),
          .disabledToggles = disabled.data()};
}

/// One for the process, never released: some drivers crash if they are unloaded at exit.
WGPUInstance instance() {
  static WGPUInstance created = [] {
    constexpr std::array experimental_features{"allow_unsafe_apis"};
    WGPUDawnTogglesDescriptor settings = toggles(experimental_features);
    const WGPUInstanceFeatureName sleeping = WGPUInstanceFeatureName_TimedWaitAny;
    const WGPUInstanceDescriptor descriptor{
        .nextInChain = &settings.chain, .requiredFeatureCount = 1, .requiredFeatures = &sleeping};
    return wgpuCreateInstance(&descriptor);
  }();
  return created;
}

/// Null if there is none.
Handle<WGPUAdapter> request_adapter(WGPUBackendType backend, WGPUPowerPreference power) {
  // Subgroup matrices need the memory model.
  constexpr std::array enabled{"vulkan_enable_f16_on_nvidia", "use_vulkan_memory_model"};
  WGPUDawnTogglesDescriptor settings = toggles(enabled);
  const WGPURequestAdapterOptions options{.nextInChain = &settings.chain,
                                          .featureLevel = WGPUFeatureLevel_Core,
                                          .powerPreference = power,
                                          .backendType = backend};
  const auto keep = [](WGPURequestAdapterStatus, WGPUAdapter adapter, WGPUStringView, void* handle,
                       void*) { static_cast<Handle<WGPUAdapter>*>(handle)->reset(adapter); };
  Handle<WGPUAdapter> adapter;
  wgpuInstanceRequestAdapter(
      instance(), &options,
      {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = keep, .userdata1 = &adapter});
  return adapter;
}

/// As in WGSL. Empty for a type that is newer than this file.
std::string_view component_name(WGPUSubgroupMatrixComponentType type) {
  switch (type) {
    case WGPUSubgroupMatrixComponentType_F32:
      return "f32";
    case WGPUSubgroupMatrixComponentType_F16:
      return "f16";
    case WGPUSubgroupMatrixComponentType_U32:
      return "u32";
    case WGPUSubgroupMatrixComponentType_I32:
      return "i32";
    case WGPUSubgroupMatrixComponentType_U8:
      return "u8";
    case WGPUSubgroupMatrixComponentType_I8:
      return "i8";
    default:
      return "";
  }
}

std::string with_zeroed_memory(std::string_view source) {
  wgsl::Edits edits(source);
  wgsl::zero_workgroup_memory(wgsl::Outline(source), edits);
  return edits.apply();
}

/// A submission's index is the id of a future that follows it, and 0 comes before the first.
void wait_at_most(SubmissionIndex submission, std::uint64_t nanoseconds) {
  WGPUFutureWaitInfo wait{.future = {submission}};
  if (submission != 0) wgpuInstanceWaitAny(instance(), 1, &wait, nanoseconds);
  wgpuInstanceProcessEvents(instance());
}

}  // namespace

WGPUFeatureName subgroups_feature() {
  return WGPUFeatureName_Subgroups;
}

std::optional<WGPUFeatureName> subgroup_matrix_feature() {
  return WGPUFeatureName_ChromiumExperimentalSubgroupMatrix;
}

std::vector<package::MatrixConfig> matrix_configs(WGPUAdapter adapter) {
  WGPUAdapterPropertiesSubgroupMatrixConfigs listed{
      .chain = {.sType = WGPUSType_AdapterPropertiesSubgroupMatrixConfigs}};
  WGPUAdapterInfo info{.nextInChain = &listed.chain, .adapterType = WGPUAdapterType_Unknown};
  wgpuAdapterGetInfo(adapter, &info);
  std::vector<package::MatrixConfig> configs;
  for (const WGPUSubgroupMatrixConfig& config : std::span(listed.configs, listed.configCount)) {
    configs.push_back({std::string(component_name(config.componentType)),
                       std::string(component_name(config.resultComponentType)), config.M, config.N,
                       config.K});
  }
  wgpuAdapterPropertiesSubgroupMatrixConfigsFreeMembers(listed);
  wgpuAdapterInfoFreeMembers(info);
  return configs;
}

std::string driver_name(const WGPUAdapterInfo& info) {
  return fmt::format("{}, on Dawn", from_webgpu(info.description));
}

/// A shader's error reads "Error while parsing WGSL: :3:10 error: CAUSE", then quotes source.
/// Any other gives its cause, then the calls that led to it, each after " - While".
Report read_report(std::string_view text) {
  constexpr std::string_view head = "Error while parsing WGSL: ";
  constexpr std::string_view mark = " error: ";
  Report report;
  if (const std::size_t error = text.find(mark); text.starts_with(head) && error != text.npos) {
    // Warnings may come first, each with a place of its own.
    const std::size_t column = text.rfind(':', error);
    const std::size_t line = text.rfind(':', column - 1) + 1;
    std::from_chars(text.data() + line, text.data() + column, report.line);
    text.remove_prefix(error + mark.size());
    report.cause = text.substr(0, text.find('\n'));
    return report;
  }
  std::vector<std::string_view> lines = trimmed_lines(text.substr(0, text.find("\n - While")));
  std::erase(lines, "");
  report.cause = fmt::format("{}", fmt::join(lines, " "));
  return report;
}

std::vector<std::string> language_features() {
  constexpr std::array<std::pair<const char*, WGPUWGSLLanguageFeatureName>, 3> known{
      {{"packed_4x8_integer_dot_product", WGPUWGSLLanguageFeatureName_Packed4x8IntegerDotProduct},
       {"pointer_composite_access", WGPUWGSLLanguageFeatureName_PointerCompositeAccess},
       {"subgroup_id", WGPUWGSLLanguageFeatureName_SubgroupId}}};
  std::vector<std::string> names;
  for (const auto& [name, feature] : known) {
    if (wgpuInstanceHasWGSLLanguageFeature(instance(), feature) != 0) names.emplace_back(name);
  }
  return names;
}

/// Dawn's C API cannot list adapters, so these are its answers to each preference.
std::vector<Handle<WGPUAdapter>> enumerate_adapters() {
  if (instance() == nullptr) return {};
  std::vector<Handle<WGPUAdapter>> adapters;
  std::set<std::tuple<WGPUBackendType, std::uint32_t, std::string>> seen;
  for (const auto backend :
       {WGPUBackendType_Vulkan, WGPUBackendType_Metal, WGPUBackendType_D3D12}) {
    for (const auto power : {WGPUPowerPreference_HighPerformance, WGPUPowerPreference_LowPower}) {
      Handle<WGPUAdapter> adapter = request_adapter(backend, power);
      if (!adapter) break;
      WGPUAdapterInfo info{.adapterType = WGPUAdapterType_Unknown};
      wgpuAdapterGetInfo(adapter.get(), &info);
      const bool is_new = seen.emplace(backend, info.deviceID, from_webgpu(info.device)).second;
      wgpuAdapterInfoFreeMembers(info);
      if (is_new) adapters.push_back(std::move(adapter));
    }
  }
  return adapters;
}

bool can_borrow_devices() {
  return false;  // Waiting goes through the instance that opened the device.
}

void request_device(WGPUAdapter adapter, WGPUDeviceDescriptor descriptor,
                    const WGPURequestDeviceCallbackInfo& callback) {
  // Built-in shaders write workgroup memory before they read it, and others get code to zero it.
  // Bounds checks stay on, since Dawn can drop them only for every shader of a device.
  constexpr std::array enabled{"disable_workgroup_init"};
  constexpr std::array disabled{"timestamp_quantization"};
  WGPUDawnTogglesDescriptor settings = toggles(enabled, disabled);
  descriptor.nextInChain = &settings.chain;

  std::vector<WGPUFeatureName> features(
      descriptor.requiredFeatures, descriptor.requiredFeatures + descriptor.requiredFeatureCount);
  features.push_back(WGPUFeatureName_ImplicitDeviceSynchronization);
  descriptor.requiredFeatureCount = features.size();
  descriptor.requiredFeatures = features.data();
  wgpuAdapterRequestDevice(adapter, &descriptor, callback);
}

Handle<WGPUShaderModule> create_shader_module(WGPUDevice device, const plan::Shader& shader,
                                              const plan::Plan& plan) {
  const std::string code = plan.builtin ? shader.wgsl : with_zeroed_memory(shader.wgsl);
  WGPUShaderSourceWGSL source{.chain = {.sType = WGPUSType_ShaderSourceWGSL},
                              .code = to_webgpu(code)};
  const WGPUShaderModuleDescriptor descriptor{.nextInChain = &source.chain};
  return Handle<WGPUShaderModule>(wgpuDeviceCreateShaderModule(device, &descriptor));
}

SubmissionIndex submit(WGPUQueue queue, WGPUCommandBuffer commands) {
  wgpuQueueSubmit(queue, 1, &commands);
  const auto ignore = [](WGPUQueueWorkDoneStatus, WGPUStringView, void*, void*) {};
  return wgpuQueueOnSubmittedWorkDone(
             queue, {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = ignore})
      .id;
}

void poll(WGPUDevice /*device*/, SubmissionIndex last) {
  wait_at_most(last, 0);
}

void wait_for(WGPUDevice /*device*/, SubmissionIndex submission) {
  wait_at_most(submission, std::numeric_limits<std::uint64_t>::max());
}

double timestamp_period_seconds(WGPUQueue /*queue*/) {
  return 1e-9;
}

}  // namespace wgk::gpu::native

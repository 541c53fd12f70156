#include "gpu/adapters.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <string>

#include <fmt/ranges.h>

#include "core/fail.h"
#include "gpu/native.h"

namespace wgk::gpu {
namespace {

constexpr std::array<std::string_view, 4> types_best_first{"discrete", "integrated", "unknown",
                                                           "software"};

std::vector<std::pair<std::string_view, WGPUFeatureName>> optional_features() {
  std::vector<std::pair<std::string_view, WGPUFeatureName>> features{
      {"shader-f16", WGPUFeatureName_ShaderF16},
      {"subgroups", native::subgroups_feature()},
      {"timestamp-query", WGPUFeatureName_TimestampQuery}};
  if (const auto matrices = native::subgroup_matrix_feature()) {
    features.emplace_back(plan::subgroup_matrix_feature, *matrices);
  }
  return features;
}

/// Calls `visit` with each limit in both spellings.
template <typename Theirs, typename Ours, typename Visit>
void pair_limits(Theirs& theirs, Ours& ours, const Visit& visit) {
  visit(theirs.maxBufferSize, ours.max_buffer_size);
  visit(theirs.maxStorageBufferBindingSize, ours.max_storage_buffer_binding_size);
  visit(theirs.maxUniformBufferBindingSize, ours.max_uniform_buffer_binding_size);
  visit(theirs.minStorageBufferOffsetAlignment, ours.min_storage_buffer_offset_alignment);
  visit(theirs.minUniformBufferOffsetAlignment, ours.min_uniform_buffer_offset_alignment);
  visit(theirs.maxStorageBuffersPerShaderStage, ours.max_storage_buffers_per_shader_stage);
  visit(theirs.maxUniformBuffersPerShaderStage, ours.max_uniform_buffers_per_shader_stage);
  visit(theirs.maxComputeWorkgroupStorageSize, ours.max_compute_workgroup_storage_size);
  visit(theirs.maxComputeInvocationsPerWorkgroup, ours.max_compute_invocations_per_workgroup);
  visit(theirs.maxComputeWorkgroupSizeX, ours.max_compute_workgroup_size_x);
  visit(theirs.maxComputeWorkgroupSizeY, ours.max_compute_workgroup_size_y);
  visit(theirs.maxComputeWorkgroupSizeZ, ours.max_compute_workgroup_size_z);
  visit(theirs.maxComputeWorkgroupsPerDimension, ours.max_compute_workgroups_per_dimension);
}

/// As browsers name a PCI vendor id.
std::string vendor_name(std::uint32_t vendor_id) {
  switch (vendor_id) {
    case 0x1002:
      return "amd";
    case 0x106B:
      return "apple";
    case 0x10DE:
      return "nvidia";
    case 0x13B5:
      return "arm";
    case 0x1414:
      return "microsoft";
    case 0x5143:
      return "qualcomm";
    case 0x8086:
      return "intel";
    case 0x10005:
      return "mesa";
    default:
      return "";
  }
}

std::string type_name(WGPUAdapterType type) {
  switch (type) {
    case WGPUAdapterType_DiscreteGPU:
      return "discrete";
    case WGPUAdapterType_IntegratedGPU:
      return "integrated";
    case WGPUAdapterType_CPU:
      return "software";
    default:
      return "unknown";
  }
}

std::string backend_name(WGPUBackendType backend) {
  switch (backend) {
    case WGPUBackendType_Vulkan:
      return "vulkan";
    case WGPUBackendType_Metal:
      return "metal";
    case WGPUBackendType_D3D12:
      return "d3d12";
    default:
      return "unknown";
  }
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

void take_limits(const WGPULimits& limits, plan::DeviceProfile& profile) {
  pair_limits(limits, profile.limits, [](auto theirs, std::uint64_t& ours) { ours = theirs; });
  // Packages fold their grids at this width, whatever the device allows.
  std::uint64_t& grid = profile.limits.max_compute_workgroups_per_dimension;
  grid = std::min(grid, plan::Limits{}.max_compute_workgroups_per_dimension);
}

AdapterFacts read_facts(WGPUAdapter handle) {
  WGPUAdapterInfo info{.adapterType = WGPUAdapterType_Unknown};
  wgpuAdapterGetInfo(handle, &info);
  AdapterFacts facts;
  facts.adapter = {.name = std::string(from_webgpu(info.device)),
                   .vendor = vendor_name(info.vendorID),
                   .driver = native::driver_name(info),
                   .backend = backend_name(info.backendType),
                   .type = type_name(info.adapterType)};

  plan::DeviceProfile& profile = facts.profile;
  profile.name = facts.adapter.name;
  profile.vendor = facts.adapter.vendor;
  profile.architecture = lower_case(from_webgpu(info.architecture));
  profile.backend = facts.adapter.backend;
  profile.is_fallback_adapter = info.adapterType == WGPUAdapterType_CPU;
  for (const auto& [name, feature] : optional_features()) {
    if (wgpuAdapterHasFeature(handle, feature) != 0) profile.features.emplace(name);
  }
  for (const std::string& name : native::language_features())
    profile.wgsl_language_features.insert(name);
  if (profile.features.contains("subgroups")) {
    profile.subgroup_sizes = plan::SubgroupSizes{info.subgroupMinSize, info.subgroupMaxSize};
  }
  if (profile.features.contains(plan::subgroup_matrix_feature)) {
    profile.matrix_configs = native::matrix_configs(handle);
  }
  wgpuAdapterInfoFreeMembers(info);

  WGPULimits limits{};
  wgpuAdapterGetLimits(handle, &limits);
  take_limits(limits, profile);
  return facts;
}

std::vector<FoundAdapter> find_adapters() {
  std::vector<FoundAdapter> found;
  for (Handle<WGPUAdapter>& handle : native::enumerate_adapters()) {
    AdapterFacts facts = read_facts(handle.get());
    found.push_back({std::move(handle), std::move(facts)});
  }
  std::ranges::stable_sort(found, {}, [](const FoundAdapter& each) {
    return std::ranges::find(types_best_first, each.facts.adapter.type);
  });
  int index = 0;
  for (FoundAdapter& each : found) each.facts.adapter.index = index++;
  return found;
}

bool matches(const Adapter& adapter, std::string_view wanted) {
  // A name such as "4090" is all digits too, but no machine has a hundred adapters.
  const bool is_index =
      wanted.size() <= 2 && wanted.find_first_not_of("0123456789") == std::string_view::npos;
  if (is_index) return wanted.empty() || wanted == std::to_string(adapter.index);
  return lower_case(adapter.name).find(lower_case(wanted)) != std::string::npos;
}

}  // namespace

std::vector<AdapterFacts> list_adapters() {
  std::vector<AdapterFacts> facts;
  for (FoundAdapter& each : find_adapters()) facts.push_back(std::move(each.facts));
  return facts;
}

FoundAdapter choose_adapter(std::string_view wanted) {
  const char* const configured = std::getenv("WGK_ADAPTER");
  if (wanted.empty() && configured != nullptr) wanted = configured;

  std::string listing;
  for (FoundAdapter& each : find_adapters()) {
    const Adapter& adapter = each.facts.adapter;
    if (matches(adapter, wanted)) return std::move(each);
    listing += fmt::format("\n  {}: {}", adapter.index, adapter.name);
  }
  if (listing.empty()) {
    fail(Error::Kind::device,
         "no Vulkan, Metal or D3D12 adapter was found\n"
         "  install your GPU's driver and the Vulkan loader, or Mesa's lavapipe to run without a "
         "GPU");
  }
  fail(Error::Kind::device, "no adapter matches \"{}\"; the adapters are:{}", wanted, listing);
}

Adapter find_adapter(std::string_view wanted) {
  return choose_adapter(wanted).facts.adapter;
}

AdapterFacts facts_of_device(WGPUAdapter adapter, WGPUDevice device) {
  AdapterFacts facts = read_facts(adapter);
  ContextOptions lacking;
  for (const auto& [name, feature] : optional_features()) {
    if (wgpuDeviceHasFeature(device, feature) == 0) lacking.disabled_features.emplace_back(name);
  }
  facts.profile = restricted(std::move(facts.profile), lacking);
  WGPULimits limits{};
  wgpuDeviceGetLimits(device, &limits);
  take_limits(limits, facts.profile);
  return facts;
}

std::vector<WGPUFeatureName> features_to_request(const plan::DeviceProfile& profile) {
  std::vector<WGPUFeatureName> features;
  for (const auto& [name, feature] : optional_features()) {
    if (profile.features.contains(name)) features.push_back(feature);
  }
  return features;
}

WGPULimits limits_to_request(const plan::DeviceProfile& profile) {
  WGPULimits limits = WGPU_LIMITS_INIT;
  pair_limits(limits, profile.limits, []<typename Limit>(Limit& theirs, std::uint64_t ours) {
    theirs = static_cast<Limit>(ours);
  });
  return limits;
}

plan::DeviceProfile restricted(plan::DeviceProfile profile, const ContextOptions& options) {
  std::vector<std::string_view> names;
  for (const auto& [name, feature] : optional_features()) names.push_back(name);
  for (const std::string& name : options.disabled_features) {
    if (std::ranges::find(names, name) == names.end()) {
      fail("unknown feature \"{}\"\n  the features are {}", name, fmt::join(names, ", "));
    }
    if (name == "subgroups") profile = plan::without_subgroups(std::move(profile));
    if (name == plan::subgroup_matrix_feature) profile.matrix_configs.clear();
    profile.features.erase(name);
  }
  if (options.default_limits) profile.limits = {};
  return profile;
}

}  // namespace wgk::gpu

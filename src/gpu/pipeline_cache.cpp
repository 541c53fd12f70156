#include "gpu/pipeline_cache.h"

#include <vector>

#include "core/fail.h"
#include "gpu/native.h"
#include "gpu/shader_error.h"
#include "wgsl/workgroup_needs.h"

namespace wgk::gpu {
namespace {

/// Past this many, pipelines that no program uses are dropped.
constexpr std::size_t max_cached_pipelines = 4096;

/// Everything that the compiled pipeline depends on.
std::string cache_key(const plan::Plan& plan, const plan::Pass& pass) {
  std::string key = fmt::format("{:d}{:d}", plan.builtin, plan.skip_bounds_checks);
  for (const plan::Binding& binding : pass.bindings) {
    key += static_cast<char>('a' + static_cast<int>(binding.access));
  }
  return key + '\n' + pass.shader->wgsl;
}

WGPUBufferBindingType binding_type(plan::Binding::Access access) {
  switch (access) {
    case plan::Binding::Access::read:
      return WGPUBufferBindingType_ReadOnlyStorage;
    case plan::Binding::Access::read_write:
      return WGPUBufferBindingType_Storage;
    case plan::Binding::Access::uniform:
      break;
  }
  return WGPUBufferBindingType_Uniform;
}

/// From the plan and not the shader, which may leave a binding unused.
Handle<WGPUBindGroupLayout> create_layout(const Device& device, const plan::Pass& pass) {
  std::vector<WGPUBindGroupLayoutEntry> entries;
  entries.reserve(pass.bindings.size());
  for (const plan::Binding& binding : pass.bindings) {
    entries.push_back({.binding = static_cast<std::uint32_t>(entries.size()),
                       .visibility = WGPUShaderStage_Compute,
                       .buffer = {.type = binding_type(binding.access)}});
  }
  const WGPUBindGroupLayoutDescriptor descriptor{.entryCount = entries.size(),
                                                 .entries = entries.data()};
  return Handle<WGPUBindGroupLayout>(wgpuDeviceCreateBindGroupLayout(device.handle(), &descriptor));
}

/// wgpu leaves this limit to the driver, which may crash.
void check_workgroup_memory(const Device& device, const plan::Shader& shader) {
  const std::uint64_t needed = wgsl::workgroup_needs(shader.wgsl).memory_bytes.value_or(0);
  const std::uint64_t limit = device.facts().profile.limits.max_compute_workgroup_storage_size;
  if (needed > limit) {
    fail(Error::Kind::shader,
         "the shader needs {} bytes of workgroup memory, but the device has {}", needed, limit);
  }
}

Pipeline compile(const Device& device, const plan::Plan& plan, const plan::Pass& pass) {
  check_workgroup_memory(device, *pass.shader);
  const auto module = native::create_shader_module(device.handle(), *pass.shader, plan);
  Pipeline pipeline{.layout = create_layout(device, pass)};
  device.check(Error::Kind::shader);

  WGPUBindGroupLayout group = pipeline.layout.get();
  const WGPUPipelineLayoutDescriptor groups{.bindGroupLayoutCount = 1, .bindGroupLayouts = &group};
  const Handle<WGPUPipelineLayout> layout(wgpuDeviceCreatePipelineLayout(device.handle(), &groups));
  const WGPUComputePipelineDescriptor descriptor{
      .layout = layout.get(), .compute = {.module = module.get(), .entryPoint = to_webgpu("main")}};
  pipeline.handle.reset(wgpuDeviceCreateComputePipeline(device.handle(), &descriptor));
  device.check(Error::Kind::shader);
  return pipeline;
}

}  // namespace

std::shared_ptr<PipelineCache::Entry> PipelineCache::find_or_add(std::string key) {
  const std::scoped_lock lock(mutex_);
  if (entries_.size() >= max_cached_pipelines) {
    std::erase_if(entries_, [](const auto& entry) { return entry.second.use_count() == 1; });
  }
  std::shared_ptr<Entry>& entry = entries_[std::move(key)];
  if (!entry) entry = std::make_shared<Entry>();
  return entry;
}

std::shared_ptr<const Pipeline> PipelineCache::get(const plan::Plan& plan, const plan::Pass& pass) {
  const std::shared_ptr<Entry> entry = find_or_add(cache_key(plan, pass));
  const std::scoped_lock lock(entry->compiling);
  if (!entry->pipeline.handle) {
    try {
      entry->pipeline = compile(device_, plan, pass);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::shader) throw;
      throw Error(error.kind(), describe_shader_error(*pass.shader, error.what()));
    }
    ++compiled_;
  }
  return {entry, &entry->pipeline};
}

}  // namespace wgk::gpu

#include "gpu/program.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "core/fail.h"
#include "core/shape.h"
#include "gpu/buffer_pool.h"

namespace wgk::gpu {
namespace {

using Access = plan::Binding::Access;

std::uint64_t next_program_id() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

/// wgpu would find this only on submission, and drop the whole batch.
void check_no_aliasing(const plan::Plan& plan, const plan::Pass& pass,
                       std::span<const BufferView> slots) {
  for (const plan::Binding& written : pass.bindings) {
    if (written.access != Access::read_write) continue;
    for (const plan::Binding& other : pass.bindings) {
      if (other.access == Access::uniform || other.slot == written.slot) continue;
      if (slots[other.slot].buffer->handle == slots[written.slot].buffer->handle) {
        fail("{}: {} is written, so it cannot be the same tensor as {}", plan.operator_id,
             plan.slots[written.slot].name, plan.slots[other.slot].name);
      }
    }
  }
}

}  // namespace

Program::Program(Device& device, PipelineCache& pipelines, plan::Plan plan)
    : plan_(std::move(plan)), id_(next_program_id()) {
  pipelines_.reserve(plan_.passes.size());
  for (const plan::Pass& pass : plan_.passes) pipelines_.push_back(pipelines.get(plan_, pass));
  upload_uniforms(device);
}

void Program::upload_uniforms(Device& device) {
  const std::uint64_t alignment = device.facts().profile.limits.min_uniform_buffer_offset_alignment;
  std::vector<std::byte> bytes;
  for (const plan::Pass& pass : plan_.passes) {
    for (const plan::Binding& binding : pass.bindings) {
      if (binding.access != Access::uniform) continue;
      bytes.resize(round_up<std::uint64_t>(bytes.size(), alignment));
      uniform_offsets_.push_back(bytes.size());
      bytes.insert(bytes.end(), binding.uniform_bytes.begin(), binding.uniform_bytes.end());
    }
  }
  if (bytes.empty()) return;
  uniforms_ = device.create_buffer(bytes.size(), WGPUBufferUsage_Uniform | WGPUBufferUsage_CopyDst);
  wgpuQueueWriteBuffer(device.queue(), uniforms_.get(), 0, bytes.data(), bytes.size());
  device.check();
}

BindGroups Program::bind(const Device& device, std::span<const BufferView> slots) const {
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    if (slots[slot].size_bytes < plan_.slots[slot].size_bytes) {
      fail("{}: {} needs {} bytes, but its buffer has {}", plan_.operator_id,
           plan_.slots[slot].name, plan_.slots[slot].size_bytes, slots[slot].size_bytes);
    }
  }

  BindGroups groups;
  auto uniform_offset = uniform_offsets_.begin();
  for (const plan::Pass& pass : plan_.passes) {
    check_no_aliasing(plan_, pass, slots);
    std::vector<WGPUBindGroupEntry> entries;
    for (const plan::Binding& binding : pass.bindings) {
      WGPUBindGroupEntry entry{.binding = static_cast<std::uint32_t>(entries.size())};
      if (binding.access == Access::uniform) {
        entry.buffer = uniforms_.get();
        entry.offset = *uniform_offset++;
        entry.size = binding.uniform_bytes.size();
      } else {
        entry.buffer = slots[binding.slot].buffer->handle.get();
        entry.offset = slots[binding.slot].offset_bytes + binding.offset_bytes;
        entry.size = binding.size_bytes;
      }
      // An empty binding would abort the process.
      if (entry.size == 0) fail("{}: binding {} is empty", pass.shader->file, binding.name);
      entries.push_back(entry);
    }
    const WGPUBindGroupDescriptor descriptor{.layout = pipelines_[groups.size()]->layout.get(),
                                             .entryCount = entries.size(),
                                             .entries = entries.data()};
    groups.emplace_back(wgpuDeviceCreateBindGroup(device.handle(), &descriptor));
    at_place(pass.shader->file, [&] { device.check(Error::Kind::invalid_input); });
  }
  return groups;
}

}  // namespace wgk::gpu

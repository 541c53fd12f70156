#include "harness/workspace.h"

#include <algorithm>

#include "core/fail.h"
#include "core/parallel.h"
#include "core/shape.h"
#include "runtime/transfer.h"

namespace wgk::harness {
namespace {

using Role = plan::Slot::Role;

constexpr std::uint64_t tile_bytes = 4 << 20;

/// Repeats `tile` over `destination` on the GPU, which is faster than uploading as much.
void fill(gpu::Context& context, const gpu::BufferView& destination,
          std::span<const std::byte> tile) {
  const gpu::BufferView source = context.allocate(tile.size());
  context.write(source, tile);
  for (std::uint64_t offset = 0; offset < destination.size_bytes; offset += tile.size()) {
    const auto size = std::min<std::uint64_t>(tile.size(), destination.size_bytes - offset);
    context.copy(source.subview(0, size), destination.subview(offset, size));
  }
}

void fill_with_poison(gpu::Context& context, const gpu::BufferView& view) {
  fill(context, view, std::vector(std::min(view.size_bytes, tile_bytes), poison_byte));
}

void fill_with_noise(gpu::Context& context, const gpu::BufferView& view) {
  static const HostTensor noise = cases::random_tensor(DType::float32, {tile_bytes / 4});
  fill(context, view, noise.bytes().first(std::min(view.size_bytes, tile_bytes)));
}

}  // namespace

Workspace::Workspace(gpu::Context& context, const plan::Plan& plan, const cases::Tensors& inputs,
                     std::size_t set_count)
    : context_(context), sets_(set_count), originals_(plan.slots.size()) {
  const plan::Limits& limits = context.profile().limits;
  for (std::size_t index = 0; index < plan.slots.size(); ++index) {
    const plan::Slot& slot = plan.slots[index];
    if (slot.role == Role::scratch) continue;
    const std::uint64_t stride = set_stride(limits, slot.size_bytes);
    const gpu::BufferView all =
        context.allocate(stride * (set_count - 1) + guarded_size(limits, slot.size_bytes));
    for (std::size_t set = 0; set < set_count; ++set) {
      sets_[set].push_back(all.subview(set * stride, slot.size_bytes));
    }
    const auto input = inputs.find(slot.name);
    if (input == inputs.end()) {
      // Outputs too: WebGPU zeroes memory on first use, which must not fall in a timed call.
      fill_with_noise(context, all);
      continue;
    }
    // What lies past an input is poison, so that reading it shows.
    fill_with_poison(context, all);
    const gpu::BufferView original = context.allocate(slot.size_bytes);
    at_place(slot.name, [&] { runtime::upload(context, input->second, slot.storage, original); });
    for (const auto& set : sets_) context.copy(original, set.back());
    if (slot.role == Role::in_place) originals_[index] = original;
  }
}

void Workspace::run_checked(const plan::Plan& plan, Poison poison, cases::Tensors& outputs) {
  const plan::Limits& limits = context_.profile().limits;
  std::vector<gpu::BufferView> views = sets_.front();
  for (std::size_t index = 0; index < plan.slots.size(); ++index) {
    const plan::Slot& slot = plan.slots[index];
    if (slot.role == Role::input) continue;
    const std::uint64_t guarded_bytes = guarded_size(limits, slot.size_bytes);
    if (slot.role == Role::scratch) {
      views.push_back(context_.allocate(guarded_bytes).subview(0, slot.size_bytes));
    }
    fill_with_poison(context_, views[index].subview(0, guarded_bytes));
    if (slot.role == Role::in_place) context_.copy(originals_[index], views[index]);
  }
  context_.run(*context_.prepare(expose(plan, poison)), views);

  const auto read = [&](std::size_t slot, std::uint64_t offset_bytes, std::span<std::byte> bytes) {
    const std::uint64_t size_bytes = round_up<std::uint64_t>(bytes.size(), 4);
    context_.read(views[slot].subview(offset_bytes, size_bytes), bytes);
  };
  read_checked(plan, limits, read, outputs);
}

double Workspace::time(gpu::Program& program, std::size_t calls) {
  return context_.time([&] {
    for (std::size_t call = 0; call < calls; ++call) {
      context_.run(program, sets_[next_set_]);
      next_set_ = (next_set_ + 1) % sets_.size();
    }
  });
}

void compile(gpu::Context& context, std::vector<Trial>& trials) {
  parallel_for(trials.size(), [&](std::size_t index) {
    Trial& trial = trials[index];
    if (!trial.plan) return;
    trial.error = error_from([&] { static_cast<void>(context.prepare(*trial.plan)); });
    if (!trial.error.empty()) trial.plan.reset();
  });
}

}  // namespace wgk::harness

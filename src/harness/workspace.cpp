#include "harness/workspace.h"

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "runtime/found_shape.h"
#include "runtime/transfer.h"

namespace wgk::harness {
namespace {

using Role = plan::Slot::Role;

/// Huge as a float32, a float16 or an integer, but no NaN, which a case may expect.
constexpr std::byte poison_byte{0x7B};
/// The poisoned bytes after a tensor, which show a write past its end.
constexpr std::uint64_t guard_bytes = 256;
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

/// Has no room for a guard only if the tensor alone is as large as a buffer can be.
std::uint64_t guarded_size(const gpu::Context& context, std::uint64_t size_bytes) {
  const bool fits = size_bytes + guard_bytes <= context.profile().limits.max_buffer_size;
  return size_bytes + (fits ? guard_bytes : 0);
}

gpu::BufferView guard_of(const gpu::Context& context, const gpu::BufferView& view) {
  return view.subview(view.size_bytes, guarded_size(context, view.size_bytes) - view.size_bytes);
}

std::uint64_t set_stride(const gpu::Context& context, std::uint64_t size_bytes) {
  // Every set starts on a cache line, as a tensor with a buffer of its own does.
  const auto alignment =
      std::max<std::uint64_t>(256, context.profile().limits.min_storage_buffer_offset_alignment);
  return round_up(guarded_size(context, size_bytes), alignment);
}

std::size_t count_bytes(gpu::Context& context, const gpu::BufferView& view, std::byte value) {
  std::vector<std::byte> bytes(view.size_bytes);
  if (!bytes.empty()) context.read(view, bytes);
  return std::ranges::count(bytes, value);
}

void require_sound_writes(gpu::Context& context, const gpu::BufferView& view,
                          const plan::Slot& slot, const Shape& shape) {
  const gpu::BufferView guard = guard_of(context, view);
  if (count_bytes(context, guard, poison_byte) != guard.size_bytes) {
    fail("{}: the kernel wrote past its end", slot.name);
  }
  if (slot.stays_zero && count_bytes(context, view, std::byte{0}) != view.size_bytes) {
    fail("{}: the kernel did not leave it zeroed, as stayZero in wgk.json promises", slot.name);
  }
  // Poison would be read back as `true`, which may well be what is expected.
  if (slot.role == Role::output && slot.dtype == DType::boolean &&
      count_bytes(context, view.subview(0, 4 * element_count(shape)), poison_byte) > 0) {
    fail("{}: the kernel left an element unwritten", slot.name);
  }
}

}  // namespace

Poison poison_for(const package::Package& package) {
  return package.rules_json().is_undefined() ? Poison::unless_zeroed : Poison::always;
}

Workspace::Workspace(gpu::Context& context, const plan::Plan& plan, const cases::Tensors& inputs,
                     std::size_t set_count)
    : context_(context), sets_(set_count), originals_(plan.slots.size()) {
  for (std::size_t index = 0; index < plan.slots.size(); ++index) {
    const plan::Slot& slot = plan.slots[index];
    if (slot.role == Role::scratch) continue;
    const std::uint64_t stride = set_stride(context, slot.size_bytes);
    const gpu::BufferView all =
        context.allocate(stride * (set_count - 1) + guarded_size(context, slot.size_bytes));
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
  // As outputs, the scratch slots are ours to supply and so to poison.
  plan::Plan exposed = plan;
  std::vector<gpu::BufferView> views = sets_.front();
  for (std::size_t index = 0; index < plan.slots.size(); ++index) {
    plan::Slot& slot = exposed.slots[index];
    if (slot.role == Role::input) continue;
    if (slot.role == Role::output && poison == Poison::always) slot.zero_init = false;
    if (slot.role == Role::scratch) {
      slot.role = Role::output;
      slot.stays_zero = false;
      views.push_back(
          context_.allocate(guarded_size(context_, slot.size_bytes)).subview(0, slot.size_bytes));
    }
    fill_with_poison(context_, views[index].subview(0, guarded_size(context_, slot.size_bytes)));
    if (slot.role == Role::in_place) context_.copy(originals_[index], views[index]);
  }
  context_.run(*context_.prepare(exposed), views);

  runtime::FoundShapes found(context_, plan.slots, views);
  for (std::size_t index = 0; index < plan.slots.size(); ++index) {
    const plan::Slot& slot = plan.slots[index];
    if (slot.role == Role::input) continue;
    const Shape shape = found.of(slot);
    require_sound_writes(context_, views[index], slot, shape);
    if (slot.role == Role::scratch) continue;
    HostTensor& output = outputs.try_emplace(slot.name, slot.dtype, shape).first->second;
    if (output.shape() != shape) output = HostTensor(slot.dtype, shape);
    runtime::download(context_, views[index], slot.storage, output);
  }
}

double Workspace::time(gpu::Program& program, std::size_t calls) {
  return context_.time([&] {
    for (std::size_t call = 0; call < calls; ++call) {
      context_.run(program, sets_[next_set_]);
      next_set_ = (next_set_ + 1) % sets_.size();
    }
  });
}

Traffic traffic_of(const plan::Plan& plan) {
  Traffic traffic;
  for (const plan::Slot& slot : plan.slots) {
    const bool in_place = slot.role == Role::in_place;
    if (in_place || slot.role == Role::input) traffic.read_bytes += slot.size_bytes;
    if (in_place || slot.role == Role::output) traffic.written_bytes += slot.size_bytes;
  }
  return traffic;
}

std::size_t sets_for_timing(const gpu::Context& context, const Traffic& traffic) {
  const bool software = context.adapter().type == "software";
  const std::uint64_t wanted_bytes = software ? 8 << 20 : 256 << 20;
  const std::uint64_t most_sets = software ? 2 : 1024;
  const std::uint64_t set_bytes = set_stride(context, traffic.total_bytes());
  const std::uint64_t fitting = context.profile().limits.max_buffer_size / set_bytes;
  return std::max<std::uint64_t>(1,
                                 std::min({ceil_div(wanted_bytes, set_bytes), most_sets, fitting}));
}

}  // namespace wgk::harness

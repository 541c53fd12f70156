#include "harness/checked_run.h"

#include <algorithm>
#include <vector>

#include "core/fail.h"
#include "core/shape.h"
#include "plan/narrowing.h"
#include "plan/storage.h"

namespace wgk::harness {
namespace {

using plan::Slot;

Shape shape_after_run(const plan::Plan& plan, const Slot& slot, const ReadSlot& read) {
  const auto counter = plan::find_counter(plan.slots, slot);
  if (!counter) return slot.shape;
  std::uint32_t found = 0;
  read(*counter, 0, std::as_writable_bytes(std::span(&found, 1)));
  return plan::found_shape(slot, found);
}

void require_sound_writes(const Slot& slot, std::size_t index, const Shape& shape,
                          const plan::Limits& limits, const ReadSlot& read) {
  const auto count = [&](std::byte value, std::uint64_t offset_bytes, std::uint64_t size_bytes) {
    std::vector<std::byte> bytes(size_bytes);
    if (!bytes.empty()) read(index, offset_bytes, bytes);
    return static_cast<std::uint64_t>(std::ranges::count(bytes, value));
  };
  const std::uint64_t guard_bytes = guarded_size(limits, slot.size_bytes) - slot.size_bytes;
  if (count(poison_byte, slot.size_bytes, guard_bytes) != guard_bytes) {
    fail("{}: the kernel wrote past its end", slot.name);
  }
  if (slot.stays_zero && count(std::byte{0}, 0, slot.size_bytes) != slot.size_bytes) {
    fail("{}: the kernel did not leave it zeroed, as stayZero in wgk.json promises", slot.name);
  }
  // Poison would be read back as `true`, which may well be what is expected.
  if (slot.role == Slot::Role::output && slot.dtype == DType::boolean &&
      count(poison_byte, 0, 4 * element_count(shape)) > 0) {
    fail("{}: the kernel left an element unwritten", slot.name);
  }
}

}  // namespace

Poison poison_for(const package::Package& package) {
  return package.rules_json().is_undefined() ? Poison::unless_zeroed : Poison::always;
}

std::uint64_t guarded_size(const plan::Limits& limits, std::uint64_t size_bytes) {
  const std::uint64_t guarded = size_bytes + 256;
  return guarded <= limits.max_buffer_size ? guarded : size_bytes;
}

std::uint64_t set_stride(const plan::Limits& limits, std::uint64_t size_bytes) {
  // Every set starts on a cache line, as a tensor with a buffer of its own does.
  const auto alignment = std::max<std::uint64_t>(256, limits.min_storage_buffer_offset_alignment);
  return round_up(guarded_size(limits, size_bytes), alignment);
}

plan::Plan expose(plan::Plan plan, Poison poison) {
  for (Slot& slot : plan.slots) {
    if (slot.role == Slot::Role::output && poison == Poison::always) slot.zero_init = false;
    if (slot.role != Slot::Role::scratch) continue;
    slot.role = Slot::Role::output;
    slot.stays_zero = false;
  }
  return plan;
}

void read_checked(const plan::Plan& plan, const plan::Limits& limits, const ReadSlot& read,
                  cases::Tensors& outputs) {
  for (std::size_t index = 0; index < plan.slots.size(); ++index) {
    const Slot& slot = plan.slots[index];
    if (slot.role == Slot::Role::input) continue;
    const Shape shape = shape_after_run(plan, slot, read);
    require_sound_writes(slot, index, shape, limits, read);
    if (slot.role == Slot::Role::scratch) continue;
    HostTensor& output = outputs.try_emplace(slot.name, slot.dtype, shape).first->second;
    if (output.shape() != shape) output = HostTensor(slot.dtype, shape);
    plan::load([&](auto bytes) { read(index, 0, bytes); }, slot.storage, output);
  }
}

}  // namespace wgk::harness

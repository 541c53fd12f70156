#include "gpu/recording.h"

namespace wgk::gpu {

Recording::Recording(const Device& device, std::span<const ListedCall> listed,
                     std::span<const BufferView> buffers) {
  calls.reserve(listed.size());
  for (const ListedCall& entry : listed) {
    Call& call = calls.emplace_back(Call{entry.program, entry.copied_bytes, {}, {}, {}});
    for (const std::size_t buffer : entry.buffers) {
      if (!buffers[buffer].buffer) call.open_slots.emplace_back(call.slots.size(), buffer);
      call.slots.push_back(buffers[buffer]);
    }
    if (call.program && call.open_slots.empty()) {
      call.groups = call.program->bind(device, call.slots);
    }
  }
}

OpenSlots::OpenSlots(Recording::Call& call, std::span<const BufferView> buffers) : call_(call) {
  for (const auto& [slot, buffer] : call_.open_slots) call_.slots[slot] = buffers[buffer];
}

OpenSlots::~OpenSlots() {
  for (const auto& [slot, buffer] : call_.open_slots) call_.slots[slot] = {};
}

}  // namespace wgk::gpu

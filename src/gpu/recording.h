#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "gpu/context.h"
#include "gpu/program.h"

namespace wgk::gpu {

class Recording {
 public:
  struct Call {
    std::shared_ptr<Program> program;  ///< Null for a copy from the first slot to the second.
    std::uint64_t copied_bytes = 0;
    std::vector<BufferView> slots;  ///< Those that a replay supplies are empty between replays.
    /// Each slot that a replay supplies, and its position among the replay's buffers.
    std::vector<std::pair<std::size_t, std::size_t>> open_slots;
    BindGroups groups;  ///< Empty if any slot is open.
  };

  Recording(const Device& device, std::span<const ListedCall> listed,
            std::span<const BufferView> buffers);

  std::vector<Call> calls;
  bool has_run = false;  ///< Whether wgpu has accepted all of the calls.
};

/// Lends a replay's buffers to a call for as long as this lives.
class OpenSlots {
 public:
  OpenSlots(Recording::Call& call, std::span<const BufferView> buffers);
  ~OpenSlots();
  OpenSlots(const OpenSlots&) = delete;
  OpenSlots& operator=(const OpenSlots&) = delete;

 private:
  Recording::Call& call_;
};

}  // namespace wgk::gpu

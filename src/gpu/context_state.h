#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "core/shape.h"
#include "gpu/bind_group_cache.h"
#include "gpu/buffer_pool.h"
#include "gpu/command_stream.h"
#include "gpu/context.h"
#include "gpu/device.h"
#include "gpu/lending.h"
#include "gpu/pipeline_cache.h"
#include "gpu/program.h"
#include "gpu/recording.h"
#include "gpu/staging.h"
#include "gpu/timer.h"

namespace wgk::gpu {

[[nodiscard]] inline std::uint64_t whole_binding(std::uint64_t size_bytes) {
  return std::max<std::uint64_t>(round_up<std::uint64_t>(size_bytes, 4), 4);
}

/// Buffers and programs share this, so they may outlive the Context.
struct Context::State : std::enable_shared_from_this<State> {
  explicit State(const ContextOptions& options) : device(options) {}

  Device device;
  PipelineCache pipelines{device};

  // The device's lock guards all that follows. It nests, as a buffer may be released in any call.
  CommandStream stream{device};
  std::optional<LentEncoder> lent;
  Staging staging{device, stream};
  Timer timer{device, stream, staging};
  BindGroupCache bind_groups{device};
  std::function<void(std::uint64_t)> forget = [this](std::uint64_t id) {
    bind_groups.forget_buffer(id);
  };
  BufferPool pool{device, forget};
  /// Only for scratch that stays zero. A new buffer is zero too, so none needs clearing.
  BufferPool zeroed_pool{device, forget, 32 << 20};
  bool timing = false;
  /// The latest submissions of replays that have a checkpoint, oldest first.
  std::deque<native::SubmissionIndex> paced_submissions;

  [[nodiscard]] bool is_recording() const {
    return lent && lent->thread == std::this_thread::get_id();
  }

  /// Where this thread's commands on `buffers` go.
  CommandStream& stream_for(std::span<const BufferView> buffers) {
    if (!is_recording()) return stream;
    lent->hold(buffers);
    return lent->stream;
  }

  /// Threads make programs at the same time, but a lent device has one stack of error scopes.
  std::unique_lock<Device> lock_if_lent() {
    return device.is_lent() ? std::unique_lock(device) : std::unique_lock<Device>();
  }

  // The caller of each of these has locked the device.
  BufferView allocate(BufferPool& source, std::uint64_t size_bytes);
  void enqueue(Program& program, std::span<const BufferView> slots, const BindGroups& groups,
               bool alone);
  void enqueue(Recording::Call& call, std::span<const BufferView> buffers);
  void keep_pace();
};

}  // namespace wgk::gpu

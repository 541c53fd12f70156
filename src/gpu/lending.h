#pragma once

#include <memory>
#include <set>
#include <span>
#include <string_view>
#include <thread>

#include "gpu/buffer.h"
#include "gpu/command_stream.h"

// What an application lends to wgk.
namespace wgk::gpu {

/// `action` needs work that is only recorded to have run.
[[noreturn]] void fail_while_recording(std::string_view action);

/// An application's command encoder, which takes one thread's work for a while.
///
/// The application submits it at a time of its choosing, so the buffers that its commands use are
/// held back from the pool, whose reuse counts on the order of the queue.
struct LentEncoder {
  using Buffers = std::set<std::shared_ptr<Buffer>>;

  LentEncoder(Device& device, WGPUCommandEncoder encoder) : stream(device, encoder) {}

  void hold(std::span<const BufferView> views) const {
    for (const BufferView& view : views) held->insert(view.buffer);
  }

  CommandStream stream;
  std::thread::id thread = std::this_thread::get_id();
  std::shared_ptr<Buffers> held = std::make_shared<Buffers>();
};

}  // namespace wgk::gpu

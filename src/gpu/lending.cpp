#include "gpu/lending.h"

#include "core/fail.h"
#include "gpu/context_state.h"

namespace wgk::gpu {
namespace {

/// Throws Error unless a kernel could bind this range, and wgk could read it back.
void require_bindable(WGPUBuffer buffer, std::uint64_t offset_bytes, std::uint64_t size_bytes,
                      const plan::Limits& limits) {
  if (buffer == nullptr) fail("the buffer is null");
  const WGPUBufferUsage needed = WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc;
  if ((wgpuBufferGetUsage(buffer) & needed) != needed) {
    fail("the buffer lacks the usage Storage or CopySrc");
  }
  if (offset_bytes % limits.min_storage_buffer_offset_alignment != 0) {
    fail("the offset is {}, but must be a multiple of {}", offset_bytes,
         limits.min_storage_buffer_offset_alignment);
  }
  const std::uint64_t capacity = wgpuBufferGetSize(buffer);
  if (offset_bytes > capacity || size_bytes > capacity - offset_bytes) {
    fail("the tensor needs {} bytes from offset {}, but the buffer has {}", size_bytes,
         offset_bytes, capacity);
  }
}

}  // namespace

void fail_while_recording(std::string_view action) {
  fail("cannot {} while recording into an encoder, since that work has not run yet", action);
}

BufferView Context::borrow(WGPUBuffer buffer, std::uint64_t offset_bytes,
                           std::uint64_t size_bytes) {
  size_bytes = whole_binding(size_bytes);
  require_bindable(buffer, offset_bytes, size_bytes, profile().limits);
  const std::scoped_lock lock(state_->device);
  const auto forget = [state = state_](const Buffer* released) {
    const std::scoped_lock lock(state->device);
    state->forget(released->id);
    delete released;
  };
  auto* const borrowed = new Buffer{.handle = share(buffer, wgpuBufferAddRef),
                                    .id = state_->device.new_buffer_id(),
                                    .capacity_bytes = wgpuBufferGetSize(buffer),
                                    .is_lent = true};
  return {{borrowed, forget}, offset_bytes, size_bytes};
}

bool Context::is_recording() const {
  const std::scoped_lock lock(state_->device);
  return state_->is_recording();
}

std::shared_ptr<const void> Context::record_into(WGPUCommandEncoder encoder,
                                                 const std::function<void()>& work) {
  std::unique_lock lock(state_->device);
  if (state_->lent) fail("this Device is already recording into an encoder");
  const std::shared_ptr<const void> held = state_->lent.emplace(state_->device, encoder).held;
  lock.unlock();  // `work` may wait for threads that compile.
  try {
    work();
  } catch (...) {
    lock.lock();
    state_->lent.reset();
    throw;
  }
  lock.lock();
  state_->lent.reset();
  state_->stream.submit();
  state_->device.check(Error::Kind::invalid_input);
  return held;
}

}  // namespace wgk::gpu

#include "gpu/buffer_pool.h"

#include <algorithm>
#include <bit>

#include "core/fail.h"
#include "core/shape.h"

namespace wgk::gpu {
namespace {

/// Nearby sizes share a class, so tensors whose shapes vary still reuse buffers.
std::uint64_t size_class(std::uint64_t size_bytes) {
  const auto step = std::clamp<std::uint64_t>(std::bit_floor(size_bytes) / 8, 256, 2 << 20);
  return round_up(size_bytes, step);
}

}  // namespace

std::unique_ptr<Buffer> BufferPool::take(std::uint64_t size_bytes) {
  const std::uint64_t largest = device_.facts().profile.limits.max_buffer_size / 4 * 4;
  if (size_bytes > largest) {
    fail("a buffer of {} is needed, but the largest that {} allows is {}", format_bytes(size_bytes),
         device_.facts().adapter.name, format_bytes(largest));
  }
  const std::uint64_t capacity = std::min(size_class(size_bytes), largest);

  std::unique_ptr<Buffer> buffer;
  const auto found = idle_.lower_bound({capacity, 0});
  if (found != idle_.end() && found->first.first == capacity) {
    buffer = std::move(found->second);
    idle_.erase(found);
    idle_bytes_ -= capacity;
  } else {
    const WGPUBufferUsage usage =
        WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst;
    buffer = std::make_unique<Buffer>(
        Buffer{device_.create_buffer(capacity, usage), device_.buffers_created(), capacity});
  }
  live_bytes_ += capacity;
  return buffer;
}

void BufferPool::give_back(std::unique_ptr<Buffer> buffer) {
  live_bytes_ -= buffer->capacity_bytes;
  idle_bytes_ += buffer->capacity_bytes;
  buffer->released_at = ++releases_;
  const std::pair key(buffer->capacity_bytes, buffer->id);
  idle_.emplace(key, std::move(buffer));
  trim(limit_bytes_);
}

void BufferPool::note_call(std::uint64_t size_bytes) {
  limit_bytes_ = spare_bytes_ + size_bytes;
  trim(limit_bytes_);
}

void BufferPool::trim(std::uint64_t limit_bytes) {
  while (idle_bytes_ > limit_bytes) {
    const auto oldest = std::ranges::min_element(
        idle_, {}, [](const auto& entry) { return entry.second->released_at; });
    idle_bytes_ -= oldest->second->capacity_bytes;
    on_drop_(oldest->second->id);
    idle_.erase(oldest);
  }
}

}  // namespace wgk::gpu

#include "gpu/lending.h"

#include "core/fail.h"

namespace wgk::gpu {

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

}  // namespace wgk::gpu

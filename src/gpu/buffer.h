#pragma once

#include <cstdint>
#include <memory>

namespace wgk::gpu {

class Buffer;

/// A range of GPU memory. The buffer returns to its pool when the last view of it goes.
struct BufferView {
  std::shared_ptr<Buffer> buffer;
  std::uint64_t offset_bytes = 0;
  std::uint64_t size_bytes = 0;

  /// To bind the result, `offset` must be a multiple of minStorageBufferOffsetAlignment.
  [[nodiscard]] BufferView subview(std::uint64_t offset, std::uint64_t size) const {
    return {buffer, offset_bytes + offset, size};
  }
};

}  // namespace wgk::gpu

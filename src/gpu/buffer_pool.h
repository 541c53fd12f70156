#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <utility>

#include "gpu/buffer.h"
#include "gpu/device.h"

namespace wgk::gpu {

class Buffer {
 public:
  Handle<WGPUBuffer> handle;
  std::uint64_t id = 0;  ///< Never reused, unlike an address.
  std::uint64_t capacity_bytes = 0;
  std::uint64_t released_at = 0;  ///< In the pool's count of releases.
  bool is_lent = false;           ///< By an application, so it belongs to no pool.
};

/// Keeps released storage buffers for reuse. The queue runs in order, so a buffer may be handed
/// out again while earlier work on it is still pending. Not thread-safe.
class BufferPool {
 public:
  static constexpr std::uint64_t usual_spare_bytes = 256 << 20;

  /// `on_drop` hears the id of each buffer that leaves the pool for good.
  /// Idle buffers hold at most `spare_bytes`, plus the size of the latest call.
  BufferPool(Device& device, std::function<void(std::uint64_t)> on_drop,
             std::uint64_t spare_bytes = usual_spare_bytes)
      : device_(device), on_drop_(std::move(on_drop)), spare_bytes_(spare_bytes) {}

  /// Up to an eighth, or 2 MiB, larger than asked for.
  [[nodiscard]] std::unique_ptr<Buffer> take(std::uint64_t size_bytes);
  void give_back(std::unique_ptr<Buffer> buffer);

  /// Leaves room for all of a call's buffers, so that repeating it allocates nothing.
  void note_call(std::uint64_t size_bytes);

  /// Drops idle buffers, longest unused first, down to `limit_bytes`.
  void trim(std::uint64_t limit_bytes);

  [[nodiscard]] std::uint64_t live_bytes() const { return live_bytes_; }
  [[nodiscard]] std::uint64_t idle_bytes() const { return idle_bytes_; }

 private:
  Device& device_;
  std::function<void(std::uint64_t)> on_drop_;
  /// By capacity, then id: a repeated call gets the same buffers, and so its cached bind groups.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::unique_ptr<Buffer>> idle_;
  std::uint64_t live_bytes_ = 0;
  std::uint64_t idle_bytes_ = 0;
  std::uint64_t spare_bytes_;
  std::uint64_t limit_bytes_ = spare_bytes_;
  std::uint64_t releases_ = 0;
};

}  // namespace wgk::gpu

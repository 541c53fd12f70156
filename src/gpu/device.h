#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "gpu/context.h"
#include "gpu/handle.h"
#include "wgk/error.h"

namespace wgk::gpu {

/// An open WebGPU device, whose errors become exceptions.
class Device {
 public:
  explicit Device(const ContextOptions& options);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  [[nodiscard]] WGPUDevice handle() const { return handle_.get(); }
  [[nodiscard]] WGPUQueue queue() const { return queue_.get(); }
  [[nodiscard]] const AdapterFacts& facts() const { return facts_; }
  [[nodiscard]] bool is_software() const { return facts_.profile.is_fallback_adapter; }

  [[nodiscard]] bool is_lent() const { return is_lent_; }

  /// Gives the calling thread sole use of the device, and may nest. A lent device's errors are
  /// caught only meanwhile.
  void lock();
  void unlock();

  /// Throws the first error that this thread's WebGPU calls have raised since the last check, as
  /// `kind` unless memory ran out or the device is lost. Check before using anything just created.
  void check(Error::Kind kind = Error::Kind::device) const;

  [[nodiscard]] Handle<WGPUBuffer> create_buffer(std::uint64_t size_bytes, WGPUBufferUsage usage,
                                                 bool mapped = false);
  [[nodiscard]] std::uint64_t buffers_created() const { return buffers_created_; }
  /// For a buffer made elsewhere, which counts as created.
  [[nodiscard]] std::uint64_t new_buffer_id() { return ++buffers_created_; }

 private:
  void open(const ContextOptions& options);
  void begin_catching() const;
  void end_catching() const;

  bool is_lent_ = false;
  std::recursive_mutex mutex_;
  int lock_depth_ = 0;
  AdapterFacts facts_;
  std::atomic<bool> lost_ = false;
  std::atomic<std::uint64_t> buffers_created_ = 0;
  Handle<WGPUDevice> handle_;
  Handle<WGPUQueue> queue_;
};

}  // namespace wgk::gpu

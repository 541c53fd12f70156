#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace wgk::gpu {

/// memcpy on several threads: one core moves a fraction of what PCIe carries.
/// The threads start with the first large copy. One caller at a time.
class ParallelCopy {
 public:
  ParallelCopy() = default;
  ~ParallelCopy();
  ParallelCopy(const ParallelCopy&) = delete;
  ParallelCopy& operator=(const ParallelCopy&) = delete;

  void copy(std::byte* destination, const std::byte* source, std::size_t size_bytes);

 private:
  /// Copies one block of the current job, if any is left to claim.
  bool copy_a_block();
  void help();

  // Written only while no block is unfinished.
  std::byte* destination_ = nullptr;
  const std::byte* source_ = nullptr;
  std::size_t size_bytes_ = 0;

  std::atomic<std::size_t> unclaimed_blocks_ = 0;
  std::atomic<std::size_t> unfinished_blocks_ = 0;

  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopping_ = false;
  std::vector<std::thread> helpers_;
};

}  // namespace wgk::gpu

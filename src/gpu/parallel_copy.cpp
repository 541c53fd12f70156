#include "gpu/parallel_copy.h"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "core/shape.h"

namespace wgk::gpu {
namespace {

constexpr std::size_t block_bytes = 64 << 10;
constexpr std::size_t min_parallel_bytes = 4 * block_bytes;

/// A transfer is a run of copies, and waking a thread takes longer than the gap between two.
constexpr std::chrono::microseconds linger(200);

std::size_t helper_count() {
  static const std::size_t count = std::clamp(std::thread::hardware_concurrency() / 2, 1U, 8U) - 1;
  return count;
}

}  // namespace

ParallelCopy::~ParallelCopy() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void ParallelCopy::copy(std::byte* destination, const std::byte* source, std::size_t size_bytes) {
  if (size_bytes < min_parallel_bytes || helper_count() == 0) {
    std::memcpy(destination, source, size_bytes);
    return;
  }
  while (helpers_.size() < helper_count()) helpers_.emplace_back([this] { help(); });

  destination_ = destination;
  source_ = source;
  size_bytes_ = size_bytes;
  unfinished_blocks_ = ceil_div(size_bytes, block_bytes);
  {
    const std::scoped_lock lock(mutex_);
    unclaimed_blocks_ = unfinished_blocks_.load();
  }
  wake_.notify_all();

  while (unfinished_blocks_ > 0) {
    if (!copy_a_block()) std::this_thread::yield();
  }
}

bool ParallelCopy::copy_a_block() {
  std::size_t left = unclaimed_blocks_;
  do {
    if (left == 0) return false;
  } while (!unclaimed_blocks_.compare_exchange_weak(left, left - 1));

  const std::size_t offset = (left - 1) * block_bytes;
  std::memcpy(destination_ + offset, source_ + offset, std::min(block_bytes, size_bytes_ - offset));
  --unfinished_blocks_;
  return true;
}

void ParallelCopy::help() {
  using Clock = std::chrono::steady_clock;
  for (;;) {
    {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [&] { return stopping_ || unclaimed_blocks_ > 0; });
      if (stopping_) return;
    }
    for (auto last_worked = Clock::now(); Clock::now() - last_worked < linger;) {
      if (copy_a_block()) {
        last_worked = Clock::now();
      } else {
        std::this_thread::yield();
      }
    }
  }
}

}  // namespace wgk::gpu

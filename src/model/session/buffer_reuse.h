#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace wgk::model {

/// Memory that is in use from one moment to another, both included.
struct Lifetime {
  std::uint64_t size_bytes = 0;
  std::size_t first = 0;
  std::size_t last = 0;
};

struct BufferReuse {
  std::vector<std::uint64_t> sizes_bytes;  ///< Of the new buffers, largest first.
  std::vector<std::size_t> buffers;        ///< For each lifetime: a lent one, else a new one.
};

/// Lets lifetimes that do not meet share a buffer. Buffers are shared whole, since WebGPU refuses a
/// dispatch that reads one range of a buffer and writes another.
/// Each of `lent` is a buffer that exists anyway, and is free outside that lifetime. They are
/// numbered first.
[[nodiscard]] BufferReuse reuse_buffers(std::span<const Lifetime> lifetimes,
                                        std::span<const Lifetime> lent = {});

/// The most bytes that are in use at any one moment.
[[nodiscard]] std::uint64_t largest_live_set(std::span<const Lifetime> lifetimes);

}  // namespace wgk::model

#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "gpu/buffer.h"
#include "gpu/program.h"

namespace wgk::gpu {

/// The bind groups of each program on each set of buffers. Not thread-safe.
class BindGroupCache {
 public:
  explicit BindGroupCache(const Device& device) : device_(device) {}

  /// Valid until the next call of any method.
  [[nodiscard]] const BindGroups& get(Program& program, std::span<const BufferView> slots);

  // A bind group keeps its buffers' memory alive, so it must go when they do.
  void forget_buffer(std::uint64_t buffer_id);
  void forget_program(std::uint64_t program_id);

  [[nodiscard]] std::uint64_t created() const { return created_; }

 private:
  /// The program's id, then each slot's buffer id and offset.
  using Key = std::vector<std::uint64_t>;

  const Device& device_;
  std::map<Key, BindGroups> entries_;
  Key key_;  ///< Kept, so that a look-up allocates nothing.
  std::uint64_t created_ = 0;
};

}  // namespace wgk::gpu

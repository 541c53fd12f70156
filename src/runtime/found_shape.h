#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>

#include "gpu/context.h"
#include "plan/plan.h"

namespace wgk::runtime {

/// The shapes that a call gave its outputs. Each counter is read back at most once.
class FoundShapes {
 public:
  /// A plan's slots and the views that it ran with, up to its counters. All must outlive this.
  FoundShapes(gpu::Context& context, std::span<const plan::Slot> slots,
              std::span<const gpu::BufferView> views)
      : context_(context), slots_(slots), views_(views) {}

  /// Throws Error if the kernel found a size above the bound, or other than the caller's.
  [[nodiscard]] Shape of(const plan::Slot& slot);

 private:
  gpu::Context& context_;
  std::span<const plan::Slot> slots_;
  std::span<const gpu::BufferView> views_;
  std::map<std::size_t, std::uint32_t> sizes_;  ///< By the counter's slot.
};

}  // namespace wgk::runtime

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "plan/cut.h"
#include "plan/device_profile.h"
#include "plan/plan.h"

namespace wgk::plan {

/// Where a box starts in its tensor's buffer, if the device can bind it there as it lies.
[[nodiscard]] std::optional<std::uint64_t> bindable_offset(const Slot& tensor, const Box& box,
                                                           const Limits& limits);

/// A box of one slot, and the scratch slot that holds it densely while its piece runs.
struct Staging {
  std::size_t tensor = 0;
  Box box;
  Binding scratch;
};

enum class Direction { to_scratch, from_scratch };

/// Appends passes that copy the box, none of which binds more than the device allows.
void append_copy(Plan& plan, const Staging& staging, Direction direction, const Limits& limits);

/// Appends a pass that zeroes a range of a slot.
void append_clear(Plan& plan, Binding range);

}  // namespace wgk::plan

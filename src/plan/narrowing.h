#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "plan/plan.h"
#include "plan/request.h"

// Outputs whose size on one axis depends on the inputs' elements.
namespace wgk::plan {

/// Puts the caller's shape, if there is one, in place of an output's upper bound.
/// Throws Error if it is not within that bound.
void take_given_size(const Request& request, Slot& output);

/// Whether the slot's shape is not known until the call has run.
[[nodiscard]] bool awaits_size(const Slot& slot);

/// Moves the scratch that holds outputs' sizes ahead of the other scratch.
void put_counters_first(std::vector<Slot>& slots);

/// If an output awaits its size, turns the counters into outputs, whose buffers are the caller's to
/// supply and so to read. Returns those slots.
[[nodiscard]] std::vector<Slot> expose_counters(Plan& plan);

/// The position of the scratch in which the kernel leaves that output's size. Nothing if its shape
/// is fixed, or if no pass runs because every output is empty.
[[nodiscard]] std::optional<std::size_t> find_counter(std::span<const Slot> slots,
                                                      const Slot& output);

/// The output's shape once its counter has been read.
/// Throws Error if the kernel found a size above the bound, or other than the caller's.
[[nodiscard]] Shape found_shape(const Slot& output, std::int64_t found);

}  // namespace wgk::plan

#pragma once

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

}  // namespace wgk::plan

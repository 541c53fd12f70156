#pragma once

#include <cstdint>

#include "gpu/context.h"
#include "harness/timing.h"
#include "harness/workspace.h"
#include "plan/plan.h"

namespace wgk::harness {

/// A kernel that only streams: it reads every input vector once, and writes to every output vector
/// the XOR of what that thread has read. A thread moves up to `vectors_per_thread` each way.
[[nodiscard]] plan::Plan floor_plan(const Traffic& traffic, std::uint32_t vectors_per_thread,
                                    const plan::Limits& limits);

/// The time of the fastest such kernel, measured as any other kernel is.
[[nodiscard]] Timing time_floor(gpu::Context& context, const Traffic& traffic);

}  // namespace wgk::harness

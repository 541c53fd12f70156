#pragma once

#include <cstdint>
#include <vector>

#include "gpu/context.h"
#include "harness/timing.h"
#include "harness/traffic.h"
#include "plan/plan.h"

namespace wgk::harness {

/// A kernel that only streams: it reads every input vector once, and writes to every output vector
/// the XOR of what that thread has read. A thread moves up to `vectors_per_thread` each way.
[[nodiscard]] plan::Plan floor_plan(const Traffic& traffic, std::uint32_t vectors_per_thread,
                                    const plan::Limits& limits);

/// Several such kernels, with the same slots. Which is fastest depends on the GPU.
[[nodiscard]] std::vector<plan::Plan> floor_plans(const Traffic& traffic,
                                                  const plan::Limits& limits);

/// The time of the fastest of them, measured as any other kernel is.
[[nodiscard]] Timing time_floor(gpu::Context& context, const Traffic& traffic);

}  // namespace wgk::harness

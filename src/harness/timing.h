#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "plan/plan.h"

namespace wgk::harness {

class Workspace;

/// The time of one call.
struct Timing {
  double median_us = 0;
  double spread = 0;  ///< The samples' interquartile range, as a fraction of the median.
};

/// `samples_us` must not be empty.
[[nodiscard]] Timing summarise(std::vector<double> samples_us);

/// Whether `a` is faster than `b` by more than both spreads and the drift between two runs.
[[nodiscard]] bool clearly_faster(const Timing& a, const Timing& b);

/// Long enough to hide the cost of starting and ending a batch.
inline constexpr double usual_sample_s = 0.001;

/// How much of the GPU's time a measurement may take.
struct Effort {
  double warm_up_s = 0;
  std::size_t samples = 0;
  double sample_s = usual_sample_s;  ///< A coarse clock needs longer ones.
};

/// For a figure that is reported: long enough for the GPU's clocks to rise.
inline constexpr Effort thorough{.warm_up_s = 0.02, .samples = 11};
/// For one candidate of many, on a GPU that is warm already.
inline constexpr Effort quick{.warm_up_s = 0.002, .samples = 5};

/// `time_calls(n)` makes n calls back to back and gives their time in seconds.
[[nodiscard]] Timing measure(const std::function<double(std::size_t)>& time_calls,
                             const Effort& effort);

/// The time of the fastest of `count` kernels. `time_calls(k, n)` calls kernel k as above.
[[nodiscard]] Timing measure_fastest(
    std::size_t count, const std::function<double(std::size_t, std::size_t)>& time_calls,
    double sample_s = usual_sample_s);

/// The kernel time of `plan`.
[[nodiscard]] Timing time_plan(Workspace& workspace, const plan::Plan& plan, const Effort& effort);

}  // namespace wgk::harness

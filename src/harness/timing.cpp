#include "harness/timing.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "harness/workspace.h"

namespace wgk::harness {
namespace {

/// A coarse clock may give 0, which nothing can be divided by.
constexpr double shortest_s = 1e-9;

double quantile(const std::vector<double>& sorted, double fraction) {
  const double position = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   position - static_cast<double>(below));
}

/// Calls until the time is spent and calls no longer get faster. Gives how many fill a sample.
std::size_t warm_up(const std::function<double(std::size_t)>& time_calls, const Effort& effort) {
  constexpr int most_rounds = 64;
  const double most_calls = 1024 * effort.sample_s / usual_sample_s;
  std::size_t calls = 1;
  double spent_s = 0;
  double previous_s = std::numeric_limits<double>::infinity();
  for (int round = 0; round < most_rounds; ++round) {
    const double batch_s = time_calls(calls);
    const double call_s = batch_s / static_cast<double>(calls);
    calls = static_cast<std::size_t>(
        std::clamp(std::ceil(effort.sample_s / std::max(call_s, shortest_s)), 1.0, most_calls));
    spent_s += batch_s;
    const bool steady = call_s > 0.97 * previous_s;
    if (spent_s >= (steady ? 1 : 5) * effort.warm_up_s) break;
    previous_s = call_s;
  }
  return calls;
}

}  // namespace

Timing summarise(std::vector<double> samples_us) {
  std::ranges::sort(samples_us);
  const double median = quantile(samples_us, 0.5);
  const double range = quantile(samples_us, 0.75) - quantile(samples_us, 0.25);
  return {median, median > 0 ? range / median : 0};
}

bool clearly_faster(const Timing& a, const Timing& b) {
  constexpr double drift = 0.03;
  return a.median_us * (1 + drift + a.spread + b.spread) < b.median_us;
}

Timing measure(const std::function<double(std::size_t)>& time_calls, const Effort& effort) {
  constexpr std::size_t fewest_samples = 3;
  const std::size_t calls = warm_up(time_calls, effort);
  // A call that is far longer than a sample should be gets fewer samples.
  double left_s = 5 * effort.sample_s * static_cast<double>(effort.samples);
  std::vector<double> samples_us;
  while (samples_us.size() < effort.samples && (left_s > 0 || samples_us.size() < fewest_samples)) {
    const double batch_s = std::max(time_calls(calls), shortest_s);
    samples_us.push_back(1e6 * batch_s / static_cast<double>(calls));
    left_s -= batch_s;
  }
  return summarise(std::move(samples_us));
}

Timing measure_fastest(std::size_t count,
                       const std::function<double(std::size_t, std::size_t)>& time_calls,
                       double sample_s) {
  const auto measure_one = [&](std::size_t kernel, double warm_up_s, std::size_t samples) {
    return measure([&](std::size_t calls) { return time_calls(kernel, calls); },
                   {warm_up_s, samples, sample_s});
  };
  std::vector<double> rough_us(count);
  for (std::size_t kernel = 0; kernel < count; ++kernel) {
    rough_us[kernel] = measure_one(kernel, 0.001, 3).median_us;
  }
  // Measured afresh, since the least of several noisy times is too low.
  const auto fastest = std::ranges::min_element(rough_us) - rough_us.begin();
  return measure_one(fastest, quick.warm_up_s, thorough.samples);
}

Timing time_plan(Workspace& workspace, const plan::Plan& plan, const Effort& effort) {
  const auto program = workspace.context().prepare(plan);
  return measure([&](std::size_t calls) { return workspace.time(*program, calls); }, effort);
}

}  // namespace wgk::harness

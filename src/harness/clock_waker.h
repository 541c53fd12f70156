#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "gpu/context.h"
#include "harness/workspace.h"

namespace wgk::harness {

/// A kernel whose time follows the cores' clock.
[[nodiscard]] plan::Plan busy_plan();

/// The fastest that a GPU has run that kernel. `time_calls(n)` gives the seconds that n calls take.
struct FullSpeed {
  std::size_t calls = 1;  ///< In a batch.
  double call_s = 0;

  void learn(const std::function<double(std::size_t)>& time_calls);
  /// Makes calls until they are that fast again. False if seconds do not suffice.
  bool regain(const std::function<double(std::size_t)>& time_calls);
};

/// Brings a GPU back to full speed. A driver lowers the clocks while the host prepares data, and
/// the short bursts of a benchmark do not raise them again: an H100 then runs six times slower.
class ClockWaker {
 public:
  /// Takes the present speed as the one to return to, so make it as soon as the device is open.
  explicit ClockWaker(gpu::Context& context);

  /// Keeps the GPU busy until it is as fast as it has ever been. False if seconds do not suffice.
  bool wake();

 private:
  plan::Plan plan_;
  Workspace workspace_;
  std::shared_ptr<gpu::Program> program_;
  FullSpeed speed_;
};

}  // namespace wgk::harness

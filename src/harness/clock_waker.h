#pragma once

#include "gpu/context.h"
#include "harness/workspace.h"

namespace wgk::harness {

/// Brings a GPU back to full speed. A driver lowers the clocks while the host prepares data, and
/// the short bursts of a benchmark do not raise them again: an H100 then runs six times slower.
class ClockWaker {
 public:
  /// Takes the present speed as the one to return to, so make it as soon as the device is open.
  explicit ClockWaker(gpu::Context& context);

  /// Keeps the GPU busy until it is as fast as it has ever been. False if seconds do not suffice.
  bool wake();

 private:
  [[nodiscard]] double time_call();

  plan::Plan plan_;
  Workspace workspace_;
  std::shared_ptr<gpu::Program> program_;
  std::size_t calls_ = 1;
  double fastest_s_;
};

}  // namespace wgk::harness

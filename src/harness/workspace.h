#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cases/case.h"
#include "gpu/context.h"
#include "harness/checked_run.h"
#include "harness/trial.h"
#include "plan/plan.h"

namespace wgk::harness {

/// The inputs and outputs of one request on the GPU, for any plan of that request.
///
/// There may be several sets of them, which calls take in turn so that none finds its data in a
/// cache. All sets of a port share one buffer, which makes each call wait for the one before.
class Workspace {
 public:
  /// An input that `inputs` lacks is filled with random bits.
  Workspace(gpu::Context& context, const plan::Plan& plan, const cases::Tensors& inputs,
            std::size_t set_count = 1);

  /// Runs `plan` once with its outputs and scratch poisoned, and reads the outputs into `outputs`,
  /// reusing the tensors that are there. Throws Error if it wrote past the end of one.
  void run_checked(const plan::Plan& plan, Poison poison, cases::Tensors& outputs);

  /// The GPU's time in seconds for `calls` calls, one after another.
  [[nodiscard]] double time(gpu::Program& program, std::size_t calls);

  [[nodiscard]] gpu::Context& context() const { return context_; }

 private:
  gpu::Context& context_;
  std::vector<std::vector<gpu::BufferView>> sets_;
  /// By slot: the contents that an in-place tensor starts with.
  std::vector<gpu::BufferView> originals_;
  std::size_t next_set_ = 0;
};

/// Compiles on all cores, for the context to keep. A trial that does not compile loses its plan.
void compile(gpu::Context& context, std::vector<Trial>& trials);

}  // namespace wgk::harness

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "harness/sample.h"
#include "harness/test_runs.h"
#include "planner/commands.h"

namespace wgk::web {

/// A sample that JavaScript holds, with all that its runs need.
struct HeldSample {
  std::shared_ptr<const harness::Suite> suite;
  plan::DeviceProfile device;
  harness::Sample sample{};
  std::optional<plan::Plan> call{};  ///< What a call would run. Set unless the sample is settled.
  harness::Trials trials{};          ///< Empty until `planRuns`.
  /// By slot: bytes on their way to the GPU or back.
  std::vector<std::vector<std::byte>> staged{};
  harness::Tensors outputs{};  ///< Of the latest run that was judged.
};

/// The suite that a command's `suite` names.
[[nodiscard]] const std::shared_ptr<const harness::Suite>& suite_of(const lang::Value& arguments);

/// The case at `index` in that suite.
[[nodiscard]] const cases::Case& case_of(const lang::Value& arguments);

/// The sample that a command's `sample` names.
[[nodiscard]] HeldSample& sample_of(const lang::Value& arguments);

[[nodiscard]] lang::Value to_json(const harness::Outcome& outcome);
[[nodiscard]] harness::Outcome read_outcome(const lang::Value& json);

/// Those that suite.ts calls.
[[nodiscard]] Commands suite_commands();
/// Those that sample.ts and workspace.ts call.
[[nodiscard]] Commands sample_commands();

}  // namespace wgk::web

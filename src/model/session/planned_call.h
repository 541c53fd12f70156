#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/context.h"
#include "package/package.h"
#include "plan/plan.h"
#include "plan/request.h"
#include "runtime/session.h"

namespace wgk::model {

/// Some of a call's passes, as a plan of their own.
struct Stage {
  plan::Plan plan;
  std::vector<std::size_t> origins;  ///< For each slot, its position in the whole call's plan.
  std::shared_ptr<gpu::Program> program{};
};

struct Stages {
  /// The passes that need to run only once for the call's constants. What they write is an output.
  std::optional<Stage> setup;
  /// Unset if the setup is the whole call.
  std::optional<Stage> each_run;
};

/// Moves to the setup each pass that reads only constants and writes only scratch that no other
/// pass writes, unless that is much larger. `is_constant` is by slot, and may stop before the
/// scratch.
[[nodiscard]] Stages hoist_constant_passes(const plan::Plan& plan,
                                           const std::vector<bool>& is_constant);

/// A kernel call, shared by all the nodes that make it. It is planned and compiled only once a run
/// needs it. Different ones may be worked on by different threads.
class PlannedCall {
 public:
  /// `is_constant` is by port. If `runs_once`, all of the call is setup.
  PlannedCall(package::PackagePtr package, plan::Request request, std::vector<bool> is_constant,
              bool runs_once, std::string place);

  // Each does its work once. Their errors begin with the place of the first node to make the call.
  void plan(const runtime::Session& session);
  void compile(runtime::Session& session);

  [[nodiscard]] bool is_planned() const { return stages_.setup || stages_.each_run; }
  [[nodiscard]] bool is_compiled() const { return is_compiled_; }

  [[nodiscard]] const Stages& stages() const { return stages_; }
  /// Equal for calls whose setups do the same with the same constants.
  [[nodiscard]] const std::string& setup_key() const { return setup_key_; }

 private:
  package::PackagePtr package_;
  plan::Request request_;
  std::vector<bool> is_constant_;
  bool runs_once_;
  std::string place_;
  Stages stages_;
  std::string setup_key_;
  bool is_compiled_ = false;
};

}  // namespace wgk::model

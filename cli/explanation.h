#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lang/value.h"
#include "package/package.h"
#include "plan/planner.h"
#include "tuning/records.h"

namespace wgk::cli {

/// What `wgk explain` found.
struct Explanation {
  package::PackagePtr package;
  std::string device_name;
  std::vector<plan::Verdict> verdicts;
  std::optional<tuning::TunedPlan> tuned;  ///< Absent if the request has no plan.
  bool with_wgsl = false;
};

/// A split or repeated call may have thousands of passes. Keeps the first dozen, and after those
/// each with a new shader.
void drop_repeated_passes(plan::Plan& plan);

[[nodiscard]] lang::Value to_json(const Explanation& explanation);
[[nodiscard]] std::string to_text(const Explanation& explanation);

}  // namespace wgk::cli

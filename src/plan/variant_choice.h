#pragma once

#include <vector>

#include "package/manifest.h"
#include "plan/call.h"
#include "plan/level.h"
#include "plan/planner.h"

namespace wgk::plan {

/// A verdict on each variant, in the manifest's order. `level` has the manifest's derives.
[[nodiscard]] std::vector<Verdict> judge_all(const Setting& setting, Level& level);

/// The variant that the request forces, else the best eligible one.
/// Throws Error, with each variant's failing clause, if there is none.
[[nodiscard]] const package::Variant& choose_variant(const Setting& setting, const Call& call,
                                                     Level& level);

}  // namespace wgk::plan

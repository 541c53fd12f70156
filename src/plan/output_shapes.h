#pragma once

#include <vector>

#include "package/package.h"
#include "plan/call.h"

namespace wgk::plan {

/// Runs wgk.json's checks, then gives each of `outputs` its shape. `call` has only the inputs.
void check_and_shape_outputs(const Setting& setting, const Call& call, std::vector<Slot>& outputs);

/// The built-in package whose rules stand in for the output shapes that `package` leaves unsaid.
/// Null if it leaves none, or there is no such built-in.
[[nodiscard]] package::PackagePtr shape_stand_in(const package::Package& package);

}  // namespace wgk::plan

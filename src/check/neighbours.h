#pragma once

#include <vector>

#include "package/manifest.h"
#include "plan/request.h"

namespace wgk::check {

/// Requests near a known good one, which a package probably means to take too: the same with each
/// other dtype that its first input allows, and with that input's last size 1 larger throughout.
[[nodiscard]] std::vector<plan::Request> neighbours_of(const plan::Request& request,
                                                       const package::Manifest& manifest);

}  // namespace wgk::check

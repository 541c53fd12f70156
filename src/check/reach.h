#pragma once

#include <set>
#include <string>

#include "check/findings.h"
#include "package/manifest.h"

namespace wgk::check {

/// Finds the variants that no request on any device could choose, and returns their ids.
std::set<std::string> check_reach(const package::Manifest& manifest, Findings& findings);

}  // namespace wgk::check

#pragma once

#include <string>

#include "package/package.h"

namespace wgk::author {

/// The README.md that the Hub shows for a package. `license` may be empty.
[[nodiscard]] std::string make_card(const package::Package& package, const std::string& license);

}  // namespace wgk::author

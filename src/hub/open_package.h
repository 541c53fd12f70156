#pragma once

#include <string_view>

#include "package/package.h"
#include "wgk/load_options.h"

namespace wgk::hub {

/// Opens whatever a user may name: a built-in operator, a folder, a manifest file or a Hub id.
/// Throws Error, with the nearest built-in name, if it is none of those.
[[nodiscard]] package::PackagePtr open_package(std::string_view name,
                                               const LoadOptions& options = {});

}  // namespace wgk::hub

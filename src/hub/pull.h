#pragma once

#include <filesystem>
#include <string>

#include "hub/hub_id.h"
#include "package/package.h"
#include "wgk/load_options.h"

namespace wgk::hub {

struct Pulled {
  /// Made of the very bytes that were checked, so a later change to the cache cannot reach it.
  package::PackagePtr package;
  std::string commit;
  std::filesystem::path folder;  ///< Its files in the cache.
};

/// Brings a package's cached copy up to date and opens it. If the Hub is out of reach, opens the
/// cached copy with a warning. Settings come from the environment.
[[nodiscard]] Pulled pull(const HubId& id, const LoadOptions& options);

}  // namespace wgk::hub

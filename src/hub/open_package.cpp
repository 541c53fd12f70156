#include "hub/open_package.h"

#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include "core/fail.h"
#include "core/suggest.h"

namespace wgk::hub {
namespace {

namespace fs = std::filesystem;

std::string suggest_builtin(std::string_view name) {
  std::vector<std::string> names;
  for (const std::string& id : package::builtin_ids()) {
    names.push_back(id.substr(id.rfind('.') + 1));
    names.push_back(id);
  }
  return did_you_mean(name, names);
}

}  // namespace

package::PackagePtr open_package(std::string_view name, const LoadOptions& options) {
  // First, so that what a program runs does not depend on the folder it is started in.
  if (auto builtin = package::find_builtin(name)) {
    if (!options.templates.empty()) {
      fail("{} is built in and uses its own templates\n  name a package folder or manifest file",
           builtin->id());
    }
    return builtin;
  }

  const fs::path path(name);
  std::error_code unreadable;
  if (fs::exists(path, unreadable)) return package::open_path(path, options.templates);
  if (path.has_parent_path()) fail("{}: no such folder or file", name);
  fail("\"{}\" is not a built-in operator, a folder or a file{}", name, suggest_builtin(name));
}

}  // namespace wgk::hub

#include "hub/open_package.h"

#include <filesystem>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

#include "core/fail.h"
#include "core/suggest.h"
#include "hub/hub_id.h"
#include "hub/pull.h"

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

bool is_present(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

/// "a/b" may be a mistyped path, so it goes to the network only if something else says "Hub".
bool is_meant_for_hub(const HubId& id, std::string_view name, const LoadOptions& options) {
  const bool has_revision = name.find('@') != std::string_view::npos || !options.revision.empty();
  return has_revision || id.owner == trusted_owner ||
         (options.trust_remote_code && !is_present(id.owner));
}

void refuse_revision(std::string_view name, const LoadOptions& options) {
  if (options.revision.empty()) return;
  fail("{}: a revision was given, but only a Hub id (owner/name) has one", name);
}

package::PackagePtr open_builtin(const package::PackagePtr& builtin, std::string_view name,
                                 const LoadOptions& options) {
  if (!options.templates.empty()) return package::open_source(builtin->source(), options.templates);
  if (!is_present(fs::path(name) / "manifest.json")) return builtin;

  // An author who edits that folder must not be left testing something else.
  const std::string warning =
      fmt::format("using the built-in {}\n  write ./{} for the folder", builtin->id(), name);
  return std::make_shared<package::Package>(
      builtin->source(), nullptr, package::Package::Origin::builtin, std::vector{warning});
}

}  // namespace

package::PackagePtr open_package(std::string_view name, const LoadOptions& options) {
  // First, so that what a program runs does not depend on the folder it is started in.
  if (auto builtin = package::find_builtin(name)) {
    refuse_revision(name, options);
    return open_builtin(builtin, name, options);
  }
  const fs::path path(name);
  if (is_present(path)) {
    refuse_revision(name, options);
    return package::open_path(path, options.templates);
  }
  if (const auto id = parse_hub_id(name, options.revision)) {
    if (is_meant_for_hub(*id, name, options)) return pull(*id, options).package;
    fail("{}: no such folder or file\n  for the Hub package of that name, write {}", name,
         id->text());
  }
  if (path.has_parent_path() || path.extension() == ".json") {
    fail("{}: no such folder or file", name);
  }
  fail("\"{}\" is not a built-in operator, a folder, a file or a Hub id (owner/name){}", name,
       suggest_builtin(name));
}

}  // namespace wgk::hub

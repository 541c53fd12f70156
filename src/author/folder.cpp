#include "author/folder.h"

#include <random>
#include <system_error>

#include "core/fail.h"
#include "core/files.h"

namespace wgk::author {
namespace {

namespace fs = std::filesystem;

/// A hidden folder that is removed, with what it holds, on destruction.
class Workspace {
 public:
  explicit Workspace(const fs::path& parent)
      : path_(parent / fmt::format(".wgk-{:08x}.tmp", std::random_device()())) {}
  ~Workspace() {
    std::error_code left_behind;
    fs::remove_all(path_, left_behind);
  }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  [[nodiscard]] fs::path operator/(const char* name) const { return path_ / name; }

 private:
  fs::path path_;
};

void write_beside_then_move(const fs::path& target, const Files& files, bool replace) {
  const Workspace workspace(target.parent_path());
  for (const auto& [name, contents] : files) {
    const fs::path path = workspace / "new" / name;
    fs::create_directories(path.parent_path());
    write_file_atomically(path, contents);
  }
  const bool set_aside = replace && fs::exists(target);
  if (set_aside) fs::rename(target, workspace / "old");
  try {
    // This fails on a folder that holds anything, so a race cannot overwrite one either.
    fs::rename(workspace / "new", target);
  } catch (const fs::filesystem_error&) {
    if (set_aside) fs::rename(workspace / "old", target);
    throw;
  }
}

}  // namespace

bool is_vacant(const fs::path& path) {
  std::error_code left_to_write;
  return !fs::exists(fs::symlink_status(path, left_to_write)) ||
         (fs::is_directory(path, left_to_write) && fs::is_empty(path, left_to_write));
}

void write_folder(const fs::path& folder, const Files& files, bool replace) {
  if (!replace && !is_vacant(folder)) fail("{} already exists", folder.string());
  try {
    fs::path target = fs::weakly_canonical(fs::absolute(folder));
    if (!target.has_filename()) target = target.parent_path();
    // The user's shell would be left in the folder that this one replaces.
    if (target == fs::current_path()) {
      fail("{} is the current folder\n  name a folder to make", folder.string());
    }
    write_beside_then_move(target, files, replace);
  } catch (const fs::filesystem_error& error) {
    fail("{}: cannot write the folder: {}", folder.string(), error.code().message());
  }
}

}  // namespace wgk::author

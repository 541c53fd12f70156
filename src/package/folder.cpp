// Packages on disk. No other file of this room opens one, so the rest compiles for the web.
#include <algorithm>
#include <system_error>
#include <utility>

#include "core/fail.h"
#include "core/files.h"
#include "package/package.h"
#include "package/size_limits.h"
#include "package/source.h"

namespace wgk::package {
namespace {

namespace fs = std::filesystem;

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

fs::path resolve_links(const fs::path& path) {
  std::error_code error;
  fs::path resolved = fs::canonical(path.empty() ? "." : path, error);
  if (error) fail("{}: {}", path.string(), error.message());
  return resolved;
}

class FolderSource final : public Source {
 public:
  FolderSource(fs::path folder, std::string manifest_file)
      : shown_(std::move(folder)),
        root_(resolve_links(shown_)),
        manifest_file_(std::move(manifest_file)) {
    const fs::path common = root_.parent_path() / "common";
    if (is_present(common / ".wgk-common")) common_ = resolve_links(common);
  }

  bool has(const std::string& file) const override { return is_present(path_of(file)); }

  std::optional<std::string> read(const std::string& file) const override {
    if (!has(file)) return std::nullopt;
    const fs::path& folder = is_shared(file) ? common_ : root_;
    const fs::path target = resolve_links(path_of(file));
    if (std::ranges::mismatch(folder, target).in1 != folder.end()) {
      fail("{}: a symbolic link leads out of the package, to {}", describe(file), target.string());
    }
    // Reading a pipe could wait for ever.
    if (!fs::is_regular_file(target)) fail("{}: not a regular file", describe(file));
    return read_text_file(target, max_file_bytes);
  }

  std::vector<std::string> list() const override {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(root_, error), end; !error && entry != end;
         entry.increment(error)) {
      std::error_code ignored;
      // A manifest under another name stands alone: the folders beside it are not its own.
      if (manifest_file_ != "manifest.json") entry.disable_recursion_pending();
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file(ignored)) {
        names.push_back(entry->path().lexically_relative(root_).generic_string());
      }
    }
    if (error) fail("{}: {}", shown_.string(), error.message());
    std::ranges::sort(names);
    return names;
  }

  std::string describe(const std::string& file) const override {
    const fs::path path = is_shared(file) ? shown_ / ".." / file : shown_ / on_disk(file);
    return path.lexically_normal().generic_string();
  }

 private:
  [[nodiscard]] bool is_shared(const std::string& file) const {
    return file.starts_with(common_prefix) && !common_.empty() && !is_present(root_ / file);
  }

  [[nodiscard]] fs::path path_of(const std::string& file) const {
    return is_shared(file) ? common_ / file.substr(common_prefix.size()) : root_ / on_disk(file);
  }

  [[nodiscard]] std::string on_disk(const std::string& file) const {
    return file == "manifest.json" ? manifest_file_ : file;
  }

  fs::path shown_;
  fs::path root_;
  fs::path common_;  ///< Empty unless the folder beside this one offers itself.
  std::string manifest_file_;
};

}  // namespace

SourcePtr folder_source(const fs::path& folder, std::string manifest_file) {
  return std::make_shared<FolderSource>(folder, std::move(manifest_file));
}

PackagePtr open_source(SourcePtr source, const fs::path& templates,
                       std::vector<std::string> warnings) {
  return std::make_shared<const Package>(std::move(source),
                                         templates.empty() ? nullptr : folder_source(templates),
                                         Package::Origin::foreign, std::move(warnings));
}

PackagePtr open_path(const fs::path& path, const fs::path& templates) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) {
    return open_source(folder_source(path.parent_path(), path.filename().string()), templates);
  }
  const fs::path published = path / "build" / "webgpu";
  const bool is_flat = fs::exists(path / "manifest.json", ignored) ||
                       !fs::exists(published / "manifest.json", ignored);
  return open_source(folder_source(is_flat ? path : published), templates);
}

}  // namespace wgk::package

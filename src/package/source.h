#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wgk::package {

/// Where a package's files come from. Safe to use from several threads.
/// Every name that it is given has passed check_file_name.
class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual bool has(const std::string& file) const = 0;
  /// Clean text, with no byte-order mark or "\r\n"; nothing if there is no such file.
  [[nodiscard]] virtual std::optional<std::string> read(const std::string& file) const = 0;
  /// The package's own files, sorted: not those that it shares with its family.
  [[nodiscard]] virtual std::vector<std::string> list() const = 0;
  /// How messages name a file.
  [[nodiscard]] virtual std::string describe(const std::string& file) const = 0;
};

using SourcePtr = std::shared_ptr<const Source>;
using Files = std::map<std::string, std::string, std::less<>>;

/// A file whose name starts with this may come from the folder that a family shares.
inline constexpr std::string_view common_prefix = "common/";

/// Throws Error unless `file` is a plain relative path, such as "a.json" or "parts/b.jinja",
/// which no system resolves to a place outside its folder.
void check_file_name(std::string_view file);

/// Files by name, as they were stored. Messages call each "`label`/name".
[[nodiscard]] SourcePtr memory_source(std::string label, Files files);

/// The files in `folder`, of which `manifest_file` is read as "manifest.json".
/// A symbolic link that leads out of the folder is an error.
[[nodiscard]] SourcePtr folder_source(const std::filesystem::path& folder,
                                      std::string manifest_file = "manifest.json");

}  // namespace wgk::package

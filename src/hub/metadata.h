#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wgk::hub {

inline constexpr std::uint64_t max_metadata_bytes = std::uint64_t{1} << 20;
/// All the files that it lists, together.
inline constexpr std::uint64_t max_package_bytes = std::uint64_t{64} << 20;
inline constexpr std::size_t max_package_files = 1024;

/// A file that metadata.json vouches for.
struct ListedFile {
  std::string name;    ///< A plain file name.
  std::string sha256;  ///< In base64.

  [[nodiscard]] bool matches(std::string_view bytes) const;
};

/// Reads `digest.files`. Throws Error, with the field, if it is not a list that wgk can check.
[[nodiscard]] std::vector<ListedFile> listed_files(std::string_view metadata_json);

}  // namespace wgk::hub

#pragma once

#include <filesystem>

#include "package/source.h"

namespace wgk::author {

using package::Files;

/// Whether writing a folder at `path` would lose nothing.
[[nodiscard]] bool is_vacant(const std::filesystem::path& path);

/// Makes `folder` appear with all of `files` in it, or throws Error and leaves it as it was.
/// Unless `replace` is set, it must be vacant.
void write_folder(const std::filesystem::path& folder, const Files& files, bool replace = false);

}  // namespace wgk::author

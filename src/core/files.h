#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace wgk {

/// Reads a text file as a clean one: no byte-order mark, and "\n" ends each line.
/// Throws Error, naming the file, if it is unreadable or larger than `max_bytes`.
[[nodiscard]] std::string read_text_file(const std::filesystem::path& path,
                                         std::uint64_t max_bytes);

/// Readers see the old file or the whole new one, whenever this process is killed.
void write_file_atomically(const std::filesystem::path& path, std::string_view contents);

}  // namespace wgk

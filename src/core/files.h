#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <string_view>

namespace wgk {

/// Opens a file for binary reading. Throws Error with the name and the cause if it cannot.
[[nodiscard]] std::ifstream open_for_reading(const std::filesystem::path& path);

/// Throws Error, naming the file, if it is unreadable or larger than `max_bytes`.
[[nodiscard]] std::string read_file(const std::filesystem::path& path, std::uint64_t max_bytes);

/// `read_file`, then `clean_text`.
[[nodiscard]] std::string read_text_file(const std::filesystem::path& path,
                                         std::uint64_t max_bytes);

/// A file that is written under a hidden name beside `path`, and takes that name in one step.
/// It is removed if it is destroyed first. Errors name `path`, whose folder must exist.
class PendingFile {
 public:
  explicit PendingFile(std::filesystem::path path);
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path hidden_path_;
  std::ofstream stream_;
};

/// Throws the Error that writing `path` would, so that a long job can fail before it starts.
void require_writable(const std::filesystem::path& path);

/// Readers see the old file or the whole new one, whenever this process is killed.
/// The folder must exist.
void write_file_atomically(const std::filesystem::path& path, std::string_view contents);

}  // namespace wgk

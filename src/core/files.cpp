#include "core/files.h"

#include <array>
#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "core/clean_text.h"
#include "core/fail.h"
#include "core/shape.h"

namespace wgk {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_with_errno(const fs::path& path, std::string_view action) {
  const std::string cause = std::generic_category().message(errno);
  fail("{}: cannot {} the file: {}", path.string(), action, cause);
}

/// Opening a pipe would wait for ever, and replacing a device would remove it.
void require_file_or_nothing(const fs::path& path) {
  std::error_code left_to_open;
  const fs::file_status status = fs::status(path, left_to_open);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    fail("{}: expected a file, found a {}", path.string(),
         fs::is_directory(status) ? "folder" : "pipe or device");
  }
}

}  // namespace

std::ifstream open_for_reading(const fs::path& path) {
  require_file_or_nothing(path);
  std::ifstream stream(path, std::ios::binary);
  if (!stream) fail_with_errno(path, "read");
  return stream;
}

std::string read_file(const fs::path& path, std::uint64_t max_bytes) {
  std::ifstream stream = open_for_reading(path);
  std::string text;
  std::array<char, 1 << 14> block{};
  while (stream) {
    stream.read(block.data(), block.size());
    text.append(block.data(), static_cast<std::size_t>(stream.gcount()));
    if (text.size() > max_bytes) {
      fail("{}: the file is larger than the limit of {}", path.string(), format_bytes(max_bytes));
    }
  }
  if (stream.bad()) fail_with_errno(path, "read");
  return text;
}

std::string read_text_file(const fs::path& path, std::uint64_t max_bytes) {
  const std::string text = read_file(path, max_bytes);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    fail("{}: the file is in UTF-16\n  save it as UTF-8", path.string());
  }
  return clean_text(text);
}

PendingFile::PendingFile(fs::path path) : path_(std::move(path)) {
  if (!path_.has_filename()) fail("\"{}\" is not a file name", path_.string());
  require_file_or_nothing(path_);
  std::random_device random;
  hidden_path_ = path_.parent_path() / fmt::format(".wgk-{:08x}{:08x}.tmp", random(), random());
  stream_.open(hidden_path_, std::ios::binary);
  if (!stream_) fail_with_errno(path_, "write");
}

PendingFile::~PendingFile() {
  stream_.close();
  std::error_code gone_if_committed;
  fs::remove(hidden_path_, gone_if_committed);
}

void PendingFile::write(std::span<const std::byte> bytes) {
  stream_.write(reinterpret_cast<const char*>(bytes.data()),
                static_cast<std::streamsize>(bytes.size()));
  // A full disk shows here, before any file of a set is committed.
  if (!stream_.flush()) fail_with_errno(path_, "write");
}

void PendingFile::commit() {
  stream_.close();
  if (!stream_) fail_with_errno(path_, "write");
  std::error_code error;
  fs::rename(hidden_path_, path_, error);
  if (error) fail("{}: cannot write the file: {}", path_.string(), error.message());
}

void require_writable(const fs::path& path) {
  const PendingFile trial(path);
}

void write_file_atomically(const fs::path& path, std::string_view contents) {
  PendingFile file(path);
  file.write(contents);
  file.commit();
}

}  // namespace wgk

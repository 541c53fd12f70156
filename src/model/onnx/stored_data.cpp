#include "model/onnx/stored_data.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/files.h"
#include "core/parallel.h"
#include "core/shape.h"

namespace wgk::model {
namespace {

namespace fs = std::filesystem;

/// Small enough that several threads share a large tensor.
constexpr std::size_t piece_bytes = 4 << 20;
/// Tensors may share bytes, but a small model must not fill the memory with copies of one file.
constexpr std::uint64_t max_uses_of_a_file = 4;

fs::path real_path(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::canonical(path, error);
  if (error) fail("{}: cannot read the file: {}", path.string(), error.message());
  return real;
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

/// Judged alike on every system, so that a model means the same on each.
fs::path checked_location(std::string location) {
  const std::string spelled = fmt::format("{:?}", location);
  if (location.empty() || location.find('\0') != std::string::npos) {
    fail("the location of its external data is {}, expected a file's name", spelled);
  }
  std::ranges::replace(location, '\\', '/');
  const fs::path path(location);
  const bool has_drive = location.size() > 1 && location[1] == ':';
  if (path.has_root_path() || has_drive || std::ranges::find(path, "..") != path.end()) {
    fail("its external data is at {}\n  that must be a path inside the model's folder, without ..",
         spelled);
  }
  return path.lexically_normal();
}

}  // namespace

FindData data_beside(const fs::path& model) {
  return [model](const fs::path& location) {
    fs::path data = real_path(model.parent_path() / location);
    if (!is_inside(data, real_path(fs::absolute(model).parent_path())) &&
        data.parent_path() != real_path(model).parent_path()) {
      fail("its external data {} is a link that leaves the model's folder", location.string());
    }
    return data;
  };
}

void require_size(DType dtype, const Shape& shape, std::uint64_t size_bytes) {
  if (size_bytes == host_bytes(dtype, shape)) return;
  fail("a {} tensor of shape {} takes {} bytes, but the file holds {}", dtype, format_shape(shape),
       host_bytes(dtype, shape), size_bytes);
}

StoredData::StoredData(fs::path model, FindData find_data)
    : model_(std::move(model)), find_data_(std::move(find_data)) {}

StoredData::File& StoredData::file_at(const std::optional<std::string>& location) {
  const fs::path key = location ? checked_location(*location) : fs::path();
  if (!find_data_) fail("it has external data, but the model has no folder");
  if (const auto known = files_.find(key); known != files_.end()) return known->second;

  const fs::path path = location ? find_data_(key) : model_;
  const std::streamoff size = open_for_reading(path).seekg(0, std::ios::end).tellg();
  if (size < 0) fail("{}: cannot read the file", path.string());
  return files_[key] = {path, static_cast<std::uint64_t>(size)};
}

HostTensor StoredData::reserve(const StoredRange& range, DType dtype, const Shape& shape) {
  const std::uint64_t length = range.length.value_or(host_bytes(dtype, shape));
  require_size(dtype, shape, length);
  File& file = file_at(range.location);
  const std::string name = range.location.value_or("the model");
  if (range.offset > file.size_bytes || length > file.size_bytes - range.offset) {
    fail("it takes {} bytes from byte {} of {}, which has {}\n  that file may be cut short", length,
         range.offset, name, file.size_bytes);
  }
  const auto key = std::tuple(&file, range.offset, dtype, shape);
  if (const auto same = reserved_.find(key); same != reserved_.end()) return same->second;
  file.reserved_bytes += length;
  if (file.reserved_bytes / max_uses_of_a_file > file.size_bytes) {
    fail("the tensors in {} overlap: together they take over {} times its size", name,
         max_uses_of_a_file);
  }

  HostTensor tensor(dtype, shape);
  for (std::size_t start = 0; start < length; start += piece_bytes) {
    const auto bytes =
        tensor.bytes().subspan(start, std::min<std::size_t>(piece_bytes, length - start));
    unread_.push_back({&file, range.offset + start, tensor, bytes});
  }
  return reserved_.emplace(key, tensor).first->second;
}

void StoredData::fill() {
  parallel_for(unread_.size(), [&](std::size_t index) {
    const Piece& piece = unread_[index];
    std::ifstream stream = open_for_reading(piece.file->path);
    stream.seekg(static_cast<std::streamoff>(piece.offset));
    stream.read(reinterpret_cast<char*>(piece.bytes.data()), std::ssize(piece.bytes));
    if (!stream) fail("{}: cannot read from byte {}", piece.file->path.string(), piece.offset);
    if (piece.tensor.dtype() == DType::boolean) {
      for (std::byte& byte : piece.bytes) byte = std::min(byte, std::byte{1});
    }
  });
  unread_.clear();
}

}  // namespace wgk::model

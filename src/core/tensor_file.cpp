#include "core/tensor_file.h"

#include <algorithm>
#include <bit>
#include <list>
#include <map>
#include <optional>
#include <set>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/files.h"
#include "core/shape.h"
#include "core/tensor_formats.h"

namespace wgk {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little, "as WebGPU and safetensors are");

struct Source {
  fs::path path;
  std::optional<std::string> exact_name;
};

bool is_file(const fs::path& path) {
  std::error_code not_a_file;
  return fs::is_regular_file(path, not_a_file);
}

/// Both halves of FILE:NAME may hold colons, so the file system decides where it divides.
Source find_source(const fs::path& path) {
  if (is_file(path)) return {path};
  const std::string text = path.string();
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ':' && is_file(text.substr(0, i)))
      return {text.substr(0, i), text.substr(i + 1)};
  }
  return {path};
}

StoredTensor read_header(std::istream& file, const Source& source, std::string_view name) {
  std::string start(32, '\0');
  file.read(start.data(), static_cast<std::streamsize>(start.size()));
  if (file.gcount() == 0) fail("the file is empty");
  file.clear();
  file.seekg(0);

  if (start.starts_with(npy_magic)) {
    if (source.exact_name) fail("a .npy file has no names; leave out \":{}\"", *source.exact_name);
    return read_npy_header(file);
  }
  if (start.starts_with("PK\3\4")) {
    fail(
        "this is a zip archive, such as a .npz or .pt file\n"
        "  save one array of it: np.save(\"x.npy\", np.load(\"file.npz\")[\"name\"])");
  }
  if (start[7] == '\0' && start[8] == '{') {
    return read_safetensors_header(file, source.exact_name.value_or(std::string(name)),
                                   source.exact_name.has_value());
  }
  if (start.starts_with('\x80')) {
    fail("this is a Python pickle, which is never loaded\n  save the array with np.save");
  }
  if (start.starts_with("version https://git-lfs")) {
    fail("this is a Git LFS pointer\n  fetch the real file with `git lfs pull`");
  }
  fail("this is neither a .npy nor a safetensors file");
}

/// Also checks the file's size, so that a header cannot ask for more memory than the file fills.
StoredTensor locate(std::istream& file, const Source& source, std::string_view name) {
  return at_place(source.path.string(), [&] {
    StoredTensor stored = read_header(file, source, name);
    const auto file_bytes = static_cast<std::uint64_t>(file.seekg(0, std::ios::end).tellg());
    if (file_bytes != stored.file_bytes) {
      fail("the file is {}: it has {} bytes, but its header describes {}",
           file_bytes < stored.file_bytes ? "truncated" : "too long", file_bytes,
           stored.file_bytes);
    }
    return stored;
  });
}

void swap_byte_order(HostTensor& tensor) {
  const std::size_t size = host_element_bytes(tensor.dtype());
  const std::span<std::byte> bytes = tensor.bytes();
  for (std::size_t i = 0; i < bytes.size(); i += size) std::ranges::reverse(bytes.subspan(i, size));
}

HostTensor to_row_major(const HostTensor& column_major) {
  const Shape& shape = column_major.shape();
  const std::size_t size = host_element_bytes(column_major.dtype());
  std::vector<std::int64_t> stride_bytes{static_cast<std::int64_t>(size)};
  for (const std::int64_t length : shape) stride_bytes.push_back(stride_bytes.back() * length);

  HostTensor result(column_major.dtype(), shape);
  const std::byte* const source = column_major.bytes().data();
  std::byte* destination = result.bytes().data();
  std::vector<std::int64_t> index(shape.size());
  std::int64_t offset = 0;
  for (std::size_t i = 0; i < result.element_count(); ++i) {
    destination = std::copy_n(source + offset, size, destination);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      offset += stride_bytes[axis];
      if (++index[axis] < shape[axis]) break;
      offset -= stride_bytes[axis + 1];
      index[axis] = 0;
    }
  }
  return result;
}

bool is_safetensors(const fs::path& path) {
  return path.extension() == ".safetensors";
}

/// The same for every spelling of a path.
fs::path identity(const fs::path& path) {
  std::error_code error;
  fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : resolved;
}

/// Writing goes through a symbolic link, as it does in NumPy.
fs::path write_target(const fs::path& path) {
  std::error_code not_a_link;
  return fs::is_symlink(path, not_a_link) ? identity(path) : path;
}

}  // namespace

TensorType read_tensor_type(const fs::path& path, std::string_view name) {
  const Source source = find_source(path);
  std::ifstream file = open_for_reading(source.path);
  return locate(file, source, name).type;
}

HostTensor read_tensor_file(const fs::path& path, std::string_view name) {
  const Source source = find_source(path);
  std::ifstream file = open_for_reading(source.path);
  const StoredTensor stored = locate(file, source, name);

  return at_place(source.path.string(), [&] {
    HostTensor tensor(stored.type.dtype, stored.type.shape);
    file.seekg(static_cast<std::streamoff>(stored.offset_bytes));
    file.read(reinterpret_cast<char*>(tensor.bytes().data()),
              static_cast<std::streamsize>(tensor.bytes().size()));
    if (!file) fail("cannot read the tensor's elements");

    if (stored.big_endian) swap_byte_order(tensor);
    if (tensor.dtype() == DType::boolean) {
      for (std::byte& flag : tensor.bytes()) flag = std::min(flag, std::byte{1});
    }
    return stored.column_major ? to_row_major(tensor) : tensor;
  });
}

void require_writable_tensor_files(const std::vector<fs::path>& paths) {
  std::set<fs::path> seen;
  for (const fs::path& path : paths) {
    require_writable(write_target(path));
    if (path.has_extension() && path.extension() != ".npy" && !is_safetensors(path)) {
      fail("{}: wgk cannot write a {} file\n  name a .npy or a .safetensors file", path.string(),
           path.extension().string());
    }
    if (!seen.insert(identity(path)).second && !is_safetensors(path)) {
      fail("{}: a .npy file holds only one tensor\n  name another file, or a .safetensors file",
           path.string());
    }
  }
}

void write_tensor_files(const std::vector<TensorToWrite>& tensors) {
  std::vector<fs::path> paths;
  std::map<fs::path, std::vector<TensorToWrite>> groups;
  for (const TensorToWrite& tensor : tensors) {
    paths.push_back(tensor.path);
    groups[identity(tensor.path)].push_back(tensor);
  }
  require_writable_tensor_files(paths);

  std::list<PendingFile> files;
  for (auto& [key, group] : groups) {
    // Widest elements first, so that each tensor is aligned for a reader that maps the file.
    std::ranges::stable_sort(group, std::greater(), [](const TensorToWrite& item) {
      return host_element_bytes(item.tensor.dtype());
    });
    const TensorToWrite& first = group.front();
    PendingFile& file = files.emplace_back(write_target(first.path));
    file.write(is_safetensors(first.path) ? safetensors_header(group) : npy_header(first.tensor));
    for (const TensorToWrite& item : group) file.write(item.tensor.bytes());
  }
  for (PendingFile& file : files) file.commit();
}

}  // namespace wgk

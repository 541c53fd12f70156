#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "wgk/host_tensor.h"

namespace wgk {

/// Reads a .npy or safetensors file, told apart by content.
/// `name` picks a tensor from a safetensors file that holds several. So does a path of the form
/// `file.safetensors:NAME`, which insists on that tensor.
[[nodiscard]] HostTensor read_tensor_file(const std::filesystem::path& path, std::string_view name);

struct TensorType {
  DType dtype = DType::float32;
  Shape shape;
};

/// What read_tensor_file would give, found without reading the elements.
[[nodiscard]] TensorType read_tensor_type(const std::filesystem::path& path, std::string_view name);

struct TensorToWrite {
  std::filesystem::path path;
  std::string name;
  HostTensor tensor;
};

/// Writes all of the files or none: safetensors for that extension, .npy for any other.
/// Tensors with the same safetensors path share the file.
void write_tensor_files(const std::vector<TensorToWrite>& tensors);

/// Throws the Error that write_tensor_files would for tensors with these paths, if any.
void require_writable_tensor_files(const std::vector<std::filesystem::path>& paths);

}  // namespace wgk

#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "wgk/host_tensor.h"

namespace wgk {

/// Reads a .npy or safetensors file, told apart by content.
/// `name` picks a tensor from a safetensors file that holds several.
[[nodiscard]] HostTensor read_tensor_file(const std::filesystem::path& path, std::string_view name);

struct TensorToWrite {
  std::filesystem::path path;
  std::string name;
  HostTensor tensor;
};

/// Writes all of the files or none: safetensors for that extension, .npy for any other.
/// Tensors with the same safetensors path share the file.
void write_tensor_files(const std::vector<TensorToWrite>& tensors);

}  // namespace wgk

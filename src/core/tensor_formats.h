#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor_file.h"

// The headers of the two tensor formats. tensor_file.cpp moves the elements.
namespace wgk {

/// Where and how a tensor lies in a file.
struct StoredTensor {
  TensorType type;
  std::uint64_t offset_bytes = 0;
  std::uint64_t file_bytes = 0;  ///< The size of the whole file, according to its header.
  bool big_endian = false;
  bool column_major = false;

  [[nodiscard]] std::uint64_t size_bytes() const;
};

/// Reads a little-endian length of `length_bytes`, then that much text.
[[nodiscard]] std::string read_header_text(std::istream& file, std::size_t length_bytes,
                                           std::uint64_t max_bytes);
/// The reverse.
[[nodiscard]] std::string with_length(std::string_view text, std::size_t length_bytes);

inline constexpr std::string_view npy_magic = "\x93NUMPY";

[[nodiscard]] StoredTensor read_npy_header(std::istream& file);
[[nodiscard]] std::string npy_header(const HostTensor& tensor);

/// Unless `exact`, a file's only tensor is taken whatever its name.
[[nodiscard]] StoredTensor read_safetensors_header(std::istream& file, std::string_view name,
                                                   bool exact);
/// For the tensors' elements in this order.
[[nodiscard]] std::string safetensors_header(const std::vector<TensorToWrite>& tensors);

/// Says that the GPU cannot hold `dtype`, and how to convert it if `conversion` is not empty.
[[noreturn]] void refuse_dtype(std::string_view dtype, std::string_view conversion);

}  // namespace wgk

#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include <fmt/format.h>

#include "wgk/host_tensor.h"

namespace wgk {

[[nodiscard]] std::span<const DType> all_dtypes();

[[nodiscard]] std::optional<DType> find_dtype(std::string_view name);
[[nodiscard]] std::optional<DType> find_dtype_by_onnx_code(int code);

/// Throws Error, listing the names, if `name` is not one.
[[nodiscard]] DType parse_dtype(std::string_view name);

[[nodiscard]] int onnx_code(DType dtype);
[[nodiscard]] bool is_floating(DType dtype);
[[nodiscard]] std::size_t host_element_bytes(DType dtype);

/// WGSL has no 8 or 16-bit integers, so on the GPU those take 4 bytes.
[[nodiscard]] std::size_t gpu_element_bytes(DType dtype);
[[nodiscard]] std::string_view wgsl_type(DType dtype);

}  // namespace wgk

template <>
struct fmt::formatter<wgk::DType> : formatter<std::string_view> {
  auto format(wgk::DType dtype, format_context& context) const {
    return formatter<std::string_view>::format(to_string(dtype), context);
  }
};

#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "model/graph.h"

namespace wgk::model {

/// Throws Error if the bytes are no ONNX model. What is valid but beyond wgk goes in `unread`.
[[nodiscard]] Graph parse_onnx(std::string_view bytes);

/// The same from a file, which errors name.
[[nodiscard]] Graph read_onnx_file(const std::filesystem::path& path);

/// "float64" for 11.
[[nodiscard]] std::string onnx_type_name(std::int64_t code);

}  // namespace wgk::model

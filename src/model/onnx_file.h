#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "model/graph.h"

namespace wgk::model {

/// Whether a package runs this operator, and so takes the place of a function of that id.
using HasPackage = std::function<bool(std::string_view operator_id)>;

/// The file that holds external data. `location` is relative, and has no "..".
using FindData = std::function<std::filesystem::path(const std::filesystem::path& location)>;

/// Inlines functions, and puts nodes in an order in which they can run. Throws Error if the bytes
/// are no ONNX model. What is valid but beyond wgk goes in `unread`.
/// By default the packages are the built-in ones.
[[nodiscard]] Graph parse_onnx(std::string_view bytes, const HasPackage& has_package = {});

/// The same from a file, which errors name. By default its external data is in its folder.
[[nodiscard]] Graph read_onnx_file(const std::filesystem::path& path,
                                   const HasPackage& has_package = {},
                                   const FindData& find_data = {});

/// "float64" for 11.
[[nodiscard]] std::string onnx_type_name(std::int64_t code);

}  // namespace wgk::model

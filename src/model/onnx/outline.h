#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <string_view>

namespace wgk::model {

/// Takes the place of "location" in the external data of a tensor that `read_outline` left behind.
inline constexpr std::string_view in_model_key = "wgk:in the model";

/// An ONNX file without the elements of its large tensors. Each of those points back into the file
/// as if to external data. So protobuf neither copies a weight nor limits the file's size.
/// Throws Error if the file's framing is broken.
[[nodiscard]] std::string read_outline(std::istream& file, std::uint64_t size_bytes);

}  // namespace wgk::model

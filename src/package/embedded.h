#pragma once

#include <span>
#include <string_view>

namespace wgk::package {

/// A part of a file under kernels/.
struct EmbeddedChunk {
  std::string_view path;  ///< "ai.onnx.Pad/manifest.json"
  std::string_view text;
};

/// Sorted by path, with a file's chunks in order. The build generates the definition.
[[nodiscard]] std::span<const EmbeddedChunk> embedded_chunks();

}  // namespace wgk::package

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace wgk::wgsl {

/// What one workgroup of a shader asks of the device. A figure is missing if it rests on more than
/// integer arithmetic over literals and constants.
struct WorkgroupNeeds {
  std::optional<std::array<std::uint64_t, 3>> size;
  /// As WebGPU counts it: each variable that the shader uses, rounded up to 16 bytes.
  std::optional<std::uint64_t> memory_bytes;
};

[[nodiscard]] WorkgroupNeeds workgroup_needs(std::string_view source);

}  // namespace wgk::wgsl

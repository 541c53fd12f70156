#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "wgk/host_tensor.h"

namespace wgk {

/// Limits that keep every size, in elements or bytes, exact in a double and in 64 bits.
inline constexpr std::size_t max_rank = 32;
inline constexpr std::int64_t max_element_count = std::int64_t{1} << 40;

/// Throws Error for a negative size, or past the limits above. The limit applies to the product of
/// the sizes other than 0, so that no partial product of an empty shape overflows either.
[[nodiscard]] std::int64_t element_count(const Shape& shape);

/// The size of a dense tensor in host memory. Throws Error as `element_count` does.
[[nodiscard]] std::uint64_t host_bytes(DType dtype, const Shape& shape);

/// "[8, 1000]"
[[nodiscard]] std::string format_shape(const Shape& shape);

/// "512 B", "128 MiB", "1.5 GiB"
[[nodiscard]] std::string format_bytes(std::uint64_t bytes);

template <typename Integer>
[[nodiscard]] constexpr Integer ceil_div(Integer value, Integer divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename Integer>
[[nodiscard]] constexpr Integer round_up(Integer value, Integer multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace wgk

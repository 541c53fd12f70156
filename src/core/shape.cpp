#include "core/shape.h"

#include <array>
#include <string_view>

#include <fmt/ranges.h>

#include "core/dtype.h"
#include "core/fail.h"

namespace wgk {

std::int64_t element_count(const Shape& shape) {
  if (shape.size() > max_rank) {
    fail("a shape has {} axes; the limit is {}", shape.size(), max_rank);
  }
  std::int64_t product = 1;
  bool empty = false;
  for (const std::int64_t size : shape) {
    if (size < 0) fail("shape {} has a negative size", format_shape(shape));
    if (size == 0) {
      empty = true;
    } else if (size > max_element_count / product) {
      fail("shape {} is too large; the limit is {} elements", format_shape(shape),
           max_element_count);
    } else {
      product *= size;
    }
  }
  return empty ? 0 : product;
}

std::uint64_t host_bytes(DType dtype, const Shape& shape) {
  return static_cast<std::uint64_t>(element_count(shape)) * host_element_bytes(dtype);
}

std::string format_shape(const Shape& shape) {
  return fmt::format("[{}]", fmt::join(shape, ", "));
}

std::string format_bytes(std::uint64_t bytes) {
  constexpr std::array<std::string_view, 5> units{"B", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  return fmt::format("{:.4g} {}", amount, units.at(unit));
}

}  // namespace wgk

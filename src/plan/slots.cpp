#include "plan/slots.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/dtype.h"
#include "core/shape.h"

namespace wgk::plan {

std::uint64_t element_bytes(const Storage& storage) {
  return storage.packed ? 1 : gpu_element_bytes(storage.dtype);
}

void set_shape(Slot& slot, Shape shape) {
  const std::uint64_t bytes = element_count(shape) * element_bytes(slot.storage);
  slot.shape = std::move(shape);
  slot.size_bytes = std::max<std::uint64_t>(4, round_up<std::uint64_t>(bytes, 4));
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  }
  return strides;
}

std::string describe_size(std::uint64_t bytes) {
  return fmt::format("{} ({} bytes)", format_bytes(bytes), bytes);
}

}  // namespace wgk::plan

#include "plan/slots.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/dtype.h"
#include "core/shape.h"

namespace wgk::plan {

std::uint64_t element_bytes(const Storage& storage) {
  return storage.packed ? 1 : gpu_element_bytes(storage.dtype);
}

void set_shape(Slot& slot, Shape shape) {
  // WebGPU binds no array of less than one element.
  const std::uint64_t count = std::max<std::int64_t>(element_count(shape), 1);
  slot.shape = std::move(shape);
  slot.size_bytes = round_up<std::uint64_t>(count * element_bytes(slot.storage), 4);
}

Slot plain_slot(DType dtype, Shape shape) {
  Slot slot{.dtype = dtype, .storage = {.dtype = dtype}};
  set_shape(slot, std::move(shape));
  return slot;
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

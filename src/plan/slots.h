#pragma once

#include <cstdint>
#include <string>

#include "plan/plan.h"

namespace wgk::plan {

[[nodiscard]] std::uint64_t element_bytes(const Storage& storage);

/// Sets the shape, and the size that follows from it. Throws Error for an absurd shape.
void set_shape(Slot& slot, Shape shape);

/// How a tensor lies on the GPU unless a port asks for something else.
[[nodiscard]] Slot plain_slot(DType dtype, Shape shape);

/// In elements, row-major.
[[nodiscard]] Shape strides_of(const Shape& shape);

/// "128 MiB (134217732 bytes)": exact, since sizes near a limit round alike.
[[nodiscard]] std::string describe_size(std::uint64_t bytes);

}  // namespace wgk::plan

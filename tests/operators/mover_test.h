#pragma once

#include <algorithm>
#include <vector>

#include "operators/operator_test.h"
#include "operators/strict_test.h"

// For the tests of operators that move elements.
namespace wgk::testing::mover {

inline HostTensor integers(const std::vector<std::int64_t>& values) {
  return {Shape{std::ssize(values)}, values};
}

inline HostTensor floats(const std::vector<double>& values, DType dtype = DType::float32) {
  return tensor({std::ssize(values)}, values, dtype);
}

/// Mostly the float types, and each size of element.
inline DType any_dtype(Draws& draws) {
  return draws.one_of<DType>({DType::float32, float_types().back(), DType::float32,
                              float_types().back(), DType::int64, DType::int8, DType::boolean});
}

/// Integers have their whole range, so that a lost high word shows.
inline HostTensor any_values(Draws& draws, DType dtype, const Shape& shape) {
  if (dtype == DType::float32 || dtype == DType::float16) return draws.values(dtype, shape);
  return cases::generate(cases::any_integer(dtype, draws.between(0, 1000)), dtype, shape);
}

/// Of at most `room` elements, with the long axes anywhere.
inline Shape any_shape(Draws& draws, std::int64_t rank, std::int64_t room) {
  Shape shape;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    const std::int64_t size = draws.size(std::clamp<std::int64_t>(room, 1, rank > 4 ? 5 : 150));
    shape.insert(shape.begin() + draws.between(0, axis), size);
    room /= size;
  }
  return shape;
}

/// Sometimes gives each thread several stores, as a large call does.
inline void expect_reference_here(Draws& draws, OperatorCall call) {
  if (draws.between(0, 2) == 0) call.tunables.emplace("BUSY_THREADS", 1);
  expect_output(call, reference_output(call), device().profile());
}

inline void expect_reference_with_small_bindings(const OperatorCall& call) {
  plan::DeviceProfile profile = device().profile();
  profile.limits.max_storage_buffer_binding_size = 16384;
  profile.limits.min_storage_buffer_offset_alignment = 256;
  expect_output(call, reference_output(call), profile);
}

}  // namespace wgk::testing::mover

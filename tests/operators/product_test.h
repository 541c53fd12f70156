#pragma once

#include <vector>

#include "core/shape.h"
#include "operators/operator_test.h"

namespace wgk::testing {

/// Quarters from -2 to 2. In float32, a sum of up to 2^18 of their products is exact in any order,
/// so it needs no tolerance of its own.
inline HostTensor exact_factors(Draws& draws, DType dtype, const Shape& shape) {
  std::vector<double> values(element_count(shape) + 1);
  for (double& value : values) value = static_cast<double>(draws.between(-8, 8)) / 4;
  return tensor(shape, values, dtype);
}

/// Compiles half as many shaders as expect_reference_output.
inline void expect_on_this_device(const OperatorCall& call) {
  expect_output(call, reference_output(call), device().profile());
}

}  // namespace wgk::testing

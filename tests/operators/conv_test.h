#pragma once

#include <cmath>

#include "core/shape.h"
#include "operators/operator_test.h"
#include "reference/conv_geometry.h"
#include "reference/conversion.h"

// Random convolutions, for the tests of that family.
namespace wgk::testing {

/// Scaled so that a sum of `terms` products is near 1, which the usual tolerance assumes.
inline HostTensor random_weights(Draws& draws, DType dtype, const Shape& shape,
                                 std::int64_t terms) {
  std::vector<double> values = reference::real_elements(draws.values(dtype, shape));
  for (double& value : values) value /= std::sqrt(2.0 * static_cast<double>(terms));
  return reference::from_reals(dtype, shape, values);
}

inline OperatorCall random_conv(Draws& draws, const Shape& x, const Shape& w, Attributes attrs = {},
                                DType dtype = DType::float32) {
  const std::int64_t terms = element_count({w.begin() + 1, w.end()});
  return {"Conv",
          {{"x", draws.values(dtype, x)}, {"w", random_weights(draws, dtype, w, terms)}},
          std::move(attrs)};
}

/// An image, a kernel that fits it, and the attributes strides, dilations and pads.
struct RandomWindows {
  Shape image;
  Shape kernel;
  Attributes attrs;

  explicit RandomWindows(Draws& draws) {
    const auto count = draws.one_of<std::int64_t>({1, 2, 2, 2, 3});
    Shape strides;
    Shape dilations;
    Shape pads(2 * count);
    for (std::int64_t axis = 0; axis < count; ++axis) {
      kernel.push_back(draws.between(1, 5 - count));
      strides.push_back(draws.one_of<std::int64_t>({1, 1, 2, 3}));
      dilations.push_back(draws.one_of<std::int64_t>({1, 1, 1, 2}));
      pads[axis] = draws.between(0, kernel.back());
      pads[count + axis] = draws.between(0, kernel.back() - 1);
      image.push_back(std::max<std::int64_t>(2 * kernel.back(), draws.size(80 / (count * count))));
    }
    attrs = {{"strides", strides}, {"dilations", dilations}, {"pads", pads}};
  }

  void sometimes_pad_automatically(Draws& draws) {
    if (draws.between(0, 2) > 0) return;
    attrs.erase("pads");
    attrs.emplace("auto_pad", draws.one_of<std::string>({"SAME_UPPER", "SAME_LOWER", "VALID"}));
  }
};

/// A software adapter is slow to compile, so it gets the least tile, and no second profile.
inline void expect_reference_output_here(OperatorCall call) {
  const bool has_tiles = call.op != "Col2Im";
  if (has_tiles && device().profile().is_fallback_adapter)
    call.tunables.emplace("TILE", "8x16x4/4x4x4");
  expect_output(call, reference_output(call), device().profile());
}

}  // namespace wgk::testing

#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/elements.h"
#include "core/shape.h"
#include "operators/operator_test.h"

namespace wgk::testing {

/// Whole numbers from `low` to `high`, times `unit`.
inline HostTensor drawn_multiples(Draws& draws, DType dtype, const Shape& shape, std::int64_t low,
                                  std::int64_t high, double unit = 1) {
  std::vector<double> values(element_count(shape));
  for (double& value : values) value = static_cast<double>(draws.between(low, high)) * unit;
  HostTensor drawn(dtype, shape);
  write_elements(drawn, 0, values);
  return drawn;
}

enum class ZeroPoints { none, packed, floating };

struct BlockProduct {
  std::int64_t rows;
  std::int64_t depth;
  std::int64_t columns;
  std::int64_t bits = 4;
  std::int64_t block_size = 32;
  DType dtype = DType::float32;
  ZeroPoints zero_points = ZeroPoints::none;
  bool bias = false;
  bool regrouped = false;
};

/// The results are about 1. Every 32 activations are multiples of the 127th part of their largest,
/// so that accuracy_level 4 loses nothing.
inline OperatorCall drawn_block_product(Draws& draws, const BlockProduct& product) {
  const auto [rows, depth, columns, bits, block_size, dtype, zero_points, bias, regrouped] =
      product;
  const std::int64_t blocks = ceil_div(depth, block_size);
  const std::int64_t codes = std::int64_t{1} << bits;
  HostTensor a = drawn_multiples(draws, dtype, {rows, depth}, -127, 127, 0x1p-7);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t first = 0; first < depth; first += 32) {
      const std::int64_t k = draws.between(first, std::min(first + 32, depth) - 1);
      write_elements(a, row * depth + k, std::vector{k % 2 ? -127.0 / 128 : 127.0 / 128});
    }
  }
  const double unit = 1 / (static_cast<double>(codes) * 50 * std::sqrt(depth + 1));
  OperatorCall call{
      "com.microsoft.MatMulNBits",
      {{"aT", a},
       {"bT",
        drawn_multiples(draws, DType::uint8, {columns, blocks, block_size * bits / 8}, 0, 255)},
       {"scalesT", drawn_multiples(draws, dtype, {columns, blocks}, -100, 100, unit)}},
      {{"K", depth},
       {"N", columns},
       {"bits", bits},
       {"block_size", block_size},
       {"accuracy_level", 4}}};
  if (zero_points == ZeroPoints::packed) {
    call.inputs.emplace(
        "zeroPointsT",
        drawn_multiples(draws, DType::uint8, {columns * ceil_div<std::int64_t>(blocks * bits, 8)},
                        0, 255));
  } else if (zero_points == ZeroPoints::floating) {
    call.inputs.emplace("zeroPointsT",
                        drawn_multiples(draws, dtype, {columns, blocks}, 0, 10 * codes, 0.1));
  }
  if (bias) call.inputs.emplace("biasT", draws.values(dtype, {columns}));
  if (regrouped)
    call.inputs.emplace("gIdxT", drawn_multiples(draws, DType::int32, {depth}, -1, blocks));
  return call;
}

}  // namespace wgk::testing

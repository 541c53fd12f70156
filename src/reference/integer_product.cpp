#include <algorithm>
#include <cmath>
#include <functional>

#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "reference/call.h"
#include "reference/conv_geometry.h"
#include "reference/conversion.h"
#include "reference/families.h"
#include "reference/matrix_product.h"
#include "reference/positions.h"

// A double holds every sum of products of bytes exactly.
namespace wgk::reference {
namespace {

/// A zero point or scale: one value, or one for each line, repeated for further matrices.
class PerLine {
 public:
  PerLine(const Call& call, const std::string& port) {
    if (const HostTensor* given = optional_input(call, port)) values_ = real_elements(*given);
  }

  [[nodiscard]] double of(std::int64_t line) const {
    return values_.empty() ? 0 : values_[line % std::ssize(values_)];
  }

 private:
  std::vector<double> values_;
};

/// The elements of `port` less their zero points. `line_of` gives the line of an element's index.
template <typename LineOf>
std::vector<double> centred_elements(const Call& call, const std::string& port, LineOf line_of) {
  const PerLine zeros(call, port + "_zero_point");
  std::vector<double> values = real_elements(input(call, port));
  for (std::int64_t index = 0; index < std::ssize(values); ++index)
    values[index] -= zeros.of(line_of(index));
  return values;
}

/// Sums, with the lines of the two operands that made each.
struct IntegerSums {
  Shape shape;
  std::vector<double> values;
  std::function<std::pair<std::int64_t, std::int64_t>(std::int64_t)> lines_of;

  [[nodiscard]] HostTensor as_int32() const {
    return from_low_bits(DType::int32, shape, {values.begin(), values.end()});
  }
};

/// For each place of the broadcast `batch`, the index of an operand's matrix.
Integers matrix_indices(const Shape& own, const Shape& batch) {
  Integers indices;
  for_each_position(batch, [&](const Integers& position, std::int64_t) {
    Integers place(position.end() - std::ssize(own), position.end());
    for (std::size_t axis = 0; axis < own.size(); ++axis) place[axis] *= own[axis] == 1 ? 0 : 1;
    indices.push_back(index_of_position(place, own).value());
  });
  return indices;
}

Shape broadcast_batches(Shape longer, Shape shorter) {
  if (longer.size() < shorter.size()) std::swap(longer, shorter);
  auto size = longer.end() - std::ssize(shorter);
  for (const std::int64_t other : shorter) {
    if (*size == 1) *size = other;
    if (other != 1 && other != *size) fail("the batches of a and b do not broadcast");
    ++size;
  }
  return longer;
}

IntegerSums byte_matmul_sums(const Call& call) {
  const Shape& a_shape = input(call, "a", 1).shape();
  const Shape& b_shape = input(call, "b", 1).shape();
  const bool has_rows = a_shape.size() > 1;
  const bool has_columns = b_shape.size() > 1;
  const std::int64_t rows = has_rows ? a_shape.end()[-2] : 1;
  const std::int64_t columns = has_columns ? b_shape.back() : 1;
  const std::int64_t depth = a_shape.back();
  if (b_shape.end()[has_columns ? -2 : -1] != depth)
    fail("cannot multiply {} by {}", format_shape(a_shape), format_shape(b_shape));
  const Shape a_batch(a_shape.begin(), a_shape.end() - (has_rows ? 2 : 1));
  const Shape b_batch(b_shape.begin(), b_shape.end() - (has_columns ? 2 : 1));
  Shape shape = broadcast_batches(a_batch, b_batch);
  const Integers a_matrices = matrix_indices(a_batch, shape);
  const Integers b_matrices = matrix_indices(b_batch, shape);
  if (has_rows) shape.push_back(rows);
  if (has_columns) shape.push_back(columns);

  const auto a = centred_elements(call, "a", [&](std::int64_t index) { return index / depth; });
  const auto b = centred_elements(call, "b", [&](std::int64_t index) {
    return index / (depth * columns) * columns + index % columns;
  });
  std::vector<double> sums(element_count(shape));
  std::vector<MatrixProduct> products;
  products.reserve(a_matrices.size());
  for (std::int64_t batch = 0; batch < std::ssize(a_matrices); ++batch) {
    products.push_back({{a.data() + a_matrices[batch] * rows * depth, depth, 1},
                        {b.data() + b_matrices[batch] * depth * columns, columns, 1},
                        sums.data() + batch * rows * columns});
  }
  add_products({rows, columns, depth}, products);
  return {shape, std::move(sums), [=](std::int64_t index) {
            const std::int64_t batch = index / (rows * columns);
            return std::pair(a_matrices[batch] * rows + index / columns % rows,
                             b_matrices[batch] * columns + index % columns);
          }};
}

IntegerSums byte_conv_sums(const Call& call) {
  const Shape& w_shape = input(call, "w", 3).shape();
  const ConvGeometry geometry = conv_geometry(call, input(call, "x", 3).shape(), w_shape);
  const std::int64_t depth = element_count({w_shape.begin() + 1, w_shape.end()});
  const std::int64_t plane = element_count(geometry.windows.grid);
  const auto x = centred_elements(call, "x", [](std::int64_t) { return 0; });
  const auto w = centred_elements(call, "w", [&](std::int64_t index) { return index / depth; });
  return {geometry.output_shape(), convolve(geometry, x, w),
          [=](std::int64_t index) { return std::pair(index / plane, std::int64_t{0}); }};
}

/// Each step is rounded to float32, as in other runtimes, since that decides the ties.
HostTensor requantized_sums(const Call& call, const IntegerSums& sums, const std::string& first,
                            const std::string& second) {
  const PerLine first_scales(call, first + "_scale");
  const PerLine second_scales(call, second + "_scale");
  const PerLine biases(call, "B");
  const auto y_scale = static_cast<float>(PerLine(call, "y_scale").of(0));
  const double y_zero = PerLine(call, "y_zero_point").of(0);
  const DType dtype = input(call, "y_zero_point").dtype();
  const double lowest = dtype == DType::int8 ? -128 : 0;

  std::vector<double> y(sums.values.size());
  for (std::int64_t index = 0; index < std::ssize(y); ++index) {
    const auto [row, column] = sums.lines_of(index);
    const auto sum = static_cast<std::int64_t>(sums.values[index] + biases.of(row));
    const float factor =
        static_cast<float>(first_scales.of(row) * second_scales.of(column)) / y_scale;
    const float ratio = static_cast<float>(static_cast<std::int32_t>(sum)) * factor;
    y[index] =
        std::clamp((std::isnan(ratio) ? 0 : std::nearbyint(ratio)) + y_zero, lowest, lowest + 255);
  }
  return from_reals(dtype, sums.shape, y);
}

Tensors matmul_integer(const Call& call) {
  return {{"y", byte_matmul_sums(call).as_int32()}};
}

Tensors conv_integer(const Call& call) {
  return {{"y", byte_conv_sums(call).as_int32()}};
}

Tensors qlinear_matmul(const Call& call) {
  return {{"y", requantized_sums(call, byte_matmul_sums(call), "a", "b")}};
}

Tensors qlinear_conv(const Call& call) {
  return {{"y", requantized_sums(call, byte_conv_sums(call), "w", "x")}};
}

}  // namespace

Family integer_product_family() {
  return {{"ai.onnx.MatMulInteger", matmul_integer},
          {"ai.onnx.ConvInteger", conv_integer},
          {"ai.onnx.QLinearMatMul", qlinear_matmul},
          {"ai.onnx.QLinearConv", qlinear_conv}};
}

}  // namespace wgk::reference

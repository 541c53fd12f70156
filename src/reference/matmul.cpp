#include <algorithm>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "reference/activation.h"
#include "reference/call.h"
#include "reference/conversion.h"
#include "reference/families.h"
#include "reference/matrix_product.h"
#include "reference/positions.h"

namespace wgk::reference {
namespace {

/// A tensor's elements seen as a stack of matrices, whose axes are the last two.
struct MatrixStack {
  Shape shape;
  Integers strides;

  explicit MatrixStack(Shape dense) : shape(std::move(dense)), strides(shape.size(), 1) {
    for (std::size_t axis = shape.size(); axis-- > 1;)
      strides[axis - 1] = strides[axis] * shape[axis];
  }

  void transpose() {
    for (Integers* list : {&shape, &strides}) std::iter_swap(list->end() - 2, list->end() - 1);
  }

  void move_first_axis_to_rows() {
    for (Integers* list : {&shape, &strides})
      std::rotate(list->begin(), list->begin() + 1, list->end() - 1);
  }

  void broadcast_to_rank(std::size_t rank) {
    if (shape.size() > rank) fail("shape {} has too many axes", format_shape(shape));
    strides.insert(strides.begin(), rank - shape.size(), 0);
    shape.insert(shape.begin(), rank - shape.size(), 1);
  }

  [[nodiscard]] std::int64_t rows() const { return shape.end()[-2]; }
  [[nodiscard]] std::int64_t columns() const { return shape.back(); }

  /// `position` may leave out the last axes.
  [[nodiscard]] std::int64_t offset(const Integers& position) const {
    std::int64_t total = 0;
    for (std::size_t axis = 0; axis < position.size(); ++axis)
      total += shape[axis] == 1 ? 0 : position[axis] * strides[axis];
    return total;
  }
};

struct StackedProduct {
  MatrixStack a;
  MatrixStack b;
  Shape batch{};
  Shape shape{};  ///< Of the result.

  [[nodiscard]] ProductSize size() const { return {a.rows(), b.columns(), a.columns()}; }
};

bool is_flag_set(const Call& call, const std::string& name) {
  return integer_attribute(call, name).value_or(0) != 0;
}

MatrixStack stack_of_operand(const Call& call, const Shape& shape, const std::string& side) {
  if (shape.size() == 1) return MatrixStack(side == "A" ? Shape{1, shape[0]} : Shape{shape[0], 1});
  MatrixStack stack(shape);
  if (is_flag_set(call, "transBatch" + side)) stack.move_first_axis_to_rows();
  if (is_flag_set(call, "trans" + side)) stack.transpose();
  return stack;
}

StackedProduct pair_stacks(const Call& call, const Shape& a_shape, const Shape& b_shape) {
  StackedProduct product{stack_of_operand(call, a_shape, "A"),
                         stack_of_operand(call, b_shape, "B")};
  auto& [a, b, batch, shape] = product;
  const std::size_t rank = std::max(a.shape.size(), b.shape.size());
  a.broadcast_to_rank(rank);
  b.broadcast_to_rank(rank);
  bool fits = a.columns() == b.rows();
  for (std::size_t axis = 0; axis + 2 < rank; ++axis) {
    batch.push_back(a.shape[axis] == 1 ? b.shape[axis] : a.shape[axis]);
    fits = fits && (b.shape[axis] == 1 || b.shape[axis] == batch.back());
  }
  if (!fits) fail("cannot multiply {} by {}", format_shape(a_shape), format_shape(b_shape));
  shape = batch;
  if (a_shape.size() > 1) shape.push_back(a.rows());
  if (b_shape.size() > 1) shape.push_back(b.columns());
  return product;
}

std::vector<double> real_product(const StackedProduct& product, const HostTensor& a,
                                 const HostTensor& b) {
  std::vector<double> sums(element_count(product.shape));
  const ProductSize size = product.size();
  if (sums.empty() || size.depth == 0) return sums;
  const std::vector<double> a_values = real_elements(a);
  const std::vector<double> b_values = real_elements(b);
  std::vector<MatrixProduct> products;
  for_each_position(product.batch, [&](const Integers& position, std::int64_t index) {
    const auto view = [&](const MatrixStack& stack, const std::vector<double>& values) {
      return MatrixView{&values[stack.offset(position)], stack.strides.end()[-2],
                        stack.strides.back()};
    };
    products.push_back({view(product.a, a_values), view(product.b, b_values),
                        &sums[index * size.rows * size.columns]});
  });
  add_products(size, products);
  return sums;
}

/// Sums wrap around.
HostTensor integer_product(const StackedProduct& product, const HostTensor& a,
                           const HostTensor& b) {
  const Integers a_values = to_integers(a);
  const Integers b_values = to_integers(b);
  const ProductSize size = product.size();
  Integers sums(element_count(product.shape));
  Shape places = product.batch;
  places.insert(places.end(), {size.rows, size.columns});
  for_each_position(places, [&](const Integers& position, std::int64_t index) {
    Integers in_a = position;
    Integers in_b = position;
    std::uint64_t sum = 0;
    for (std::int64_t k = 0; k < size.depth; ++k) {
      in_a.back() = in_b.end()[-2] = k;
      sum += static_cast<std::uint64_t>(a_values[product.a.offset(in_a)]) *
             static_cast<std::uint64_t>(b_values[product.b.offset(in_b)]);
    }
    sums[index] = static_cast<std::int64_t>(sum);
  });
  return from_low_bits(a.dtype(), product.shape, sums);
}

void add_broadcast_term(const HostTensor& term, double factor, const Shape& shape,
                        std::vector<double>& sums) {
  MatrixStack stack(term.shape());
  stack.broadcast_to_rank(std::max<std::size_t>(shape.size(), 1));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (stack.shape[axis] != 1 && stack.shape[axis] != shape[axis])
      fail("{} does not broadcast to {}", format_shape(term.shape()), format_shape(shape));
  }
  // As in BLAS, a factor of 0 also drops a NaN.
  if (factor == 0) return;
  const std::vector<double> values = real_elements(term);
  for_each_position(shape, [&](const Integers& position, std::int64_t index) {
    sums[index] += factor * values[stack.offset(position)];
  });
}

HostTensor finished_product(const Call& call, const HostTensor& a, const HostTensor& b) {
  const StackedProduct product = pair_stacks(call, a.shape(), b.shape());
  if (!is_floating(a.dtype())) return integer_product(product, a, b);
  const auto factor = [&](std::string_view name) -> double {
    return static_cast<float>(number_attribute(call, name).value_or(1));
  };
  std::vector<double> sums = real_product(product, a, b);
  const double alpha = factor("alpha");
  for (double& sum : sums) sum *= alpha;
  if (const HostTensor* bias = optional_input(call, "bias"))
    add_broadcast_term(*bias, factor("beta"), product.shape, sums);
  if (const HostTensor* residual = optional_input(call, "residual"))
    add_broadcast_term(*residual, 1, product.shape, sums);
  apply_fused_activation(call, sums);
  return from_reals(a.dtype(), product.shape, sums);
}

Tensors matmul(const Call& call) {
  return {{"y", finished_product(call, input(call, "a", 1), input(call, "b", 1))}};
}

Tensors gemm(const Call& call) {
  const HostTensor& a = floating_input(call, "a", 1);
  const HostTensor& b = floating_input(call, "b", 2);
  if (b.shape().size() != 2) fail("b has shape {}, but must be a matrix", format_shape(b.shape()));
  return {{"y", finished_product(call, a, b)}};
}

Tensors fused_matmul(const Call& call) {
  return {
      {"Y", finished_product(call, floating_input(call, "A", 1), floating_input(call, "B", 1))}};
}

}  // namespace

Family matmul_family() {
  return {
      {"ai.onnx.MatMul", matmul},
      {"ai.onnx.Gemm", gemm},
      {"com.microsoft.FusedMatMul", fused_matmul},
  };
}

}  // namespace wgk::reference

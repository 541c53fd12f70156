#include <algorithm>
#include <cmath>
#include <span>

#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "reference/call.h"
#include "reference/families.h"

namespace wgk::reference {
namespace {

/// Applies `change` to each line of `x` along `axis`.
HostTensor map_lines(const HostTensor& x, std::size_t axis, void (*change)(std::span<double>)) {
  HostTensor y(x.dtype(), x.shape());
  if (x.element_count() == 0) return y;

  const Shape inner_shape(x.shape().begin() + static_cast<std::ptrdiff_t>(axis) + 1,
                          x.shape().end());
  const auto stride = static_cast<std::size_t>(element_count(inner_shape));
  const auto length = static_cast<std::size_t>(x.shape()[axis]);
  std::vector<double> slab(length * stride);  // `stride` lines, interleaved.
  std::vector<double> line(length);
  for (std::size_t first = 0; first < x.element_count(); first += slab.size()) {
    read_elements(x, first, slab);
    for (std::size_t start = 0; start < stride; ++start) {
      for (std::size_t i = 0; i < length; ++i) line[i] = slab[start + i * stride];
      change(line);
      for (std::size_t i = 0; i < length; ++i) slab[start + i * stride] = line[i];
    }
    write_elements(y, first, slab);
  }
  return y;
}

void log_softmax_line(std::span<double> line) {
  const double* const top = &*std::ranges::max_element(line);
  const double largest = *top;
  // The largest term, 1, stays out of the sum, where it would absorb terms far below it.
  double rest = largest - *top;  // NaN unless the largest is finite.
  for (const double& value : line) {
    if (&value != top) rest += std::exp(value - largest);
  }
  const double log_sum = std::log1p(rest);
  for (double& value : line) value = (value - largest) - log_sum;
}

void softmax_line(std::span<double> line) {
  log_softmax_line(line);
  for (double& value : line) value = std::exp(value);
}

/// A NaN counts as the largest value, as in ArgMax.
void hardmax_line(std::span<double> line) {
  auto top = std::ranges::find_if(line, [](double value) { return std::isnan(value); });
  if (top == line.end()) top = std::ranges::max_element(line);
  std::ranges::fill(line, 0);
  *top = 1;
}

template <void (*Change)(std::span<double>)>
Tensors along_axis(const Call& call) {
  const HostTensor& x = floating_input(call, "x", 1);
  const std::int64_t axis = integer_attribute(call, "axis").value_or(-1);
  return {{"y", map_lines(x, resolve_axis(axis, x.shape().size()), Change)}};
}

Tensors bias_softmax(const Call& call) {
  const HostTensor& data = floating_input(call, "data", 1);
  const HostTensor& bias = floating_input(call, "bias");
  const std::size_t axis =
      resolve_axis(integer_attribute(call, "axis").value_or(1), data.shape().size());
  const auto inner_broadcast = integer_attribute(call, "is_inner_broadcast");
  if (!inner_broadcast) fail("attribute is_inner_broadcast is missing");
  HostTensor output(data.dtype(), data.shape());
  if (data.element_count() == 0) return {{"output", output}};

  const auto length = static_cast<std::size_t>(element_count(
      Shape(data.shape().begin() + static_cast<std::ptrdiff_t>(axis), data.shape().end())));
  const std::size_t rows = data.element_count() / length;
  const std::size_t bias_rows = bias.element_count() / length;
  if (bias_rows == 0 || bias.element_count() % length != 0 || rows % bias_rows != 0) {
    fail("bias has shape {}, which does not fit {} rows of {}", format_shape(bias.shape()), rows,
         length);
  }
  std::vector<double> line(length);
  std::vector<double> added(length);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t bias_row = *inner_broadcast != 0 ? row * bias_rows / rows : row % bias_rows;
    read_elements(data, row * length, line);
    read_elements(bias, bias_row * length, added);
    for (std::size_t i = 0; i < length; ++i) line[i] += added[i];
    softmax_line(line);
    write_elements(output, row * length, line);
  }
  return {{"output", output}};
}

}  // namespace

Family softmax_family() {
  return {{"ai.onnx.Hardmax", along_axis<hardmax_line>},
          {"ai.onnx.LogSoftmax", along_axis<log_softmax_line>},
          {"ai.onnx.Softmax", along_axis<softmax_line>},
          {"com.microsoft.BiasSoftmax", bias_softmax}};
}

}  // namespace wgk::reference

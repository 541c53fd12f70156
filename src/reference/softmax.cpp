#include <algorithm>
#include <cmath>
#include <span>

#include "core/elements.h"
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

Tensors log_softmax(const Call& call) {
  const HostTensor& x = floating_input(call, "x", 1);
  const std::int64_t axis = integer_attribute(call, "axis").value_or(-1);
  return {{"y", map_lines(x, resolve_axis(axis, x.shape().size()), log_softmax_line)}};
}

}  // namespace

Family softmax_family() {
  return {{"ai.onnx.LogSoftmax", log_softmax}};
}

}  // namespace wgk::reference

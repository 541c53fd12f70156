#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <span>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "reference/call.h"
#include "reference/families.h"

namespace wgk::reference {
namespace {

/// Reduces each plane of x, which is [N, C, ...], to one value.
Tensors pool_planes(const Call& call, double (*reduce)(std::span<const double>)) {
  const HostTensor& x = floating_input(call, "x", 3);
  Shape shape = x.shape();
  std::fill(shape.begin() + 2, shape.end(), 1);
  HostTensor y(x.dtype(), shape);

  std::vector<double> plane(x.element_count() / std::max<std::size_t>(y.element_count(), 1));
  for (std::size_t i = 0; i < y.element_count(); ++i) {
    read_elements(x, i * plane.size(), plane);
    const double pooled = reduce(plane);
    write_elements(y, i, {&pooled, 1});
  }
  return {{"y", y}};
}

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// ONNX leaves NaN open. Here it propagates.
double maximum(std::span<const double> values) {
  double largest = -std::numeric_limits<double>::infinity();
  for (const double value : values) {
    if (std::isnan(value)) return value;
    largest = std::max(largest, value);
  }
  return largest;
}

Shape unpooled_shape(const Call& call, const Shape& pooled) {
  const std::size_t axes = pooled.size() - 2;
  const Integers kernel = per_axis_attribute(call, "kernel_shape", axes);
  const Integers strides = per_axis_attribute(call, "strides", axes, 1);
  const Integers pads = per_axis_attribute(call, "pads", 2 * axes, 0);

  if (const HostTensor* given = optional_input(call, "output_shape")) {
    if (given->element_count() != pooled.size()) {
      fail("output_shape has {} values, but x has rank {}", given->element_count(), pooled.size());
    }
    return to_integers(*given);
  }
  Shape shape = pooled;
  for (std::size_t i = 0; i < axes; ++i) {
    if (kernel[i] < 1 || strides[i] < 1) fail("kernel_shape and strides must be positive");
    const std::int64_t spanned = element_count({pooled[2 + i], strides[i]});  // Cannot overflow.
    shape[2 + i] = spanned - strides[i] + kernel[i] - pads[i] - pads[axes + i];
  }
  return shape;
}

Tensors global_average_pool(const Call& call) {
  return pool_planes(call, mean);
}

Tensors global_max_pool(const Call& call) {
  return pool_planes(call, maximum);
}

/// An index counts through the whole output, N and C included, also when output_shape is given.
Tensors max_unpool(const Call& call) {
  const HostTensor& x = floating_input(call, "x", 3);
  const HostTensor& indices = input(call, "indices");
  if (indices.shape() != x.shape()) {
    fail("indices has shape {}, but x has shape {}", format_shape(indices.shape()),
         format_shape(x.shape()));
  }
  HostTensor output(x.dtype(), unpooled_shape(call, x.shape()));
  std::ranges::fill(output.bytes(), std::byte{0});

  const std::size_t size = host_element_bytes(x.dtype());
  const std::byte* value = x.bytes().data();
  std::byte* const destination = output.bytes().data();
  for (const std::int64_t index : to_integers(indices)) {
    if (index >= 0 && std::cmp_less(index, output.element_count())) {
      std::memcpy(destination + static_cast<std::size_t>(index) * size, value, size);
    }
    value += size;
  }
  return {{"output", output}};
}

}  // namespace

Family pooling_family() {
  return {{"ai.onnx.GlobalAveragePool", global_average_pool},
          {"ai.onnx.GlobalMaxPool", global_max_pool},
          {"ai.onnx.MaxUnpool", max_unpool}};
}

}  // namespace wgk::reference

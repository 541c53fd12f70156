#include <algorithm>
#include <cmath>
#include <limits>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "reference/call.h"
#include "reference/conversion.h"
#include "reference/families.h"

namespace wgk::reference {
namespace {

/// Nothing if the attribute is left out or 0.
std::optional<DType> dtype_named_by(const Call& call, std::string_view name) {
  const std::int64_t code = integer_attribute(call, name).value_or(0);
  if (code == 0) return std::nullopt;
  const std::optional<DType> dtype = find_dtype_by_onnx_code(static_cast<int>(code));
  if (!dtype) fail("attribute {} is {}, which is no dtype", name, code);
  return dtype;
}

DType cast_target(const Call& call) {
  const std::optional<DType> dtype = dtype_named_by(call, "to");
  if (!dtype) fail("attribute to is missing");
  return *dtype;
}

/// A float saturates at the limits of `dtype`, or of int32 if that is wider.
Integers truncated_floats(const HostTensor& x, DType dtype) {
  Integers values;
  for (const double real : real_elements(x)) {
    std::int64_t value = saturating_int64(real);
    if (dtype == DType::uint32) {
      value = std::clamp<std::int64_t>(value, 0, std::numeric_limits<std::uint32_t>::max());
    } else if (dtype != DType::int64) {
      value = std::clamp<std::int64_t>(value, std::numeric_limits<std::int32_t>::min(),
                                       std::numeric_limits<std::int32_t>::max());
    }
    values.push_back(value);
  }
  return values;
}

HostTensor cast_elements(const HostTensor& x, DType dtype) {
  if (dtype != DType::boolean && !is_floating(dtype)) {
    return from_low_bits(dtype, x.shape(),
                         is_floating(x.dtype()) ? truncated_floats(x, dtype) : to_integers(x));
  }
  std::vector<double> values = real_elements(x);
  if (dtype == DType::boolean) {
    for (double& value : values) value = value == 0 ? 0 : 1;
  } else if (x.dtype() == DType::int64) {
    // By way of a double, it would be rounded twice.
    std::ranges::transform(to_integers(x), values.begin(),
                           [](std::int64_t value) { return static_cast<float>(value); });
  }
  return from_reals(dtype, x.shape(), values);
}

Tensors cast(const Call& call) {
  return {{"y", cast_elements(input(call, "x"), cast_target(call))}};
}

Tensors cast_like(const Call& call) {
  return {{"y", cast_elements(input(call, "x"), input(call, "target").dtype())}};
}

Tensors cast_bits(const Call& call) {
  const HostTensor& x = input(call, "input");
  HostTensor y(cast_target(call), x.shape());
  if (y.bytes().size() != x.bytes().size()) fail("{} and {} differ in width", x.dtype(), y.dtype());
  if (y.dtype() == DType::boolean) return {{"output", cast_elements(x, DType::boolean)}};
  std::ranges::copy(x.bytes(), y.bytes().begin());
  return {{"output", y}};
}

/// The scale or zero point of each element of `x`. Zeros if `parameter` is null.
std::vector<double> spread_over(const HostTensor& x, const HostTensor* parameter,
                                const Call& call) {
  std::vector<double> spread(x.element_count());
  if (parameter == nullptr) return spread;
  const std::vector<double> values = real_elements(*parameter);
  if (values.size() == 1) {
    std::ranges::fill(spread, values.front());
    return spread;
  }

  const std::size_t axis =
      resolve_axis(integer_attribute(call, "axis").value_or(1), x.shape().size());
  const std::int64_t block = integer_attribute(call, "block_size").value_or(0);
  Shape expected = block > 0 ? x.shape() : Shape{x.shape()[axis]};
  if (block > 0) expected[axis] = (expected[axis] + block - 1) / block;
  if (parameter->shape() != expected)
    fail("a scale or zero point must have shape {}", format_shape(expected));

  Shape place(x.shape().size(), 0);
  for (double& value : spread) {
    std::int64_t index = block > 0 ? 0 : place[axis];
    for (std::size_t at = 0; block > 0 && at < place.size(); ++at) {
      index = index * expected[at] + (at == axis ? place[at] / block : place[at]);
    }
    value = values[static_cast<std::size_t>(index)];
    for (std::size_t at = place.size(); at-- > 0;) {
      if (++place[at] < x.shape()[at]) break;
      place[at] = 0;
    }
  }
  return spread;
}

double quantized(double ratio, double zero, DType dtype) {
  const double levels = dtype == DType::int16 ? 65536 : 256;
  const double lowest = dtype == DType::uint8 ? 0 : -levels / 2;
  return std::clamp((std::isnan(ratio) ? 0 : std::nearbyint(ratio)) + zero, lowest,
                    lowest + levels - 1);
}

Tensors quantize_linear(const Call& call) {
  const HostTensor& x = input(call, "x");
  const HostTensor& scale = input(call, "y_scale");
  const HostTensor* zero = optional_input(call, "y_zero_point");
  const DType dtype =
      zero != nullptr ? zero->dtype() : dtype_named_by(call, "output_dtype").value_or(DType::uint8);
  const DType precision = dtype_named_by(call, "precision").value_or(scale.dtype());

  std::vector<double> values = real_elements(x);
  const std::vector<double> scales = spread_over(x, &scale, call);
  const std::vector<double> zeros = spread_over(x, zero, call);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double ratio = rounded_to(precision, values[i]) / rounded_to(precision, scales[i]);
    values[i] = quantized(rounded_to(precision, ratio), zeros[i], dtype);
  }
  return {{"y", from_reals(dtype, x.shape(), values)}};
}

Tensors dequantize_linear(const Call& call) {
  const HostTensor& x = input(call, "x");
  const HostTensor& scale = floating_input(call, "x_scale");
  std::vector<double> values = real_elements(x);
  const std::vector<double> scales = spread_over(x, &scale, call);
  const std::vector<double> zeros = spread_over(x, optional_input(call, "x_zero_point"), call);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = (values[i] - zeros[i]) * scales[i];
  return {{"y", from_reals(dtype_named_by(call, "output_dtype").value_or(scale.dtype()), x.shape(),
                           values)}};
}

/// The operator is defined by float32 steps, whose roundings decide the integers.
Tensors dynamic_quantize_linear(const Call& call) {
  const HostTensor& x = floating_input(call, "x");
  const auto single = [](double value) { return rounded_to(DType::float32, value); };
  std::vector<double> values = real_elements(x);
  double low = 0;
  double high = 0;
  for (const double value : values) {
    if (value < low) low = value;
    if (value > high || std::isnan(value)) high = value;
  }
  const double scale = high == low ? 1 : single(single(high - low) / 255);
  const double zero = quantized(single(-low / scale), 0, DType::uint8);
  for (double& value : values) value = quantized(single(value / scale), zero, DType::uint8);
  return {{"y", from_reals(DType::uint8, x.shape(), values)},
          {"y_scale", from_reals(DType::float32, {}, {scale})},
          {"y_zero_point", from_reals(DType::uint8, {}, {zero})}};
}

}  // namespace

Family cast_family() {
  return {
      {"ai.onnx.Cast", cast},
      {"ai.onnx.CastLike", cast_like},
      {"ai.onnx.BitCast", cast_bits},
      {"ai.onnx.QuantizeLinear", quantize_linear},
      {"ai.onnx.DequantizeLinear", dequantize_linear},
      {"ai.onnx.DynamicQuantizeLinear", dynamic_quantize_linear},
  };
}

}  // namespace wgk::reference

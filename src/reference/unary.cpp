#include <algorithm>
#include <cmath>
#include <limits>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "reference/activation.h"
#include "reference/call.h"
#include "reference/conversion.h"
#include "reference/families.h"

namespace wgk::reference {
namespace {

template <typename Map>
HostTensor map_reals(const HostTensor& x, DType dtype, Map map) {
  std::vector<double> values = real_elements(x);
  for (double& value : values) value = map(value);
  return from_reals(dtype, x.shape(), values);
}

template <typename Map>
HostTensor map_integers(const HostTensor& x, Map map) {
  Integers values = to_integers(x);
  for (std::int64_t& value : values) value = map(value);
  return from_low_bits(x.dtype(), x.shape(), values);
}

template <typename Map>
Tensors on_floats(const Call& call, Map map) {
  const HostTensor& x = floating_input(call, "x");
  return {{"y", map_reals(x, x.dtype(), map)}};
}

template <typename Map, typename IntegerMap>
Tensors on_numbers(const Call& call, Map map, IntegerMap integer_map) {
  const HostTensor& x = input(call, "x");
  if (is_floating(x.dtype())) return on_floats(call, map);
  return {{"y", map_integers(x, integer_map)}};
}

template <auto map>
Tensors of_floats(const Call& call) {
  return on_floats(call, map);
}

template <Function function>
Tensors with_long_port_names(const Call& call) {
  return {{"output", function({{{"x", input(call, "input")}}, call.attrs}).at("y")}};
}

/// ONNX stores a real attribute as float32.
double coefficient(const Call& call, std::string_view name, double fallback) {
  return static_cast<float>(number_attribute(call, name).value_or(fallback));
}

std::int64_t wrapping_negative(std::int64_t x) {
  return static_cast<std::int64_t>(0 - static_cast<std::uint64_t>(x));
}

double inverse_of(double x) {
  return 1 / x;
}

double mish_of(double x) {
  return x * std::tanh(softplus_of(x));
}

Tensors absolute(const Call& call) {
  return on_numbers(
      call, [](double x) { return std::abs(x); },
      [](std::int64_t x) { return x < 0 ? wrapping_negative(x) : x; });
}

Tensors negative(const Call& call) {
  return on_numbers(call, [](double x) { return -x; }, wrapping_negative);
}

Tensors signum(const Call& call) {
  return on_numbers(
      call, [](double x) { return x == 0 || std::isnan(x) ? x + 0.0 : std::copysign(1.0, x); },
      [](std::int64_t x) { return std::clamp<std::int64_t>(x, -1, 1); });
}

Tensors relu(const Call& call) {
  const auto rectify = [](auto x) { return x <= 0 ? 0 : x; };
  return on_numbers(call, rectify, rectify);
}

Tensors logical_not(const Call& call) {
  return {{"y", map_integers(input(call, "x"), [](std::int64_t x) { return 1 - x; })}};
}

Tensors bitwise_not(const Call& call) {
  return {{"y", map_integers(input(call, "x"), [](std::int64_t x) { return ~x; })}};
}

Tensors find_nans(const Call& call) {
  return {{"y", map_reals(floating_input(call, "x"), DType::boolean,
                          [](double x) { return std::isnan(x) ? 1 : 0; })}};
}

Tensors find_infinities(const Call& call) {
  const bool below = integer_attribute(call, "detect_negative").value_or(1) != 0;
  const bool above = integer_attribute(call, "detect_positive").value_or(1) != 0;
  return {{"y", map_reals(floating_input(call, "x"), DType::boolean, [=](double x) {
             return std::isinf(x) && (x < 0 ? below : above) ? 1 : 0;
           })}};
}

Tensors elu(const Call& call) {
  const double alpha = coefficient(call, "alpha", 1);
  return on_floats(call, [=](double x) { return x < 0 ? alpha * std::expm1(x) : x; });
}

Tensors celu(const Call& call) {
  const double alpha = coefficient(call, "alpha", 1);
  return on_floats(call, [=](double x) {
    return std::max(x, 0.0) + std::min(alpha * std::expm1(x / alpha), 0.0);
  });
}

Tensors selu(const Call& call) {
  const double alpha = coefficient(call, "alpha", 1.67326319217681884765625);
  const double gamma = coefficient(call, "gamma", 1.05070102214813232421875);
  return on_floats(call, [=](double x) { return gamma * (x < 0 ? alpha * std::expm1(x) : x); });
}

Tensors leaky_relu(const Call& call) {
  const double alpha = coefficient(call, "alpha", 0.01);
  return on_floats(call, [=](double x) { return x < 0 ? alpha * x : x; });
}

Tensors thresholded_relu(const Call& call) {
  const double alpha = coefficient(call, "alpha", 1);
  return on_floats(call, [=](double x) { return x > alpha ? x : 0; });
}

Tensors hard_sigmoid(const Call& call) {
  const double alpha = coefficient(call, "alpha", 0.2);
  const double beta = coefficient(call, "beta", 0.5);
  return on_floats(call, [=](double x) { return std::clamp(alpha * x + beta, 0.0, 1.0); });
}

Tensors swish(const Call& call) {
  const double alpha = coefficient(call, "alpha", 1);
  return on_floats(call, [=](double x) { return x * logistic_of(alpha * x); });
}

Tensors gelu(const Call& call) {
  return on_floats(call, string_attribute(call, "approximate") == "tanh" ? tanh_gelu_of : gelu_of);
}

Tensors shrink(const Call& call) {
  const double bias = coefficient(call, "bias", 0);
  const double lambd = coefficient(call, "lambd", 0.5);
  const auto map = [=](double x) {
    if (x < -lambd) return x + bias;
    return x > lambd ? x - bias : 0;
  };
  return on_numbers(call, map,
                    [=](std::int64_t x) { return saturating_int64(map(static_cast<double>(x))); });
}

Tensors clip_integers(const Call& call) {
  const auto bound = [&](std::string_view name, std::int64_t fallback) {
    const HostTensor* given = optional_input(call, name);
    return given != nullptr ? to_integers(*given).at(0) : fallback;
  };
  const std::int64_t low = bound("min", std::numeric_limits<std::int64_t>::min());
  const std::int64_t high = bound("max", std::numeric_limits<std::int64_t>::max());
  return {{"output", map_integers(input(call, "input"), [=](std::int64_t x) {
             return std::min(std::max(x, low), high);
           })}};
}

Tensors clip(const Call& call) {
  const HostTensor& data = input(call, "input");
  if (!is_floating(data.dtype())) return clip_integers(call);
  const auto bound = [&](std::string_view name, double fallback) {
    const HostTensor* given = optional_input(call, name);
    return given != nullptr ? real_elements(*given).at(0) : coefficient(call, name, fallback);
  };
  const double low = bound("min", -std::numeric_limits<double>::infinity());
  const double high = bound("max", std::numeric_limits<double>::infinity());
  return {{"output", map_reals(data, data.dtype(), [=](double x) {
             return std::isunordered(low, high) ? low + high : std::min(std::max(x, low), high);
           })}};
}

/// Makes a tensor of `shape` whose element `i` is `element(i)`, with the dtype of `like`.
template <typename Element>
HostTensor tabulate(const HostTensor& like, const Shape& shape, Element element) {
  HostTensor result(like.dtype(), shape);
  std::vector<double> values(result.element_count());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = element(i);
  write_elements(result, 0, values);
  return result;
}

/// The elements of `x`, each plus the one of `bias` at its place on the last axis.
std::vector<double> biased_elements(const HostTensor& x, const HostTensor* bias) {
  std::vector<double> values = real_elements(x);
  if (bias == nullptr) return values;
  if (x.shape().empty() || bias->shape() != Shape{x.shape().back()}) {
    fail("the bias has shape {}, which does not fit {}", format_shape(bias->shape()),
         format_shape(x.shape()));
  }
  const std::vector<double> row = real_elements(*bias);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += row[i % row.size()];
  return values;
}

std::vector<double> elements_of_shape(const Call& call, std::string_view name, const Shape& shape) {
  const HostTensor& tensor = floating_input(call, name);
  if (tensor.shape() != shape) fail("input {} must have shape {}", name, format_shape(shape));
  return real_elements(tensor);
}

Tensors swiglu(const Call& call) {
  const double alpha = coefficient(call, "alpha", 1);
  const HostTensor& gate = floating_input(call, "a");
  const std::vector<double> a = real_elements(gate);
  const std::vector<double> b = elements_of_shape(call, "b", gate.shape());
  return {{"y", tabulate(gate, gate.shape(),
                         [&](std::size_t i) { return a[i] * logistic_of(alpha * a[i]) * b[i]; })}};
}

HostTensor map_biased(const HostTensor& x, const HostTensor* bias, double (*map)(double)) {
  const std::vector<double> sums = biased_elements(x, bias);
  return tabulate(x, x.shape(), [&](std::size_t i) { return map(sums[i]); });
}

Tensors microsoft_gelu(const Call& call) {
  return {{"Y", map_biased(floating_input(call, "X"), nullptr, gelu_of)}};
}

Tensors fast_gelu(const Call& call) {
  return {{"Y", map_biased(floating_input(call, "X"), optional_input(call, "bias"), tanh_gelu_of)}};
}

Tensors bias_gelu(const Call& call) {
  return {{"C", map_biased(floating_input(call, "A"), &input(call, "B"), gelu_of)}};
}

Tensors quick_gelu(const Call& call) {
  const double alpha = coefficient(call, "alpha", 1.702);
  const HostTensor& data = floating_input(call, "X");
  return {
      {"Y", map_reals(data, data.dtype(), [=](double x) { return x * logistic_of(alpha * x); })}};
}

Tensors bias_add(const Call& call) {
  const HostTensor& x = floating_input(call, "X");
  const std::vector<double> sums = biased_elements(x, &input(call, "bias"));
  const std::vector<double> skip = elements_of_shape(call, "skip", x.shape());
  return {{"Y", tabulate(x, x.shape(), [&](std::size_t i) { return sums[i] + skip[i]; })}};
}

Tensors bias_split_gelu(const Call& call) {
  const HostTensor& x = floating_input(call, "X", 1);
  if (x.shape().back() % 2 != 0) fail("the last axis of X must have an even length");
  const std::vector<double> sums = biased_elements(x, &input(call, "bias"));
  Shape shape = x.shape();
  shape.back() /= 2;
  const auto half = static_cast<std::size_t>(shape.back());
  return {{"Y", tabulate(x, shape, [&](std::size_t i) {
             const std::size_t left = i / half * 2 * half + i % half;
             return sums[left] * gelu_of(sums[left + half]);
           })}};
}

Tensors gated_add(const Call& call) {
  const HostTensor& data = floating_input(call, "X", 1);
  Shape rows = data.shape();
  const auto length = static_cast<std::size_t>(std::exchange(rows.back(), 1));
  const std::vector<double> x = real_elements(data);
  const std::vector<double> y = elements_of_shape(call, "Y", data.shape());
  const std::vector<double> gate = elements_of_shape(call, "gate", rows);
  return {{"output", tabulate(data, data.shape(), [&](std::size_t i) {
             return x[i] + rounded_to(data.dtype(), y[i] * gate[i / length]);
           })}};
}

}  // namespace

Family unary_family() {
  return {
      {"ai.onnx.Acos", of_floats<[](double x) { return std::acos(x); }>},
      {"ai.onnx.Acosh", of_floats<[](double x) { return std::acosh(x); }>},
      {"ai.onnx.Asin", of_floats<[](double x) { return std::asin(x); }>},
      {"ai.onnx.Asinh", of_floats<[](double x) { return std::asinh(x); }>},
      {"ai.onnx.Atan", of_floats<[](double x) { return std::atan(x); }>},
      {"ai.onnx.Atanh", of_floats<[](double x) { return std::atanh(x); }>},
      {"ai.onnx.Ceil", of_floats<[](double x) { return std::ceil(x); }>},
      {"ai.onnx.Cos", of_floats<[](double x) { return std::cos(x); }>},
      {"ai.onnx.Cosh", of_floats<[](double x) { return std::cosh(x); }>},
      {"ai.onnx.Erf", of_floats<[](double x) { return std::erf(x); }>},
      {"ai.onnx.Exp", of_floats<[](double x) { return std::exp(x); }>},
      {"ai.onnx.Floor", of_floats<[](double x) { return std::floor(x); }>},
      {"ai.onnx.Log", of_floats<[](double x) { return std::log(x); }>},
      {"ai.onnx.Sin", of_floats<[](double x) { return std::sin(x); }>},
      {"ai.onnx.Sinh", of_floats<[](double x) { return std::sinh(x); }>},
      {"ai.onnx.Sqrt", of_floats<[](double x) { return std::sqrt(x); }>},
      {"ai.onnx.Tan", of_floats<[](double x) { return std::tan(x); }>},
      {"ai.onnx.Tanh", of_floats<[](double x) { return std::tanh(x); }>},
      {"ai.onnx.Round", of_floats<[](double x) { return std::nearbyint(x); }>},
      {"ai.onnx.Reciprocal", of_floats<inverse_of>},
      {"ai.onnx.Sigmoid", of_floats<logistic_of>},
      {"ai.onnx.Softplus", of_floats<softplus_of>},
      {"ai.onnx.Softsign", with_long_port_names<of_floats<softsign_of>>},
      {"ai.onnx.Mish", of_floats<mish_of>},
      {"ai.onnx.HardSwish", of_floats<hard_swish_of>},
      {"ai.onnx.Abs", absolute},
      {"ai.onnx.Neg", negative},
      {"ai.onnx.Sign", with_long_port_names<signum>},
      {"ai.onnx.Relu", relu},
      {"ai.onnx.Not", logical_not},
      {"ai.onnx.BitwiseNot", bitwise_not},
      {"ai.onnx.IsNaN", find_nans},
      {"ai.onnx.IsInf", find_infinities},
      {"ai.onnx.Elu", elu},
      {"ai.onnx.Celu", celu},
      {"ai.onnx.Selu", selu},
      {"ai.onnx.LeakyRelu", leaky_relu},
      {"ai.onnx.ThresholdedRelu", thresholded_relu},
      {"ai.onnx.HardSigmoid", hard_sigmoid},
      {"ai.onnx.Swish", swish},
      {"ai.onnx.Gelu", gelu},
      {"ai.onnx.Shrink", shrink},
      {"ai.onnx.Clip", clip},
      {"ai.onnx.SwiGLU", swiglu},
      {"com.microsoft.Gelu", microsoft_gelu},
      {"com.microsoft.FastGelu", fast_gelu},
      {"com.microsoft.BiasGelu", bias_gelu},
      {"com.microsoft.QuickGelu", quick_gelu},
      {"com.microsoft.BiasAdd", bias_add},
      {"com.microsoft.BiasSplitGelu", bias_split_gelu},
      {"com.microsoft.GatedAdd", gated_add},
  };
}

}  // namespace wgk::reference

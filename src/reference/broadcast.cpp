#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <span>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "reference/call.h"
#include "reference/conversion.h"
#include "reference/families.h"

namespace wgk::reference {
namespace {

/// An operator's inputs, stretched to their common shape.
class Stretched {
 public:
  Stretched(const Call& call, const std::vector<std::string_view>& names) {
    for (const std::string_view name : names) {
      const Shape& own = tensors_.emplace_back(&input(call, name))->shape();
      if (own.size() > shape_.size()) shape_.insert(shape_.begin(), own.size() - shape_.size(), 1);
      auto common = shape_.end() - std::ssize(own);
      for (const std::int64_t size : own) {
        if (*common == 1) *common = size;
        if (size != 1 && size != *common) {
          fail("input {} has shape {}, which does not broadcast", name, format_shape(own));
        }
        ++common;
      }
    }
  }

  [[nodiscard]] std::size_t size() const { return tensors_.size(); }
  [[nodiscard]] DType dtype(std::size_t which = 0) const { return tensors_[which]->dtype(); }

  [[nodiscard]] std::vector<double> reals(std::size_t which) const {
    std::vector<double> values(tensors_[which]->element_count());
    read_elements(*tensors_[which], 0, values);
    return stretch(values, tensors_[which]->shape());
  }

  [[nodiscard]] Integers integers(std::size_t which) const {
    return stretch(to_integers(*tensors_[which]), tensors_[which]->shape());
  }

  [[nodiscard]] HostTensor result(DType dtype, const std::vector<double>& values) const {
    HostTensor tensor(dtype, shape_);
    write_elements(tensor, 0, values);
    return tensor;
  }

  /// Keeps the low bits that the dtype has.
  [[nodiscard]] HostTensor result(DType dtype, const Integers& values) const {
    HostTensor tensor(dtype, shape_);
    std::byte* next = tensor.bytes().data();
    for (const std::int64_t& value : values) {
      next =
          std::copy_n(std::as_bytes(std::span(&value, 1)).data(), host_element_bytes(dtype), next);
    }
    return tensor;
  }

 private:
  template <typename T>
  [[nodiscard]] std::vector<T> stretch(const std::vector<T>& values, const Shape& own) const {
    if (own == shape_) return values;
    std::vector<T> stretched(element_count(shape_));
    for (std::int64_t flat = 0; flat < std::ssize(stretched); ++flat) {
      std::int64_t rest = flat;
      std::int64_t source = 0;
      std::int64_t stride = 1;
      for (std::size_t back = 1; back <= own.size(); ++back) {
        const std::int64_t size = shape_[shape_.size() - back];
        if (own[own.size() - back] > 1) {
          source += rest % size * stride;
          stride *= size;
        }
        rest /= size;
      }
      stretched[flat] = values[source];
    }
    return stretched;
  }

  std::vector<const HostTensor*> tensors_;
  Shape shape_;
};

using OnReals = std::function<double(double, double)>;
using OnIntegers = std::function<std::int64_t(std::int64_t, std::int64_t)>;

template <typename T, typename Combine>
std::vector<T> pairwise(std::vector<T> a, const std::vector<T>& b, const Combine& combine) {
  std::transform(a.begin(), a.end(), b.begin(), a.begin(), combine);
  return a;
}

std::vector<double> fold_reals(const Stretched& inputs, const OnReals& combine) {
  std::vector<double> total = inputs.reals(0);
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    total = pairwise(std::move(total), inputs.reals(i), combine);
  }
  return total;
}

HostTensor fold_integers(const Stretched& inputs, DType dtype, const OnIntegers& combine) {
  Integers total = inputs.integers(0);
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    total = pairwise(std::move(total), inputs.integers(i), combine);
  }
  return inputs.result(dtype, total);
}

HostTensor fold_elements(const Stretched& inputs, DType dtype, const OnReals& on_reals,
                         const OnIntegers& on_integers) {
  return is_floating(inputs.dtype()) ? inputs.result(dtype, fold_reals(inputs, on_reals))
                                     : fold_integers(inputs, dtype, on_integers);
}

Tensors binary_arithmetic(const Call& call, const OnReals& on_reals,
                          const OnIntegers& on_integers) {
  const Stretched inputs(call, {"a", "b"});
  return {{"c", fold_elements(inputs, inputs.dtype(), on_reals, on_integers)}};
}

/// Computed without a sign, so that it wraps around.
template <typename Operation>
std::int64_t wrapping(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(
      Operation()(static_cast<std::uint64_t>(a), static_cast<std::uint64_t>(b)));
}

template <typename Operation>
Tensors ring_operation(const Call& call) {
  return binary_arithmetic(call, Operation(), wrapping<Operation>);
}

template <typename Relation>
Tensors comparison(const Call& call) {
  return {
      {"c", fold_elements(Stretched(call, {"a", "b"}), DType::boolean, Relation(), Relation())}};
}

template <typename Operation>
Tensors on_bits(const Call& call) {
  const Stretched inputs(call, {"a", "b"});
  return {{"c", fold_integers(inputs, inputs.dtype(), Operation())}};
}

Tensors quotient_of(const Call& call) {
  return binary_arithmetic(call, std::divides<>(), [](std::int64_t a, std::int64_t b) {
    return b == 0 || b == -1 ? wrapping<std::multiplies<>>(a, b) : a / b;
  });
}

Tensors remainder_of(const Call& call) {
  const bool floors = integer_attribute(call, "fmod").value_or(0) == 0;
  const auto signed_as_asked = [floors](auto rest, auto b) {
    return floors && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  };
  return binary_arithmetic(
      call,
      [&](double a, double b) {
        const double rest = signed_as_asked(std::fmod(a, b), b);
        return floors ? std::copysign(rest, b) : rest;
      },
      [&](std::int64_t a, std::int64_t b) {
        return b == 0 || b == -1 ? 0 : signed_as_asked(a % b, b);
      });
}

std::int64_t wrapping_power(std::int64_t x, std::int64_t y) {
  if (y == 0) return 1;
  if (y < 0 && x != 1 && x != -1) return 0;
  const std::int64_t root = wrapping_power(x, y / 2);
  const std::int64_t even = wrapping<std::multiplies<>>(root, root);
  return y % 2 == 0 ? even : wrapping<std::multiplies<>>(even, x);
}

Tensors power_of(const Call& call) {
  const Stretched inputs(call, {"x", "y"});
  if (is_floating(inputs.dtype(0)) || !is_floating(inputs.dtype(1))) {
    const auto real_power = [](double x, double y) { return std::pow(x, y); };
    return {{"z", fold_elements(inputs, inputs.dtype(), real_power, wrapping_power)}};
  }
  Integers powers = inputs.integers(0);
  const std::vector<double> exponents = inputs.reals(1);
  for (std::size_t i = 0; i < powers.size(); ++i) {
    const double y = exponents[i];
    powers[i] = std::isfinite(y) && y == std::trunc(y)
                    ? wrapping_power(powers[i], saturating_int64(y))
                    : saturating_int64(std::pow(static_cast<double>(powers[i]), y));
  }
  return {{"z", inputs.result(inputs.dtype(), powers)}};
}

Tensors parametric_relu(const Call& call) {
  const Stretched inputs(call, {"x", "slope"});
  const auto on_reals = [](double x, double slope) { return x < 0 ? x * slope : x; };
  const auto on_integers = [](std::int64_t x, std::int64_t slope) {
    return x < 0 ? wrapping<std::multiplies<>>(x, slope) : x;
  };
  HostTensor y = fold_elements(inputs, inputs.dtype(), on_reals, on_integers);
  if (y.shape() != input(call, "x").shape()) fail("input slope must broadcast to the shape of x");
  return {{"y", std::move(y)}};
}

Tensors shifted_bits(const Call& call) {
  const Stretched inputs(call, {"x", "y"});
  const bool left = string_attribute(call, "direction") == "LEFT";
  const auto shift = [left](std::int64_t x, std::int64_t y) -> std::int64_t {
    if (y < 0 || y > 63) return left || x >= 0 ? 0 : -1;
    return left ? x << y : x >> y;
  };
  return {{"z", fold_integers(inputs, inputs.dtype(), shift)}};
}

Tensors chosen_elements(const Call& call) {
  const Stretched inputs(call, {"condition", "x", "y"});
  const Integers condition = inputs.integers(0);
  const auto choose = [&](auto x, const auto& y) -> Tensors {
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = condition[i] != 0 ? x[i] : y[i];
    return {{"output", inputs.result(inputs.dtype(1), x)}};
  };
  return is_floating(inputs.dtype(1)) ? choose(inputs.reals(1), inputs.reals(2))
                                      : choose(inputs.integers(1), inputs.integers(2));
}

Stretched every_input(const Call& call) {
  std::vector<std::string_view> names{"a"};
  for (const auto& [name, tensor] : call.inputs) {
    if (name != "a") names.emplace_back(name);
  }
  return {call, names};
}

Tensors sum_of_inputs(const Call& call) {
  const Stretched inputs = every_input(call);
  return {{"y", inputs.result(inputs.dtype(), fold_reals(inputs, std::plus<>()))}};
}

Tensors mean_of_inputs(const Call& call) {
  const Stretched inputs = every_input(call);
  const std::int64_t divisor = integer_attribute(call, "divisor").value_or(std::ssize(inputs));
  std::vector<double> means = fold_reals(inputs, std::plus<>());
  for (double& mean : means) mean /= static_cast<double>(divisor);
  return {{"y", inputs.result(inputs.dtype(), means)}};
}

template <typename Beats>
Tensors extreme_of_inputs(const Call& call) {
  const Stretched inputs = every_input(call);
  const auto winner = [](auto a, auto b) { return Beats()(b, a) || std::isnan(b) ? b : a; };
  return {{"y", fold_elements(inputs, inputs.dtype(), winner, winner)}};
}

}  // namespace

Family broadcast_family() {
  return {{"ai.onnx.Add", ring_operation<std::plus<>>},
          {"ai.onnx.Sub", ring_operation<std::minus<>>},
          {"ai.onnx.Mul", ring_operation<std::multiplies<>>},
          {"ai.onnx.Div", quotient_of},
          {"ai.onnx.Mod", remainder_of},
          {"ai.onnx.Pow", power_of},
          {"ai.onnx.PRelu", parametric_relu},
          {"ai.onnx.Equal", comparison<std::equal_to<>>},
          {"ai.onnx.Greater", comparison<std::greater<>>},
          {"ai.onnx.GreaterOrEqual", comparison<std::greater_equal<>>},
          {"ai.onnx.Less", comparison<std::less<>>},
          {"ai.onnx.LessOrEqual", comparison<std::less_equal<>>},
          {"ai.onnx.And", on_bits<std::logical_and<>>},
          {"ai.onnx.Or", on_bits<std::logical_or<>>},
          {"ai.onnx.Xor", on_bits<std::not_equal_to<>>},
          {"ai.onnx.BitwiseAnd", on_bits<std::bit_and<>>},
          {"ai.onnx.BitwiseOr", on_bits<std::bit_or<>>},
          {"ai.onnx.BitwiseXor", on_bits<std::bit_xor<>>},
          {"ai.onnx.BitShift", shifted_bits},
          {"ai.onnx.Where", chosen_elements},
          {"ai.onnx.Sum", sum_of_inputs},
          {"ai.onnx.Mean", mean_of_inputs},
          {"ai.onnx.Max", extreme_of_inputs<std::greater<>>},
          {"ai.onnx.Min", extreme_of_inputs<std::less<>>}};
}

}  // namespace wgk::reference

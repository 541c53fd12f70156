#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "reference/call.h"
#include "reference/conversion.h"
#include "reference/families.h"

namespace wgk::reference {
namespace {

using Floats = std::span<const double>;
using Wholes = std::span<const std::int64_t>;

/// Which elements of a tensor each output of a reduction reads.
struct Grouping {
  Shape shape;                       ///< Of the output.
  std::vector<std::size_t> starts;   ///< By output.
  std::vector<std::size_t> members;  ///< From a start, in ascending order.
};

Grouping group_by(const Shape& shape, const Integers& axes, bool keep_dims) {
  std::vector<bool> reduced(shape.size());
  for (const std::int64_t axis : axes) {
    const std::size_t index = resolve_axis(axis, shape.size());
    if (reduced[index]) fail("axis {} is given twice", axis);
    reduced[index] = true;
  }
  Grouping groups{.shape = {}, .starts = {0}, .members = {0}};
  std::size_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    std::vector<std::size_t>& offsets = reduced[axis] ? groups.members : groups.starts;
    const std::vector<std::size_t> inner = std::exchange(offsets, {});
    const auto size = static_cast<std::size_t>(shape[axis]);
    for (std::size_t i = 0; i < size; ++i) {
      for (const std::size_t offset : inner) offsets.push_back(i * stride + offset);
    }
    stride *= size;
    if (!reduced[axis] || keep_dims) {
      groups.shape.insert(groups.shape.begin(), reduced[axis] ? 1 : shape[axis]);
    }
  }
  return groups;
}

template <typename Value, typename Reduce>
auto reduce_groups(const std::vector<Value>& values, const Grouping& groups, Reduce reduce) {
  std::vector<Value> group(groups.members.size());
  std::vector<decltype(reduce(group))> results;
  results.reserve(groups.starts.size());
  for (const std::size_t start : groups.starts) {
    std::ranges::transform(groups.members, group.begin(),
                           [&](std::size_t offset) { return values[start + offset]; });
    results.push_back(reduce(group));
  }
  return results;
}

template <typename Whole>
std::pair<std::int64_t, std::int64_t> limits_of() {
  return {std::numeric_limits<Whole>::min(), std::numeric_limits<Whole>::max()};
}

std::pair<std::int64_t, std::int64_t> whole_limits(DType dtype) {
  if (dtype == DType::boolean) return limits_of<bool>();
  if (dtype == DType::int8) return limits_of<std::int8_t>();
  if (dtype == DType::uint8) return limits_of<std::uint8_t>();
  if (dtype == DType::int32) return limits_of<std::int32_t>();
  if (dtype == DType::uint32) return limits_of<std::uint32_t>();
  return limits_of<std::int64_t>();
}

double power_sum(Floats values, double p) {
  double sum = 0;
  for (const double value : values) sum += std::pow(std::abs(value), p);
  return sum;
}

double float_sum(Floats values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}
double float_l1(Floats values) {
  return power_sum(values, 1);
}
double float_sum_square(Floats values) {
  return power_sum(values, 2);
}
double float_l2(Floats values) {
  return std::sqrt(power_sum(values, 2));
}
double float_log_sum(Floats values) {
  return std::log(float_sum(values));
}
double float_mean(Floats values) {
  return float_sum(values) / static_cast<double>(values.size());
}

double float_product(Floats values) {
  return std::accumulate(values.begin(), values.end(), 1.0, std::multiplies{});
}

/// `Sign` is 1 for the maximum and -1 for the minimum. ONNX leaves NaN open. Here it propagates.
template <int Sign>
double float_extreme(Floats values) {
  double best = -std::numeric_limits<double>::infinity();
  for (const double value : values) {
    if (std::isnan(value)) return value;
    best = std::max(best, Sign * value);
  }
  return Sign * best;
}

double float_log_sum_exp(Floats values) {
  const double top = float_extreme<1>(values);
  if (!std::isfinite(top)) return top;
  double sum = 0;
  for (const double value : values) sum += std::exp(value - top);
  return top + std::log(sum);
}

/// Folds modulo 2^64.
template <typename Step>
std::int64_t wrapping_fold(Wholes values, std::uint64_t total, Step step) {
  for (const std::int64_t value : values) total = step(total, static_cast<std::uint64_t>(value));
  return static_cast<std::int64_t>(total);
}

std::int64_t whole_sum(Wholes values, DType /*dtype*/) {
  return wrapping_fold(values, 0, std::plus{});
}

std::int64_t whole_product(Wholes values, DType /*dtype*/) {
  return wrapping_fold(values, 1, std::multiplies{});
}

std::int64_t whole_sum_square(Wholes values, DType /*dtype*/) {
  return wrapping_fold(values, 0, [](auto total, auto value) { return total + value * value; });
}

std::int64_t whole_l1(Wholes values, DType /*dtype*/) {
  return wrapping_fold(values, 0, [](auto total, auto value) {
    return static_cast<std::int64_t>(value) < 0 ? total - value : total + value;
  });
}

/// Rounds down, and saturates.
std::int64_t whole_l2(Wholes values, DType dtype) {
  if (dtype == DType::int64) fail("input x is int64, whose squares do not fit");
  const auto most = static_cast<std::uint64_t>(whole_limits(dtype).second);
  std::uint64_t sum = 0;
  for (const std::int64_t value : values) {
    const auto size = static_cast<std::uint64_t>(std::abs(value));
    sum += std::min(size * size, most * most - sum);
  }
  auto root = static_cast<std::uint64_t>(std::round(std::sqrt(static_cast<double>(sum))));
  if (root * root > sum) --root;
  return static_cast<std::int64_t>(root);
}

/// Rounds toward zero. Quotients and remainders are summed apart, so nothing overflows.
std::int64_t whole_mean(Wholes values, DType /*dtype*/) {
  const std::int64_t count = std::max<std::int64_t>(std::ssize(values), 1);
  std::int64_t mean = 0;
  std::int64_t rest = 0;
  for (const std::int64_t value : values) {
    mean += value / count;
    rest += value % count;
  }
  mean += rest / count;
  rest %= count;
  if (mean > 0 && rest < 0) return mean - 1;
  return mean < 0 && rest > 0 ? mean + 1 : mean;
}

std::int64_t whole_max(Wholes values, DType dtype) {
  return values.empty() ? whole_limits(dtype).first : std::ranges::max(values);
}

std::int64_t whole_min(Wholes values, DType dtype) {
  return values.empty() ? whole_limits(dtype).second : std::ranges::min(values);
}

std::int64_t floats_only(Wholes /*values*/, DType dtype) {
  fail("input x is {}, but must be float32 or float16", dtype);
}

bool flag_attribute(const Call& call, std::string_view name, bool fallback) {
  return integer_attribute(call, name).value_or(fallback ? 1 : 0) != 0;
}

Integers axes_from(std::size_t first, const HostTensor& x) {
  Integers axes(x.shape().size() - first);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

template <double (*OfFloats)(Floats), std::int64_t (*OfWholes)(Wholes, DType)>
Tensors reduce_axes(const Call& call) {
  const HostTensor& x = input(call, "x");
  Integers axes = integers_attribute(call, "axes").value_or(Integers{});
  if (axes.empty() && !flag_attribute(call, "noop_with_empty_axes", false)) axes = axes_from(0, x);
  const Grouping groups = group_by(x.shape(), axes, flag_attribute(call, "keepdims", true));
  if (is_floating(x.dtype())) {
    const std::vector<double> results = reduce_groups(real_elements(x), groups, OfFloats);
    return {{"y", from_reals(x.dtype(), groups.shape, results)}};
  }
  const Integers results = reduce_groups(to_integers(x), groups,
                                         [&](Wholes group) { return OfWholes(group, x.dtype()); });
  return {{"y", from_low_bits(x.dtype(), groups.shape, results)}};
}

/// A NaN beats any number, as in NumPy.
template <typename Beats>
Tensors index_of_best(const Call& call) {
  const HostTensor& x = input(call, "x", 1);
  const Grouping groups = group_by(x.shape(), {integer_attribute(call, "axis").value_or(0)},
                                   flag_attribute(call, "keepdims", true));
  const bool last_wins = flag_attribute(call, "select_last_index", false);
  const auto beats = [](auto a, auto b) {
    return !std::isnan(b) && (std::isnan(a) || Beats{}(a, b));
  };
  const auto find = [&](const auto& group) {
    if (group.empty()) fail("input x has no element along the axis");
    std::size_t best = 0;
    for (std::size_t i = 1; i < group.size(); ++i) {
      if (last_wins ? !beats(group[best], group[i]) : beats(group[i], group[best])) best = i;
    }
    return static_cast<std::int64_t>(best);
  };
  const Integers indices = is_floating(x.dtype()) ? reduce_groups(real_elements(x), groups, find)
                                                  : reduce_groups(to_integers(x), groups, find);
  return {{"y", from_low_bits(DType::int64, groups.shape, indices)}};
}

Tensors global_lp_norm(const Call& call) {
  const HostTensor& x = floating_input(call, "x", 3);
  const auto given = call.attrs.find("p");
  const double* const number =
      given == call.attrs.end() ? nullptr : std::get_if<double>(&given->second.value());
  if (given != call.attrs.end() && (number == nullptr || *number <= 0)) {
    fail("attribute p: expected a positive number");
  }
  const double p = number != nullptr ? *number : 2;
  const Grouping groups = group_by(x.shape(), axes_from(2, x), true);
  const std::vector<double> norms = reduce_groups(
      real_elements(x), groups, [&](Floats plane) { return std::pow(power_sum(plane, p), 1 / p); });
  return {{"y", from_reals(x.dtype(), groups.shape, norms)}};
}

/// The running totals of each group. `Total` is double, or uint64 so that integers wrap around.
template <typename Total, typename Value, typename Join>
std::vector<Value> scan_groups(std::vector<Value> values, const Grouping& groups, bool exclusive,
                               Total identity, Join join) {
  for (const std::size_t start : groups.starts) {
    Total total = identity;
    for (const std::size_t offset : groups.members) {
      Value& value = values[start + offset];
      const Total before = std::exchange(total, join(total, static_cast<Total>(value)));
      value = static_cast<Value>(exclusive ? before : total);
    }
  }
  return values;
}

template <typename Join, int Identity>
Tensors scan_axis(const Call& call) {
  const HostTensor& x = input(call, "x", 1);
  const auto axis = integer_attribute({.inputs = {}, .attrs = call.args}, "axis");
  if (!axis) fail("argument axis is missing");
  Grouping groups = group_by(x.shape(), {*axis}, true);
  if (flag_attribute(call, "reverse", false)) std::ranges::reverse(groups.members);
  const bool exclusive = flag_attribute(call, "exclusive", false);
  if (is_floating(x.dtype())) {
    const auto totals = scan_groups<double>(real_elements(x), groups, exclusive, Identity, Join{});
    return {{"y", from_reals(x.dtype(), x.shape(), totals)}};
  }
  const auto totals =
      scan_groups<std::uint64_t>(to_integers(x), groups, exclusive, Identity, Join{});
  return {{"y", from_low_bits(x.dtype(), x.shape(), totals)}};
}

}  // namespace

Family reduce_family() {
  return {{"ai.onnx.ArgMax", index_of_best<std::greater<>>},
          {"ai.onnx.ArgMin", index_of_best<std::less<>>},
          {"ai.onnx.CumProd", scan_axis<std::multiplies<>, 1>},
          {"ai.onnx.CumSum", scan_axis<std::plus<>, 0>},
          {"ai.onnx.GlobalLpPool", global_lp_norm},
          {"ai.onnx.ReduceL1", reduce_axes<float_l1, whole_l1>},
          {"ai.onnx.ReduceL2", reduce_axes<float_l2, whole_l2>},
          {"ai.onnx.ReduceLogSum", reduce_axes<float_log_sum, floats_only>},
          {"ai.onnx.ReduceLogSumExp", reduce_axes<float_log_sum_exp, floats_only>},
          {"ai.onnx.ReduceMax", reduce_axes<float_extreme<1>, whole_max>},
          {"ai.onnx.ReduceMean", reduce_axes<float_mean, whole_mean>},
          {"ai.onnx.ReduceMin", reduce_axes<float_extreme<-1>, whole_min>},
          {"ai.onnx.ReduceProd", reduce_axes<float_product, whole_product>},
          {"ai.onnx.ReduceSum", reduce_axes<float_sum, whole_sum>},
          {"ai.onnx.ReduceSumSquare", reduce_axes<float_sum_square, whole_sum_square>}};
}

}  // namespace wgk::reference

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "reference/call.h"
#include "reference/families.h"

namespace wgk::reference {
namespace {
namespace normalization {

/// A tensor in float64, which broadcasts as NumPy's do.
struct Array {
  Shape shape;
  std::vector<double> values;

  Array(Shape sizes, double fill) : shape(std::move(sizes)), values(element_count(shape), fill) {}
  explicit Array(const HostTensor& tensor) : Array(tensor.shape(), 0) {
    read_elements(tensor, 0, values);
  }

  [[nodiscard]] HostTensor rounded(DType dtype) const {
    HostTensor tensor(dtype, shape);
    write_elements(tensor, 0, values);
    return tensor;
  }
};

Array reshaped(Array array, const Shape& shape) {
  if (element_count(shape) != element_count(array.shape)) {
    fail("shape {} does not fit {}", format_shape(array.shape), format_shape(shape));
  }
  array.shape = shape;
  return array;
}

/// Calls `visit` with each index of `large`, and the index of `small` that is broadcast to it.
void for_each_pair(const Shape& large, const Shape& small, const auto& visit) {
  Integers strides(large.size());
  std::int64_t stride = 1;
  for (std::size_t back = 1; back <= small.size(); ++back) {
    const std::int64_t size = small[small.size() - back];
    if (back > large.size() || (size != 1 && size != large[large.size() - back])) {
      fail("shape {} does not broadcast to {}", format_shape(small), format_shape(large));
    }
    strides[large.size() - back] = size == 1 ? 0 : stride;
    stride *= size;
  }
  Integers position(large.size());
  const std::int64_t count = element_count(large);
  for (std::int64_t index = 0, other = 0; index < count; ++index) {
    visit(index, other);
    for (std::size_t axis = large.size(); axis-- > 0;) {
      other += strides[axis];
      if (++position[axis] < large[axis]) break;
      other -= strides[axis] * std::exchange(position[axis], 0);
    }
  }
}

Array mapped(Array array, const auto& change) {
  for (double& value : array.values) value = change(value);
  return array;
}

Array combined(Array left, const Array& right, const auto& combine) {
  for_each_pair(left.shape, right.shape, [&](std::int64_t index, std::int64_t other) {
    left.values[index] = combine(left.values[index], right.values[other]);
  });
  return left;
}

Array operator+(Array left, const Array& right) {
  return combined(std::move(left), right, std::plus());
}

Array operator*(Array left, const Array& right) {
  return combined(std::move(left), right, std::multiplies());
}

Array scalar(double value) {
  return {{}, value};
}

/// Over the axes on which `kept` has size 1.
Array sum(const Array& array, const Shape& kept) {
  Array sums(kept, 0);
  for_each_pair(array.shape, kept, [&](std::int64_t index, std::int64_t other) {
    sums.values[other] += array.values[index];
  });
  return sums;
}

Array mean(const Array& array, const Shape& kept) {
  const double count =
      static_cast<double>(array.values.size()) / static_cast<double>(element_count(kept));
  return mapped(sum(array, kept), [&](double total) { return total / count; });
}

Array inverse_root(const Array& variance, double epsilon) {
  return mapped(variance, [&](double value) { return 1 / std::sqrt(value + epsilon); });
}

double silu(double value) {
  return value / (1 + std::exp(-value));
}

/// `shape` with every axis from `first` on reduced.
Shape kept_before(Shape shape, std::size_t first) {
  for (std::size_t axis = first; axis < shape.size(); ++axis) shape[axis] = 1;
  return shape;
}

enum class About : std::uint8_t { mean, zero };

struct Standardised {
  Array mean;
  Array variance;
  Array factor;
  Array values;
};

Standardised standardise(Array x, const Shape& kept, double epsilon, About about = About::mean) {
  const Array center = about == About::mean ? mean(x, kept) : Array(kept, 0);
  x = combined(std::move(x), center, std::minus());
  const Array variance = mean(x * x, kept);
  const Array factor = inverse_root(variance, epsilon);
  return {center, variance, factor, std::move(x) * factor};
}

double number(const Call& call, std::string_view name, double fallback) {
  return number_attribute(call, name).value_or(fallback);
}

Array array(const Call& call, std::string_view name, std::size_t least_rank = 0) {
  return Array(floating_input(call, name, least_rank));
}

Array array_or_zeros(const Call& call, std::string_view name, const Shape& shape = {}) {
  return optional_input(call, name) != nullptr ? array(call, name) : Array(shape, 0);
}

DType dtype_of(const Call& call, std::string_view name) {
  return input(call, name).dtype();
}

Standardised standardise_from_axis(const Call& call, About about) {
  const Array x = array(call, "x", 1);
  const std::size_t axis =
      resolve_axis(integer_attribute(call, "axis").value_or(-1), x.shape.size());
  return standardise(x, kept_before(x.shape, axis), number(call, "epsilon", 1e-5), about);
}

Tensors layer(const Call& call) {
  const Standardised rows = standardise_from_axis(call, About::mean);
  const Array y = rows.values * array(call, "scale") + array_or_zeros(call, "b");
  return {{"y", y.rounded(dtype_of(call, "x"))},
          {"mean", rows.mean.rounded(DType::float32)},
          {"invStdDev", rows.factor.rounded(DType::float32)}};
}

Tensors simplified_layer(const Call& call) {
  const Standardised rows = standardise_from_axis(call, About::zero);
  return {{"y", (rows.values * array(call, "scale")).rounded(dtype_of(call, "scale"))},
          {"invStdVar", rows.factor.rounded(DType::float32)}};
}

Tensors rms(const Call& call) {
  return {{"y", simplified_layer(call).at("y")}};
}

template <About about>
Tensors skip_layer(const Call& call) {
  const Array x = array(call, "inputT", 1) + array(call, "skipT") + array_or_zeros(call, "biasT");
  const Standardised rows = standardise(x, kept_before(x.shape, x.shape.size() - 1),
                                        number(call, "epsilon", 1e-12), about);
  const Array y = rows.values * array(call, "gammaT") + array_or_zeros(call, "betaT");
  return {{"outputT", y.rounded(dtype_of(call, "inputT"))},
          {"meanT", rows.mean.rounded(DType::float32)},
          {"invStdT", rows.factor.rounded(DType::float32)},
          {"residualT", x.rounded(dtype_of(call, "inputT"))}};
}

Tensors gated_rms(const Call& call) {
  const Array x = array(call, "xT", 1);
  const Array scale = array(call, "scaleT");
  const std::int64_t length = std::ssize(scale.values);
  if (length == 0) fail("input scaleT is empty");
  const std::int64_t count = std::ssize(x.values) / length;
  const Standardised rows = standardise(reshaped(x, {count, length}), {count, 1},
                                        number(call, "epsilon", 1e-5), About::zero);
  const Array y = reshaped(rows.values * reshaped(scale, {length}), x.shape) *
                  mapped(array(call, "gateT"), silu);
  return {{"yT", y.rounded(dtype_of(call, "xT"))}};
}

/// Adds to each token its row of a table, or NaN if there is none. `ids` are repeated.
void add_rows(Array& tokens, const Array& table, const Integers& ids) {
  const std::int64_t hidden = tokens.shape[2];
  if (table.shape.size() != 2 || table.shape[1] != hidden) fail("a table has the wrong shape");
  for (std::int64_t index = 0; index < std::ssize(tokens.values); ++index) {
    const std::int64_t id = ids.at(index / hidden % std::ssize(ids));
    const bool inside = id >= 0 && id < table.shape[0];
    tokens.values[index] += inside ? table.values[id * hidden + index % hidden] : std::nan("");
  }
}

Tensors embed_layer(const Call& call) {
  const auto ids_or = [&](std::string_view name, const Integers& fallback) {
    const HostTensor* ids = optional_input(call, name);
    return ids != nullptr ? to_integers(*ids) : fallback;
  };
  const HostTensor& words = input(call, "inputIdsT", 2);
  const std::int64_t batch = words.shape()[0];
  const std::int64_t sequence = words.shape()[1];
  const Array gamma = array(call, "gammaT", 1);
  Integers in_order(sequence);
  std::iota(in_order.begin(), in_order.end(), 0);

  Array x({batch, sequence, gamma.shape[0]}, 0);
  add_rows(x, array(call, "wordEmbeddingT"), to_integers(words));
  add_rows(x, array(call, "positionEmbeddingT"), ids_or("positionIdsT", in_order));
  add_rows(x, array_or_zeros(call, "segmentEmbeddingT", {1, gamma.shape[0]}),
           ids_or("segmentIdsT", {0}));
  const Array y =
      standardise(x, {batch, sequence, 1}, number(call, "epsilon", 1e-12)).values * gamma +
      array(call, "betaT");

  const Integers mask = ids_or("maskT", Integers(batch * sequence));
  Array lengths({batch}, 0);
  for (std::int64_t item = 0; item < batch; ++item) {
    std::int64_t length = 0;
    while (length < sequence && mask.at(item * sequence + length) != 0) ++length;
    lengths.values[item] = static_cast<double>(length);
  }
  return {{"outputT", y.rounded(dtype_of(call, "gammaT"))},
          {"maskIndexT", lengths.rounded(DType::int32)},
          {"embeddingSumT", x.rounded(dtype_of(call, "gammaT"))}};
}

/// A tensor seen as [samples, places before, groups, channels of a group, places after].
class Grouping {
 public:
  Grouping(const Shape& shape, std::size_t channel_axis, std::int64_t groups) {
    const std::int64_t channels = shape.at(channel_axis);
    if (groups < 1 || channels % groups != 0) {
      fail("{} groups do not divide {} channels", groups, channels);
    }
    shape_ = {shape[0], 1, groups, channels / groups, 1};
    for (std::size_t axis = 1; axis < shape.size(); ++axis) {
      if (axis != channel_axis) shape_[axis < channel_axis ? 1 : 4] *= shape[axis];
    }
  }

  [[nodiscard]] Array view(const Array& x) const { return reshaped(x, shape_); }

  /// Of a tensor with an element for each group, each channel, or each channel of each sample.
  [[nodiscard]] Array spread(const Array& operand) const {
    const std::int64_t samples = operand.shape.size() > 1 ? shape_[0] : 1;
    const bool per_group = operand.shape == Shape{shape_[2]};
    return reshaped(operand, {samples, 1, shape_[2], per_group ? 1 : shape_[3], 1});
  }

  [[nodiscard]] Array normalise(const Array& x, const Array& scale, const Array& shift,
                                double epsilon) const {
    const Array standard = standardise(view(x), {shape_[0], 1, shape_[2], 1, 1}, epsilon).values;
    return reshaped(standard * spread(scale) + spread(shift), x.shape);
  }

 private:
  Shape shape_;
};

Tensors instance(const Call& call) {
  const Array x = array(call, "input", 3);
  const Grouping grouping(x.shape, 1, std::max<std::int64_t>(x.shape[1], 1));
  const Array y =
      grouping.normalise(x, array(call, "scale"), array(call, "b"), number(call, "epsilon", 1e-5));
  return {{"output", y.rounded(dtype_of(call, "input"))}};
}

Tensors group(const Call& call) {
  const Array x = array(call, "x", 2);
  const Grouping grouping(x.shape, 1, integer_attribute(call, "num_groups").value_or(0));
  const Array y = grouping.normalise(x, array(call, "scale"), array(call, "bias"),
                                     number(call, "epsilon", 1e-5));
  return {{"y", y.rounded(dtype_of(call, "x"))}};
}

Tensors skip_group(const Call& call) {
  Array x = array(call, "X", 4);
  const std::size_t axis = integer_attribute(call, "channels_last").value_or(1) != 0 ? 3 : 1;
  const Grouping grouping(x.shape, axis, integer_attribute(call, "groups").value_or(0));
  for (const std::string_view name : {"skip", "bias"}) {
    const Array term = array_or_zeros(call, name, {x.shape[axis]});
    const Array addend = term.shape == x.shape ? grouping.view(term) : grouping.spread(term);
    x = reshaped(grouping.view(x) + addend, x.shape);
  }
  Array y = grouping.normalise(x, array(call, "gamma"), array(call, "beta"),
                               number(call, "epsilon", 1e-5));
  if (integer_attribute(call, "activation") == 1) y = mapped(std::move(y), silu);
  return {{"Y", y.rounded(dtype_of(call, "X"))}, {"S", x.rounded(dtype_of(call, "X"))}};
}

Tensors fused_group(const Call& call) {
  return {{"Y", skip_group(call).at("Y")}};
}

Tensors batch(const Call& call) {
  const Array x = array(call, "x", 1);
  Shape kept(x.shape.size(), 1);
  if (kept.size() > 1) kept[1] = x.shape[1];
  const auto per_channel = [&](std::string_view name) { return reshaped(array(call, name), kept); };
  const auto finished = [&](const Array& standard) {
    return (standard * per_channel("scale") + per_channel("b")).rounded(dtype_of(call, "x"));
  };
  const double epsilon = number(call, "epsilon", 1e-5);
  if (integer_attribute(call, "training_mode").value_or(0) == 0) {
    return {{"y", finished(combined(x, per_channel("inputMean"), std::minus()) *
                           inverse_root(per_channel("inputVar"), epsilon))}};
  }

  const Standardised channels = standardise(x, kept, epsilon);
  const double momentum = number(call, "momentum", 0.9);
  const auto running = [&](std::string_view name, const Array& now) {
    const Array before = array(call, name);
    return (before * scalar(momentum) + reshaped(now, before.shape) * scalar(1 - momentum))
        .rounded(dtype_of(call, name));
  };
  return {{"y", finished(channels.values)},
          {"runningMean", running("inputMean", channels.mean)},
          {"runningVar", running("inputVar", channels.variance)}};
}

Tensors lp(const Call& call) {
  const Array x = array(call, "input", 1);
  Shape kept = x.shape;
  kept[resolve_axis(integer_attribute(call, "axis").value_or(-1), kept.size())] = 1;
  const Array norms =
      integer_attribute(call, "p").value_or(2) == 1
          ? sum(mapped(x, [](double value) { return std::abs(value); }), kept)
          : mapped(sum(x * x, kept), [](double squares) { return std::sqrt(squares); });
  const Array y =
      combined(x, norms, [](double value, double norm) { return norm == 0 ? 0 : value / norm; });
  return {{"output", y.rounded(dtype_of(call, "input"))}};
}

Tensors mean_variance(const Call& call) {
  const Array x = array(call, "x");
  const Integers axes = integers_attribute(call, "axes").value_or(Integers{0, 2, 3});
  Shape kept = axes.empty() ? kept_before(x.shape, 0) : x.shape;
  for (const std::int64_t axis : axes) kept[resolve_axis(axis, kept.size())] = 1;
  const double epsilon = number(call, "epsilon", 1e-9);
  const Array distances = combined(x, mean(x, kept), std::minus());
  const Array y = combined(
      distances, mean(distances * distances, kept),
      [&](double distance, double variance) { return distance / (std::sqrt(variance) + epsilon); });
  return {{"y", y.rounded(dtype_of(call, "x"))}};
}

Tensors local_response(const Call& call) {
  const Array x = array(call, "x", 2);
  const std::int64_t size = integer_attribute(call, "size").value_or(0);
  if (size < 1) fail("attribute size must be at least 1");
  const double weight = number(call, "alpha", 1e-4) / static_cast<double>(size);
  const double bias = number(call, "bias", 1);
  const double beta = number(call, "beta", 0.75);
  const std::int64_t plane = element_count({x.shape.begin() + 2, x.shape.end()});

  Array y = x;
  for (std::int64_t index = 0; index < std::ssize(x.values); ++index) {
    const std::int64_t channel = index / plane % x.shape[1];
    const std::int64_t last = std::min(size / 2, x.shape[1] - 1 - channel);
    double squares = 0;
    for (std::int64_t offset = -std::min((size - 1) / 2, channel); offset <= last; ++offset) {
      squares += x.values[index + offset * plane] * x.values[index + offset * plane];
    }
    y.values[index] /= std::pow(bias + weight * squares, beta);
  }
  return {{"y", y.rounded(dtype_of(call, "x"))}};
}

}  // namespace normalization
}  // namespace

Family normalization_family() {
  using normalization::About;
  return {
      {"ai.onnx.BatchNormalization", normalization::batch},
      {"ai.onnx.GroupNormalization", normalization::group},
      {"ai.onnx.InstanceNormalization", normalization::instance},
      {"ai.onnx.LRN", normalization::local_response},
      {"ai.onnx.LayerNormalization", normalization::layer},
      {"ai.onnx.LpNormalization", normalization::lp},
      {"ai.onnx.MeanVarianceNormalization", normalization::mean_variance},
      {"ai.onnx.RMSNormalization", normalization::rms},
      {"ai.onnx.SimplifiedLayerNormalization", normalization::simplified_layer},
      {"com.microsoft.EmbedLayerNormalization", normalization::embed_layer},
      {"com.microsoft.GatedRMSNorm", normalization::gated_rms},
      {"com.microsoft.GroupNorm", normalization::fused_group},
      {"com.microsoft.SkipGroupNorm", normalization::skip_group},
      {"com.microsoft.SkipLayerNormalization", normalization::skip_layer<About::mean>},
      {"com.microsoft.SkipSimplifiedLayerNormalization", normalization::skip_layer<About::zero>},
  };
}

}  // namespace wgk::reference

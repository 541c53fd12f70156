#include <algorithm>
#include <array>
#include <cmath>
#include <compare>
#include <map>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "reference/call.h"
#include "reference/conversion.h"
#include "reference/families.h"
#include "reference/positions.h"

namespace wgk::reference {
namespace {

/// A tensor as [outer, length, inner] about an axis, or as one line if there is none.
struct AxisLayout {
  AxisLayout(const HostTensor& tensor, std::optional<std::int64_t> given_axis)
      : shape(given_axis ? tensor.shape() : Shape{element_count(tensor.shape())}),
        axis(resolve_axis(given_axis.value_or(0), shape.size())),
        length(shape[axis]) {
    for (std::size_t other = 0; other < shape.size(); ++other) {
      if (other != axis) (other < axis ? outer : inner) *= shape[other];
    }
  }

  /// The offset of the `position`th element of a line, were the axis `size` long.
  [[nodiscard]] std::int64_t offset(std::int64_t line, std::int64_t position,
                                    std::int64_t size) const {
    return (line / inner * size + position) * inner + line % inner;
  }

  [[nodiscard]] Shape with_length(std::int64_t size) const {
    Shape changed = shape;
    changed[axis] = size;
    return changed;
  }

  Shape shape;
  std::size_t axis;
  std::int64_t length;
  std::int64_t outer = 1;
  std::int64_t inner = 1;
};

/// Compares a tensor's elements exactly. NaNs are equal, and above every number.
class ElementOrder {
 public:
  explicit ElementOrder(const HostTensor& tensor)
      : numbers_(real_elements(tensor)),
        integers_(is_floating(tensor.dtype()) ? Integers{} : to_integers(tensor)) {}

  std::partial_ordering operator()(std::int64_t a, std::int64_t b) const {
    if (!integers_.empty()) return integers_[a] <=> integers_[b];
    const bool a_is_nan = std::isnan(numbers_[a]);
    const bool b_is_nan = std::isnan(numbers_[b]);
    if (a_is_nan || b_is_nan) return a_is_nan <=> b_is_nan;
    return numbers_[a] <=> numbers_[b];
  }

 private:
  std::vector<double> numbers_;
  Integers integers_;
};

HostTensor elements_at(const HostTensor& tensor, const Integers& offsets, Shape shape) {
  HostTensor result(tensor.dtype(), std::move(shape));
  const std::size_t size = host_element_bytes(tensor.dtype());
  for (std::size_t index = 0; index < offsets.size(); ++index) {
    std::ranges::copy(tensor.bytes().subspan(offsets[index] * size, size),
                      result.bytes().subspan(index * size).begin());
  }
  return result;
}

HostTensor slices_at(const HostTensor& tensor, const AxisLayout& layout,
                     const Integers& positions) {
  const std::int64_t count = std::ssize(positions);
  Integers offsets(layout.outer * count * layout.inner);
  for (std::int64_t line = 0; line < layout.outer * layout.inner; ++line) {
    for (std::int64_t place = 0; place < count; ++place) {
      offsets[layout.offset(line, place, count)] =
          layout.offset(line, positions[place], layout.length);
    }
  }
  return elements_at(tensor, offsets, layout.with_length(count));
}

Tensors top_k(const Call& call) {
  const HostTensor& x = input(call, "x", 1);
  const AxisLayout layout(x, integer_attribute(call, "axis").value_or(-1));
  const bool largest = integer_attribute(call, "largest").value_or(1) == 1;
  const std::int64_t k = integer_attribute({.inputs = {}, .attrs = call.args}, "k")
                             .value_or(integer_attribute(call, "k").value_or(-1));
  if (k < 0 || k > layout.length) fail("k must be from 0 to {}", layout.length);

  const ElementOrder order(x);
  Integers indices(layout.outer * k * layout.inner);
  Integers offsets(indices.size());
  for (std::int64_t line = 0; line < layout.outer * layout.inner; ++line) {
    const auto at = [&](std::int64_t index) { return layout.offset(line, index, layout.length); };
    Integers positions = indices_below(layout.length);
    std::ranges::partial_sort(positions, positions.begin() + k, [&](auto a, auto b) {
      const std::partial_ordering sign = largest ? order(at(b), at(a)) : order(at(a), at(b));
      return std::is_eq(sign) ? a < b : std::is_lt(sign);
    });
    for (std::int64_t place = 0; place < k; ++place) {
      indices[layout.offset(line, place, k)] = positions[place];
      offsets[layout.offset(line, place, k)] = at(positions[place]);
    }
  }
  return {{"values", elements_at(x, offsets, layout.with_length(k))},
          {"indices", HostTensor(layout.with_length(k), indices)}};
}

Integers nonzero_offsets(const HostTensor& tensor) {
  const std::vector<double> numbers = real_elements(tensor);
  Integers offsets = indices_below(std::ssize(numbers));
  std::erase_if(offsets, [&](std::int64_t offset) { return numbers[offset] == 0; });
  return offsets;
}

Tensors non_zero(const Call& call) {
  const HostTensor& x = input(call, "x");
  const Integers offsets = nonzero_offsets(x);
  Integers coordinates;
  for (std::int64_t axis = 0; axis < std::ssize(x.shape()); ++axis) {
    const AxisLayout layout(x, axis);
    for (const std::int64_t offset : offsets) {
      coordinates.push_back(offset / layout.inner % layout.length);
    }
  }
  return {{"y", HostTensor({std::ssize(x.shape()), std::ssize(offsets)}, coordinates)}};
}

Tensors compressed(const Call& call) {
  const HostTensor& data = input(call, "input", 1);
  const AxisLayout layout(data, integer_attribute(call, "axis"));
  Integers positions = nonzero_offsets(input(call, "condition", 1));
  std::erase_if(positions, [&](std::int64_t position) { return position >= layout.length; });
  return {{"output", slices_at(data, layout, positions)}};
}

Tensors unique_slices(const Call& call) {
  const HostTensor& x = input(call, "x");
  const AxisLayout layout(x, integer_attribute(call, "axis"));
  const ElementOrder order(x);
  const auto is_less = [&](std::int64_t a, std::int64_t b) {
    for (std::int64_t line = 0; line < layout.outer * layout.inner; ++line) {
      const std::partial_ordering sign =
          order(layout.offset(line, a, layout.length), layout.offset(line, b, layout.length));
      if (std::is_neq(sign)) return std::is_lt(sign);
    }
    return false;
  };
  // By first position, every position of an equal slice.
  std::map<std::int64_t, Integers, decltype(is_less)> groups(is_less);
  for (const std::int64_t position : indices_below(layout.length)) {
    groups[position].push_back(position);
  }

  Integers firsts;
  for (const auto& group : groups) firsts.push_back(group.first);
  if (integer_attribute(call, "sorted") == 0) std::ranges::sort(firsts);
  Integers counts;
  Integers inverse(layout.length);
  for (const std::int64_t first : firsts) {
    const Integers& members = groups.at(first);
    for (const std::int64_t member : members) inverse[member] = std::ssize(counts);
    counts.push_back(std::ssize(members));
  }
  return {{"y", slices_at(x, layout, firsts)},
          {"indices", HostTensor({std::ssize(firsts)}, firsts)},
          {"inverse_indices", HostTensor({layout.length}, inverse)},
          {"counts", HostTensor({std::ssize(counts)}, counts)}};
}

/// Rounded to float32, like the threshold that it is held to.
float intersection_over_union(const double* a, const double* b, bool centred) {
  const auto extent = [&](const double* box, int axis) {
    if (centred) return std::array{box[axis] - box[axis + 2] / 2, box[axis] + box[axis + 2] / 2};
    return std::array{std::min(box[axis], box[axis + 2]), std::max(box[axis], box[axis + 2])};
  };
  double a_area = 1;
  double b_area = 1;
  double shared = 1;
  for (const int axis : {0, 1}) {
    const auto [a_low, a_high] = extent(a, axis);
    const auto [b_low, b_high] = extent(b, axis);
    a_area *= a_high - a_low;
    b_area *= b_high - b_low;
    shared *= std::max(0.0, std::min(a_high, b_high) - std::max(a_low, b_low));
  }
  return shared > 0 ? static_cast<float>(shared / (a_area + b_area - shared)) : 0;
}

Tensors non_max_suppression(const Call& call) {
  const auto scalar = [&](std::string_view name) -> std::optional<double> {
    const HostTensor* tensor = optional_input(call, name);
    return tensor != nullptr ? std::optional(real_elements(*tensor).at(0)) : std::nullopt;
  };
  const double most = scalar("max_output_boxes_per_class").value_or(0);
  const double iou_threshold = scalar("iou_threshold").value_or(0);
  const std::optional<double> score_threshold = scalar("score_threshold");
  const bool centred = integer_attribute(call, "center_point_box") == 1;
  const Shape& shape = input(call, "scores", 3).shape();
  if (input(call, "boxes").shape() != Shape{shape[0], shape[2], 4}) {
    fail("boxes must have the shape [{}, {}, 4]", shape[0], shape[2]);
  }
  const std::vector<double> boxes = real_elements(input(call, "boxes"));
  const std::vector<double> scores = real_elements(input(call, "scores"));

  Integers rows;
  for (std::int64_t line = 0; line < shape[0] * shape[1]; ++line) {
    const std::int64_t batch = line / shape[1];
    const auto score = [&](std::int64_t index) { return scores[line * shape[2] + index]; };
    const auto box = [&](std::int64_t index) { return &boxes[(batch * shape[2] + index) * 4]; };
    Integers candidates = indices_below(shape[2]);
    std::erase_if(candidates, [&](std::int64_t index) {
      return score_threshold ? !(score(index) > *score_threshold) : std::isnan(score(index));
    });
    std::ranges::sort(candidates, {},
                      [&](std::int64_t index) { return std::pair(-score(index), index); });

    Integers taken;
    for (const std::int64_t index : candidates) {
      if (static_cast<double>(taken.size()) >= most) break;
      const auto suppresses = [&](std::int64_t other) {
        return intersection_over_union(box(index), box(other), centred) > iou_threshold;
      };
      if (std::ranges::any_of(taken, suppresses)) continue;
      taken.push_back(index);
      rows.insert(rows.end(), {batch, line % shape[1], index});
    }
  }
  return {{"selected_indices", HostTensor({std::ssize(rows) / 3, 3}, rows)}};
}

}  // namespace

Family selection_family() {
  return {{"ai.onnx.Compress", compressed},
          {"ai.onnx.NonMaxSuppression", non_max_suppression},
          {"ai.onnx.NonZero", non_zero},
          {"ai.onnx.TopK", top_k},
          {"ai.onnx.Unique", unique_slices}};
}

}  // namespace wgk::reference

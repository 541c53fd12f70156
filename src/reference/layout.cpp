#include <algorithm>

#include "core/elements.h"
#include "core/fail.h"
#include "reference/conversion.h"
#include "reference/families.h"
#include "reference/positions.h"

namespace wgk::reference {
namespace layout {
namespace {

/// An input that lists as many integers as `fallback`, or `fallback` if the call has none.
Integers list_or(const Call& call, std::string_view name, const Integers& fallback) {
  const HostTensor* tensor = optional_input(call, name);
  if (tensor == nullptr) return fallback;
  if (tensor->element_count() != fallback.size()) {
    fail("input {} has {} values, but needs {}", name, tensor->element_count(), fallback.size());
  }
  return to_integers(*tensor);
}

Integers list(const Call& call, std::string_view name, std::size_t count) {
  static_cast<void>(input(call, name));
  return list_or(call, name, Integers(count));
}

Tensors transpose(const Call& call) {
  const HostTensor& x = input(call, "x");
  const Integers axes = indices_below(x.shape().size());
  const Integers perm =
      integers_attribute(call, "perm").value_or(Integers(axes.rbegin(), axes.rend()));
  if (!std::ranges::is_permutation(perm, axes)) fail("attribute perm must list each axis once");
  Shape shape;
  for (const std::int64_t axis : perm) shape.push_back(x.shape()[axis]);
  return {{"y", rearranged(x, shape, [&](const Integers& at, std::int64_t, Integers& source) {
             for (std::size_t i = 0; i < at.size(); ++i) source[perm[i]] = at[i];
           })}};
}

Tensors slice(const Call& call) {
  const HostTensor& data = input(call, "data");
  const Integers starts = to_integers(input(call, "starts"));
  const Integers ends = list(call, "ends", starts.size());
  const Integers axes = list_or(call, "axes", indices_below(starts.size()));
  const Integers steps = list_or(call, "steps", Integers(starts.size(), 1));

  Shape shape = data.shape();
  std::vector<Integers> taken;
  for (const std::int64_t size : shape) taken.push_back(indices_below(size));
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const std::size_t axis = resolve_axis(axes[i], shape.size());
    const std::int64_t size = data.shape()[axis];
    if (steps[i] == 0) fail("a step cannot be 0");
    if (size == 0) continue;
    const std::int64_t step = std::clamp(steps[i], -size, size);
    const std::int64_t start = counted_from_start(starts[i], size);
    const std::int64_t end = counted_from_start(ends[i], size);
    taken[axis].clear();
    for (std::int64_t at = std::clamp<std::int64_t>(start, 0, step > 0 ? size : size - 1);
         at >= 0 && at < size && (step > 0 ? at < end : at > end); at += step) {
      taken[axis].push_back(at);
    }
    shape[axis] = std::ssize(taken[axis]);
  }
  return {
      {"output", rearranged(data, shape, [&](const Integers& at, std::int64_t, Integers& source) {
         for (std::size_t i = 0; i < at.size(); ++i) source[i] = taken[i][at[i]];
       })}};
}

/// Repeats `data` to fill `shape`, whose last axes are those of `data`.
Tensors repeated(const HostTensor& data, const Shape& shape) {
  const std::size_t added = shape.size() - data.shape().size();
  return {
      {"output", rearranged(data, shape, [&](const Integers& at, std::int64_t, Integers& source) {
         for (std::size_t i = 0; i < source.size(); ++i)
           source[i] = at[added + i] % data.shape()[i];
       })}};
}

Tensors expand(const Call& call) {
  const HostTensor& data = input(call, "input");
  Shape shape = to_integers(input(call, "shape"));
  while (shape.size() < data.shape().size()) shape.insert(shape.begin(), 1);
  auto size = shape.end() - std::ssize(data.shape());
  for (const std::int64_t own : data.shape()) {
    if (*size == 1) *size = own;
    if (own != 1 && own != *size) fail("input does not broadcast against shape");
    ++size;
  }
  return repeated(data, shape);
}

Tensors tile(const Call& call) {
  const HostTensor& data = input(call, "input");
  Shape shape = list(call, "repeats", data.shape().size());
  for (std::size_t i = 0; i < shape.size(); ++i) shape[i] *= data.shape()[i];
  return repeated(data, shape);
}

struct Blocks {
  std::int64_t side;
  bool channel_first;
};

Blocks read_blocks(const Call& call) {
  const std::int64_t side = integer_attribute(call, "blocksize").value_or(0);
  if (side < 1 || input(call, "input").shape().size() != 4) {
    fail("blocksize must be positive, and input must have rank 4");
  }
  return {side, string_attribute(call, "mode") == "CRD"};
}

Tensors depth_to_space(const Call& call) {
  const HostTensor& data = input(call, "input");
  const Blocks blocks = read_blocks(call);
  const std::int64_t side = blocks.side;
  const Shape& given = data.shape();
  if (given[1] % (side * side) != 0) fail("the channels do not make whole blocks");
  const Shape shape{given[0], given[1] / (side * side), given[2] * side, given[3] * side};
  return {
      {"output", rearranged(data, shape, [&](const Integers& at, std::int64_t, Integers& source) {
         const std::int64_t cell = at[2] % side * side + at[3] % side;
         const std::int64_t depth =
             blocks.channel_first ? at[1] * side * side + cell : cell * shape[1] + at[1];
         source = {at[0], depth, at[2] / side, at[3] / side};
       })}};
}

Tensors space_to_depth(const Call& call) {
  const HostTensor& data = input(call, "input");
  const Blocks blocks = read_blocks(call);
  const std::int64_t side = blocks.side;
  const Shape& given = data.shape();
  if (given[2] % side != 0 || given[3] % side != 0) fail("the pixels do not make whole blocks");
  const Shape shape{given[0], given[1] * side * side, given[2] / side, given[3] / side};
  return {
      {"output", rearranged(data, shape, [&](const Integers& at, std::int64_t, Integers& source) {
         const std::int64_t cell = blocks.channel_first ? at[1] % (side * side) : at[1] / given[1];
         const std::int64_t channel =
             blocks.channel_first ? at[1] / (side * side) : at[1] % given[1];
         source = {at[0], channel, at[2] * side + cell / side, at[3] * side + cell % side};
       })}};
}

Tensors trilu(const Call& call) {
  const HostTensor& data = input(call, "input", 2);
  const std::int64_t k = list_or(call, "k", {0}).front();
  const bool upper = integer_attribute(call, "upper").value_or(1) != 0;
  return {{"output",
           rearranged(data, data.shape(), [&](const Integers& at, std::int64_t, Integers& source) {
             const std::int64_t diagonal = at.back() - at[at.size() - 2];
             source = at;
             if (upper ? diagonal < k : diagonal > k) source[0] = -1;
           })}};
}

Tensors reverse_sequence(const Call& call) {
  const HostTensor& data = input(call, "input", 2);
  const std::size_t batch = resolve_axis(integer_attribute(call, "batch_axis").value_or(1), 2);
  const std::size_t time = resolve_axis(integer_attribute(call, "time_axis").value_or(0), 2);
  const Integers lengths = list(call, "sequence_lens", data.shape()[batch]);
  return {
      {"y", rearranged(data, data.shape(), [&](const Integers& at, std::int64_t, Integers& source) {
         const std::int64_t length = std::min(lengths[at[batch]], data.shape()[time]);
         source = at;
         if (at[time] < length) source[time] = length - 1 - at[time];
       })}};
}

}  // namespace
}  // namespace layout

Family layout_family() {
  return {{"ai.onnx.DepthToSpace", layout::depth_to_space},
          {"ai.onnx.Expand", layout::expand},
          {"ai.onnx.ReverseSequence", layout::reverse_sequence},
          {"ai.onnx.Slice", layout::slice},
          {"ai.onnx.SpaceToDepth", layout::space_to_depth},
          {"ai.onnx.Tile", layout::tile},
          {"ai.onnx.Transpose", layout::transpose},
          {"ai.onnx.Trilu", layout::trilu}};
}

}  // namespace wgk::reference

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "core/shape.h"
#include "model/passes/kit/inference.h"

namespace wgk::model::passes {
namespace {

void infer_concat(Inference& inference) {
  const auto axis = inference.in(0).resolve(integer_attribute(inference.node, "axis", max_rank));
  if (!axis) return;
  Sizes shape(*inference.in(0).rank());
  shape[*axis] = 0;
  Sizes values;
  for (std::size_t position = 0; position < inference.node.inputs.size(); ++position) {
    const Facts& part = inference.in(position);
    if (part.rank() != shape.size()) return;
    // The other sizes are equal. Those of the last part say most, as it is the new one of a cache.
    for (std::size_t other = 0; other < shape.size(); ++other) {
      const Size& size = (*part.shape)[other];
      if (other == *axis || !shape[other].constant()) {
        shape[other] = other == *axis ? shape[other] + size : size;
      }
    }
    const Sizes listed = sizes_listed_in(part).value_or(Sizes());
    values.insert(values.end(), listed.begin(), listed.end());
  }
  inference.out().shape = std::move(shape);
  inference.out().values = std::move(values);
}

void infer_split(Inference& inference) {
  const Facts& data = inference.in(0);
  const auto axis = data.resolve(integer_attribute(inference.node, "axis", 0));
  if (!axis) return;
  const std::size_t count = inference.outputs.size();
  const Sizes equal(count, (*data.shape)[*axis].divided_exactly_by(std::ssize(inference.outputs)));
  const auto sizes = list_operand(inference.editor, inference.node, 1, "split", equal);
  for (std::size_t position = 0; position < count; ++position) {
    Sizes& shape = inference.outputs[position].shape.emplace(*data.shape);
    shape[*axis] = sizes && sizes->size() == count ? (*sizes)[position] : Size();
  }
}

/// Where a forward slice starts or ends on an axis.
Size clamped_bound(const Size& bound, const Size& size) {
  const auto given = bound.constant();
  if (bound == size || given >= std::numeric_limits<std::int32_t>::max()) return size;
  if (!given || !size.constant()) return bound == 0 ? bound : Size();
  const std::int64_t length = *size.constant();
  return std::clamp<std::int64_t>(*given < 0 ? *given + length : *given, 0, length);
}

void infer_slice(Inference& inference) {
  const auto& [editor, node, outputs] = inference;
  const Facts& data = inference.in(0);
  if (!data.shape) return;
  inference.out().shape = Sizes(*data.rank());
  const auto starts = list_operand(editor, node, 1, "starts");
  const auto length = starts ? Size(std::ssize(*starts)) : inference.in(1).size(0);
  if (!length.constant() || std::cmp_greater(*length.constant(), *data.rank())) return;
  const Sizes unknown(static_cast<std::size_t>(*length.constant()));
  Sizes first_axes = unknown;
  std::iota(first_axes.begin(), first_axes.end(), 0);
  const auto axes = integers_operand(editor, node, 3, "axes", first_axes);
  const Sizes ends = list_operand(editor, node, 2, "ends").value_or(unknown);
  const Sizes steps = list_operand(editor, node, 4, "", Sizes(unknown.size(), 1)).value_or(unknown);
  if (!axes || !mark_axes(*axes, *data.rank()) || axes->size() != unknown.size() ||
      ends.size() != unknown.size() || steps.size() != unknown.size()) {
    return;
  }

  Sizes& shape = inference.out().shape.emplace(*data.shape);
  for (std::size_t entry = 0; entry < axes->size(); ++entry) {
    Size& size = shape[*data.resolve((*axes)[entry])];
    const Size start = starts.value_or(unknown)[entry];
    const Size first = clamped_bound(start, size);
    const Size span = clamped_bound(ends[entry], size) - first;
    const std::int64_t step = steps[entry].constant().value_or(0);
    if (step == 1 && span.is_never_negative()) {
      size = span;
    } else if (step > 1 && span.constant() > 0) {
      size = (*span.constant() - 1) / step + 1;
    } else if (step == -1 && start == -1 &&
               ends[entry].constant().value_or(0) < -max_element_count) {
      continue;  // Reversed whole.
    } else {
      size = inference.symbols().derived("slice", {size, start, ends[entry], steps[entry]});
    }
    if (step == 1 && data.values && first.constant() && size.constant()) {
      const auto offset = static_cast<std::size_t>(*first.constant());
      inference.out().values =
          part_of(*data.values, offset, offset + static_cast<std::size_t>(*size.constant()));
    }
  }
}

void infer_pad(Inference& inference) {
  const Facts& data = inference.in(0);
  if (!data.shape) return;
  Sizes& shape = inference.out().shape.emplace(*data.rank());
  const auto pads = list_operand(inference.editor, inference.node, 1, "pads");
  if (!pads || pads->size() != 2 * shape.size() || !input(inference.node, 3).empty()) return;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = (*data.shape)[axis] + (*pads)[axis] + (*pads)[axis + shape.size()];
  }
}

void infer_tile(Inference& inference) {
  const Facts& data = inference.in(0);
  if (!data.shape) return;
  Sizes& shape = inference.out().shape.emplace(*data.rank());
  const auto& repeats = inference.in(1).values;
  if (!repeats || repeats->size() != shape.size()) return;
  std::ranges::transform(*data.shape, *repeats, shape.begin(), std::multiplies());
}

}  // namespace

std::vector<InferenceRule> parts_inference() {
  return {
      {{"Concat"}, infer_concat}, {{"Pad"}, infer_pad},   {{"Slice"}, infer_slice},
      {{"Split"}, infer_split},   {{"Tile"}, infer_tile},
  };
}

}  // namespace wgk::model::passes

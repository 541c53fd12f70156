#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "core/shape.h"
#include "model/passes/kit/inference.h"

namespace wgk::model::passes {
namespace {

Sizes part_of(const Sizes& sizes, std::size_t first, std::size_t end) {
  return {sizes.begin() + static_cast<std::ptrdiff_t>(first),
          sizes.begin() + static_cast<std::ptrdiff_t>(std::max(first, end))};
}

/// The elements of a list of sizes, or as many unknown ones.
std::optional<Sizes> sizes_listed_in(const Facts& list) {
  if (list.values) return list.values;
  const auto length = list.rank() == 1 ? list.size(0).constant() : std::nullopt;
  if (!length || std::cmp_greater(*length, max_rank)) return std::nullopt;
  return Sizes(static_cast<std::size_t>(*length));
}

void infer_shape(Inference& inference) {
  inference.out() = {.dtype = DType::int64, .shape = Sizes(1)};
  const auto& shape = inference.in(0).shape;
  if (!shape) return;
  const std::int64_t rank = std::ssize(*shape);
  const auto bound = [&](std::string_view name, std::int64_t fallback) {
    const std::int64_t axis = integer_attribute(inference.node, name, fallback);
    return static_cast<std::size_t>(
        std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank));
  };
  inference.out().values = part_of(*shape, bound("start", 0), bound("end", rank));
  inference.out().shape = Sizes{std::ssize(*inference.out().values)};
}

void infer_size(Inference& inference) {
  inference.out() = {.dtype = DType::int64, .shape = Sizes()};
  if (inference.in(0).shape) inference.out().values = Sizes{product_of(*inference.in(0).shape)};
}

/// The size that is left of `whole` once the sizes in `taken` are.
Size remaining_size(Sizes whole, const Sizes& taken) {
  Size divisor = 1;
  for (const Size& size : taken) {
    const auto same = std::find(whole.begin(), whole.end(), size);
    if (same == whole.end()) {
      divisor = divisor * size;
    } else {
      whole.erase(same);
    }
  }
  return product_of(whole).divided_exactly_by(divisor);
}

void infer_reshape(Inference& inference) {
  const Facts& data = inference.in(0);
  std::optional<Sizes> shape = sizes_listed_in(inference.in(1));
  if (!shape) return;
  const bool zero_copies = integer_attribute(inference.node, "allowzero", 0) == 0;
  Sizes taken;
  bool is_leading = true;
  for (std::int64_t axis = 0; Size& size : *shape) {
    if (size == 0 && zero_copies) size = data.size(axis);
    // An exporter that knows two sizes to be equal reads either for an axis that stays.
    is_leading = is_leading && inference.symbols().agree(size, data.size(axis));
    if (is_leading) size = data.size(axis);
    if (size != -1 && !size.is_never_negative()) size = Size();
    if (size != -1) taken.push_back(size);
    ++axis;
  }
  const bool has_one_gap = data.shape && taken.size() + 1 == shape->size();
  std::replace(shape->begin(), shape->end(), Size(-1),
               has_one_gap ? remaining_size(*data.shape, taken) : Size());
  inference.out().shape = std::move(shape);
  inference.out().values = data.values;
}

void infer_flatten(Inference& inference) {
  inference.out().shape = Sizes(2);
  const Facts& data = inference.in(0);
  const std::int64_t given = integer_attribute(inference.node, "axis", 1);
  const auto axis =
      std::cmp_equal(given, data.rank().value_or(0)) ? data.rank() : data.resolve(given);
  if (!axis) return;
  inference.out().shape = Sizes{product_of(part_of(*data.shape, 0, *axis)),
                                product_of(part_of(*data.shape, *axis, *data.rank()))};
}

/// Which axes of a tensor are listed. Unset if one is out of range or comes twice.
std::optional<std::vector<bool>> mark_axes(const Integers& axes, std::size_t rank) {
  const Facts tensor{.shape = Sizes(rank)};
  std::vector<bool> marks(rank);
  for (const std::int64_t given : axes) {
    const auto axis = tensor.resolve(given);
    if (!axis || marks[*axis]) return std::nullopt;
    marks[*axis] = true;
  }
  return marks;
}

void infer_unsqueeze(Inference& inference) {
  const Facts& data = inference.in(0);
  const auto axes = integers_operand(inference.editor, inference.node, 1, "axes");
  if (!data.shape || !axes) return;
  const auto is_new = mark_axes(*axes, *data.rank() + axes->size());
  if (!is_new) return;
  Sizes& shape = inference.out().shape.emplace();
  for (auto old = data.shape->begin(); const bool is_unit : *is_new) {
    shape.push_back(is_unit ? Size(1) : *old++);
  }
  inference.out().values = data.values;
}

void infer_squeeze(Inference& inference) {
  const Facts& data = inference.in(0);
  const auto axes = integers_operand(inference.editor, inference.node, 1, "axes", Sizes());
  if (!data.shape || !axes || (axes->empty() && !constants_of(*data.shape))) return;
  if (axes->empty() && (inference.node.inputs.size() > 1 || !inference.node.attributes.empty()))
    return;
  const auto goes = mark_axes(*axes, *data.rank());
  if (!goes) return;
  Sizes& shape = inference.out().shape.emplace();
  for (std::size_t axis = 0; const Size& size : *data.shape) {
    if (axes->empty() ? size != 1 : !(*goes)[axis]) shape.push_back(size);
    ++axis;
  }
  inference.out().values = data.values;
}

void infer_identity(Inference& inference) {
  inference.out() = inference.in(0);
}

void infer_transpose(Inference& inference) {
  const auto order = permutation_of(inference.editor, inference.node);
  if (!order) return;
  Sizes& shape = inference.out().shape.emplace();
  for (const std::int64_t axis : *order) shape.push_back(inference.in(0).size(axis));
}

void infer_expand(Inference& inference) {
  inference.out().shape =
      inference.broadcast(inference.in(0).shape, sizes_listed_in(inference.in(1)));
}

void infer_constant_of_shape(Inference& inference) {
  Facts& out = inference.out();
  const auto given = inference.node.attributes.find("value");
  const bool is_given = given != inference.node.attributes.end() && given->second.tensor;
  out.dtype = is_given ? given->second.tensor->dtype() : DType::float32;
  out.shape = sizes_listed_in(inference.in(0));
  const auto value = is_given ? facts_of(*given->second.tensor).values : std::nullopt;
  const auto count = out.shape ? product_of(*out.shape).constant() : std::nullopt;
  if (value && value->size() == 1 && count >= 0 && std::cmp_less_equal(*count, Facts::max_values)) {
    out.values.emplace(static_cast<std::size_t>(*count), value->front());
  }
}

void infer_range(Inference& inference) {
  const auto scalar = [&](std::size_t position) {
    const auto& values = inference.in(position).values;
    return values && values->size() == 1 ? values->front() : Size();
  };
  const Size length = scalar(1) - scalar(0);
  inference.out().shape = Sizes{scalar(2) == 1 && length.is_never_negative() ? length : Size()};
}

void infer_gather(Inference& inference) {
  const Facts& data = inference.in(0);
  const Facts& indices = inference.in(1);
  const auto axis = data.resolve(integer_attribute(inference.node, "axis", 0));
  if (!axis || !indices.shape) return;
  Sizes& shape = inference.out().shape.emplace(part_of(*data.shape, 0, *axis));
  for (const Sizes& part : {*indices.shape, part_of(*data.shape, *axis + 1, *data.rank())}) {
    shape.insert(shape.end(), part.begin(), part.end());
  }
  const auto places = indices.values ? constants_of(*indices.values) : std::nullopt;
  if (!data.values || !places) return;
  const Facts list{.shape = data.values};
  Sizes& values = inference.out().values.emplace();
  for (const std::int64_t place : *places) values.push_back(list.size(place));
}

void infer_gather_tuples(Inference& inference) {
  const Facts& data = inference.in(0);
  const Facts& indices = inference.in(1);
  const Size taken = indices.size(-1) + integer_attribute(inference.node, "batch_dims", 0);
  if (!data.shape || taken.constant() <= 0 || taken.constant() > std::ssize(*data.shape)) return;
  Sizes& shape = inference.out().shape.emplace(part_of(*indices.shape, 0, *indices.rank() - 1));
  shape.insert(shape.end(), data.shape->begin() + *taken.constant(), data.shape->end());
}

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

void infer_like_indices(Inference& inference) {
  inference.out().shape = inference.in(1).shape;
}

}  // namespace

std::vector<InferenceRule> layout_inference() {
  return {
      {{"Concat"}, infer_concat},
      {{"ConstantOfShape"}, infer_constant_of_shape},
      {{"Expand"}, infer_expand},
      {{"Flatten"}, infer_flatten},
      {{"Gather"}, infer_gather},
      {{"GatherElements"}, infer_like_indices},
      {{"GatherND"}, infer_gather_tuples},
      {{"Identity"}, infer_identity},
      {{"Pad"}, infer_pad},
      {{"Range"}, infer_range},
      {{"Reshape"}, infer_reshape},
      {{"Shape"}, infer_shape},
      {{"Size"}, infer_size},
      {{"Slice"}, infer_slice},
      {{"Split"}, infer_split},
      {{"Squeeze"}, infer_squeeze},
      {{"Tile"}, infer_tile},
      {{"Transpose"}, infer_transpose},
      {{"Unsqueeze"}, infer_unsqueeze},
  };
}

}  // namespace wgk::model::passes

#include <algorithm>
#include <utility>

#include "core/shape.h"
#include "model/passes/kit/inference.h"

namespace wgk::model::passes {
namespace {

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

void infer_like_indices(Inference& inference) {
  inference.out().shape = inference.in(1).shape;
}

}  // namespace

std::vector<InferenceRule> layout_inference() {
  return {
      {{"ConstantOfShape"}, infer_constant_of_shape},
      {{"Expand"}, infer_expand},
      {{"Flatten"}, infer_flatten},
      {{"Gather"}, infer_gather},
      {{"GatherElements"}, infer_like_indices},
      {{"GatherND"}, infer_gather_tuples},
      {{"Identity"}, infer_identity},
      {{"Range"}, infer_range},
      {{"Reshape"}, infer_reshape},
      {{"Shape"}, infer_shape},
      {{"Size"}, infer_size},
      {{"Squeeze"}, infer_squeeze},
      {{"Transpose"}, infer_transpose},
      {{"Unsqueeze"}, infer_unsqueeze},
  };
}

}  // namespace wgk::model::passes

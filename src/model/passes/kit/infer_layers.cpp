#include <algorithm>
#include <utility>

#include "model/passes/kit/inference.h"

namespace wgk::model::passes {
namespace {

/// The first output is like the input. Nothing is known of the others.
void infer_same_shape(Inference& inference) {
  std::ranges::fill(inference.outputs, Facts());
  inference.out() = {.dtype = inference.in(0).dtype, .shape = inference.in(0).shape};
}

void infer_rms_norm(Inference& inference) {
  infer_same_shape(inference);
  inference.out().dtype = inference.in(1).dtype;
}

void infer_skip_norm(Inference& inference) {
  infer_same_shape(inference);
  if (inference.outputs.size() > 3) inference.outputs[3] = inference.out();
}

void infer_same_rank(Inference& inference) {
  if (inference.in(0).shape) inference.out().shape.emplace(*inference.in(0).rank());
}

void infer_same_dtype(Inference& /*inference*/) {}

void infer_resize(Inference& inference) {
  infer_same_rank(inference);
  const Facts& data = inference.in(0);
  const Node& node = inference.node;
  if (!data.shape || node.attributes.contains("axes") ||
      text_attribute(node, "keep_aspect_ratio_policy", "stretch") != "stretch" ||
      text_attribute(node, "coordinate_transformation_mode") == "tf_crop_and_resize") {
    return;
  }
  const auto& sizes = inference.in(3).values;
  if (sizes && sizes->size() == data.rank()) inference.out().shape = sizes;
  const HostTensor* scales = inference.editor.constant(input(node, 2));
  if (!scales || scales->dtype() != DType::float32 || scales->element_count() != data.rank())
    return;
  for (std::size_t axis = 0; const float scale : scales->elements<float>()) {
    const int whole = scale >= 1 && scale <= 64 ? static_cast<int>(scale) : 1;
    if (static_cast<float>(whole) == scale)
      (*inference.out().shape)[axis] = (*data.shape)[axis] * whole;
    ++axis;
  }
}

void infer_dequantize(Inference& inference) {
  infer_same_shape(inference);
  const bool is_chosen = integer_attribute(inference.node, "output_dtype", 0) != 0;
  inference.out().dtype = is_chosen ? std::nullopt : inference.in(1).dtype;
}

void infer_quantize(Inference& inference) {
  infer_same_shape(inference);
  inference.out().dtype = inference.in(2).dtype;
}

void infer_dynamic_quantize(Inference& inference) {
  inference.outputs.resize(std::max<std::size_t>(inference.outputs.size(), 3));
  inference.outputs[0] = {.dtype = DType::uint8, .shape = inference.in(0).shape};
  inference.outputs[1] = {.dtype = DType::float32, .shape = Sizes()};
  inference.outputs[2] = {.dtype = DType::uint8, .shape = Sizes()};
}

void infer_reduce(Inference& inference) {
  const Facts& data = inference.in(0);
  const auto axes = integers_operand(inference.editor, inference.node, 1, "axes", Sizes());
  if (!data.shape || !axes) return;
  const bool takes_all =
      axes->empty() && integer_attribute(inference.node, "noop_with_empty_axes", 0) == 0;
  const bool keeps = integer_attribute(inference.node, "keepdims", 1) != 0;
  if (!std::ranges::all_of(*axes, [&](auto axis) { return data.resolve(axis).has_value(); }))
    return;
  Sizes& shape = inference.out().shape.emplace();
  for (std::size_t axis = 0; axis < data.rank(); ++axis) {
    const auto is_this = [&](std::int64_t given) { return data.resolve(given) == axis; };
    const bool is_reduced = takes_all || std::ranges::any_of(*axes, is_this);
    if (!is_reduced || keeps) shape.push_back(is_reduced ? Size(1) : (*data.shape)[axis]);
  }
}

void infer_product(Inference& inference) {
  const Node& node = inference.node;
  if (is(node, "MatMulInteger")) inference.out().dtype = DType::int32;
  if (!inference.out().dtype) inference.out().dtype = inference.in(1).dtype;
  const Facts& a = inference.in(0);
  const Facts& b = inference.in(1);
  if (a.rank() < 2U || b.rank() < 2U || integer_attribute(node, "transBatchA", 0) != 0 ||
      integer_attribute(node, "transBatchB", 0) != 0) {
    return;
  }
  Sizes shape = *inference.broadcast(Sizes(a.shape->begin(), a.shape->end() - 2),
                                     Sizes(b.shape->begin(), b.shape->end() - 2));
  shape.push_back(a.size(integer_attribute(node, "transA", 0) != 0 ? -1 : -2));
  shape.push_back(b.size(integer_attribute(node, "transB", 0) != 0 ? -2 : -1));
  inference.out().shape = std::move(shape);
}

void infer_quantized_product(Inference& inference) {
  if (inference.in(0).rank() < 1U) return;
  inference.out().shape = inference.in(0).shape;
  inference.out().shape->back() = integer_attribute(inference.node, "N", -1);
}

/// The output of a window of `extents` that slides over the axes from 2 on.
void infer_windows(Inference& inference, const Size& channels, const Sizes& extents) {
  const Node& node = inference.node;
  const Facts& data = inference.in(0);
  const std::size_t axes = extents.size();
  if (data.shape && data.rank() != axes + 2) return;
  Sizes& shape = inference.out().shape.emplace(axes + 2);
  shape[0] = data.size(0);
  shape[1] = channels;
  const Integers strides = integers_attribute(node, "strides").value_or(Integers(axes, 1));
  const Integers dilations = integers_attribute(node, "dilations").value_or(Integers(axes, 1));
  const Integers pads = integers_attribute(node, "pads").value_or(Integers(2 * axes, 0));
  const std::string padding = text_attribute(node, "auto_pad", "NOTSET");
  if (!data.shape || strides.size() != axes || dilations.size() != axes ||
      pads.size() != 2 * axes || integer_attribute(node, "ceil_mode", 0) != 0) {
    return;
  }
  for (std::size_t axis = 0; axis < axes; ++axis) {
    // The last place at which the window can start.
    Size reach = (*data.shape)[axis + 2] - 1;
    if (!padding.starts_with("SAME")) reach = reach - (extents[axis] - 1) * dilations[axis];
    if (padding == "NOTSET") reach = reach + pads[axis] + pads[axis + axes];
    if (strides[axis] == 1) {
      shape[axis + 2] = reach + 1;
    } else if (reach.constant() >= 0 && strides[axis] > 0) {
      shape[axis + 2] = *reach.constant() / strides[axis] + 1;
    } else {
      shape[axis + 2] = inference.symbols().derived("windows", {reach, strides[axis]});
    }
  }
}

void infer_conv(Inference& inference) {
  const bool is_integer = is(inference.node, "ConvInteger");
  const Facts& weights = inference.in(1);
  inference.out().dtype = is_integer ? DType::int32 : weights.dtype;
  if (weights.rank() < 3U) return;
  infer_windows(inference, weights.size(0), {weights.shape->begin() + 2, weights.shape->end()});
}

void infer_pool(Inference& inference) {
  std::fill(inference.outputs.begin() + 1, inference.outputs.end(), Facts{.dtype = DType::int64});
  const auto extents = integers_attribute(inference.node, "kernel_shape");
  if (extents)
    infer_windows(inference, inference.in(0).size(1), {extents->begin(), extents->end()});
}

void infer_global_pool(Inference& inference) {
  if (inference.in(0).rank() < 2U) return;
  Sizes& shape = inference.out().shape.emplace(*inference.in(0).shape);
  std::fill(shape.begin() + 2, shape.end(), 1);
}

void infer_attention(Inference& inference) {
  const Facts& query = inference.in(0);
  const Facts& value = inference.in(2);
  if (query.rank() != 3 && query.rank() != 4) return;
  const Size head_size =
      value.rank() == 4
          ? value.size(3)
          : value.size(2).divided_exactly_by(integer_attribute(inference.node, "kv_num_heads", 0));
  inference.out().shape = query.shape;
  inference.out().shape->back() =
      head_size * (query.rank() == 4 ? 1 : integer_attribute(inference.node, "q_num_heads", -1));
}

/// These give a row for each of the query's tokens.
void infer_token_attention(Inference& inference) {
  const Facts& query = inference.in(0);
  if (query.rank() != 3) return;
  const Size heads = integer_attribute(inference.node, "num_heads", 0);
  const Size groups = integer_attribute(inference.node, "kv_num_heads", *heads.constant());
  const Size head_size =
      input(inference.node, 1).empty() ? query.size(2).divided_exactly_by(heads + groups * 2)
      : inference.in(2).rank() == 3    ? inference.in(2).size(2).divided_exactly_by(groups)
                                       : Size();
  inference.out().shape = Sizes{query.size(0), query.size(1), heads * head_size};
}

}  // namespace

std::vector<InferenceRule> layer_inference() {
  return {
      {{"BatchNormalization", "CumSum", "Dropout", "GroupNormalization", "Hardmax",
        "InstanceNormalization", "LayerNormalization", "LogSoftmax", "LpNormalization", "LRN",
        "RotaryEmbedding", "ScatterElements", "ScatterND", "Softmax", "Trilu"},
       infer_same_shape},
      {{"com.microsoft.BiasGelu", "com.microsoft.FastGelu", "com.microsoft.RotaryEmbedding"},
       infer_same_shape},
      {{"RMSNormalization", "SimplifiedLayerNormalization"}, infer_rms_norm},
      {{"com.microsoft.SkipLayerNormalization", "com.microsoft.SkipSimplifiedLayerNormalization"},
       infer_skip_norm},
      {{"ConvTranspose", "DepthToSpace", "GridSample", "SpaceToDepth", "Upsample"},
       infer_same_rank},
      {{"Einsum"}, infer_same_dtype},
      {{"Resize"}, infer_resize},
      {{"DequantizeLinear"}, infer_dequantize},
      {{"QuantizeLinear"}, infer_quantize},
      {{"DynamicQuantizeLinear"}, infer_dynamic_quantize},
      {{"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMax", "ReduceMean",
        "ReduceMin", "ReduceProd", "ReduceSum", "ReduceSumSquare"},
       infer_reduce},
      {{"Gemm", "MatMul", "MatMulInteger", "com.microsoft.FusedMatMul"}, infer_product},
      {{"com.microsoft.MatMulNBits"}, infer_quantized_product},
      {{"Conv", "ConvInteger", "com.microsoft.FusedConv"}, infer_conv},
      {{"AveragePool", "LpPool", "MaxPool"}, infer_pool},
      {{"GlobalAveragePool", "GlobalLpPool", "GlobalMaxPool"}, infer_global_pool},
      {{"Attention"}, infer_attention},
      {{"com.microsoft.GroupQueryAttention", "com.microsoft.MultiHeadAttention"},
       infer_token_attention},
  };
}

}  // namespace wgk::model::passes

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/dtype.h"
#include "model/passes/kit/inference.h"

namespace wgk::model::passes {
namespace {

/// One element of the result of shape arithmetic.
Size element_of(const Node& node, const Sizes& operands) {
  const Size& a = operands.front();
  const Size& b = operands.back();
  if (operands.size() == 1 && is(node, "Neg")) return a * -1;
  if (operands.size() == 3 && is(node, "Where") && a.constant()) return a == 0 ? b : operands[1];
  if (operands.size() != 2) return {};
  if (is(node, "Add")) return a + b;
  if (is(node, "Sub")) return a - b;
  if (is(node, "Mul")) return a * b;
  if (is(node, "Div")) return a.divided_exactly_by(b);
  if (!is(node, "Equal")) return {};
  if (a == b) return 1;
  return (a - b - 1).is_never_negative() || (b - a - 1).is_never_negative() ? Size(0) : Size();
}

void infer_elements(Inference& inference) {
  Facts& out = inference.out();
  const auto count = out.shape ? product_of(*out.shape).constant() : std::nullopt;
  if (!count || std::cmp_greater(*count, Facts::max_values)) return;
  Sizes values;
  for (std::size_t index = 0; std::cmp_less(index, *count); ++index) {
    Sizes operands;
    for (std::size_t position = 0; position < inference.node.inputs.size(); ++position) {
      const auto& given = inference.in(position).values;
      if (!given || given->empty()) return;
      operands.push_back((*given)[std::min(index, given->size() - 1)]);
    }
    values.push_back(element_of(inference.node, operands));
  }
  out.values = std::move(values);
}

void infer_broadcast(Inference& inference) {
  std::optional<Sizes> shape = inference.in(0).shape;
  for (std::size_t position = 1; position < inference.node.inputs.size(); ++position) {
    shape = inference.broadcast(shape, inference.in(position).shape);
  }
  inference.out().shape = std::move(shape);
  infer_elements(inference);
}

void infer_arithmetic(Inference& inference) {
  const Facts& last = inference.in(inference.node.inputs.size() - 1);
  if (is(inference.node, "Where")) inference.out().dtype = inference.in(1).dtype;
  if (!inference.out().dtype) inference.out().dtype = last.dtype;
  infer_broadcast(inference);
}

void infer_test(Inference& inference) {
  inference.out().dtype = DType::boolean;
  infer_broadcast(inference);
}

void infer_like_first(Inference& inference) {
  inference.out().shape = inference.in(0).shape;
}

void infer_cast(Inference& inference) {
  Facts& out = inference.out();
  const std::int64_t code = integer_attribute(inference.node, "to", 0);
  out.dtype =
      std::in_range<int>(code) ? find_dtype_by_onnx_code(static_cast<int>(code)) : std::nullopt;
  out.shape = inference.in(0).shape;
  if (out.dtype != DType::boolean) out.values = inference.in(0).values;
}

}  // namespace

std::vector<InferenceRule> elementwise_inference() {
  return {
      {{"Add", "BitShift", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Div", "Max", "Mean", "Min",
        "Mod", "Mul", "Neg", "Sub", "Sum", "Where"},
       infer_arithmetic},
      {{"Pow"}, infer_broadcast},
      {{"And", "Equal", "Greater", "GreaterOrEqual", "IsInf", "IsNaN", "Less", "LessOrEqual", "Not",
        "Or", "Xor"},
       infer_test},
      {{"Abs",   "Acos", "Acosh", "Asin", "Asinh", "Atan",  "Atanh", "BitwiseNot",
        "Ceil",  "Cos",  "Cosh",  "Erf",  "Exp",   "Floor", "Log",   "Reciprocal",
        "Round", "Sign", "Sin",   "Sinh", "Sqrt",  "Tan"},
       infer_like_first},
      {{"Celu",
        "Clip",
        "Elu",
        "Gelu",
        "HardSigmoid",
        "HardSwish",
        "LeakyRelu",
        "Mish",
        "PRelu",
        "Relu",
        "Selu",
        "Shrink",
        "Sigmoid",
        "Softplus",
        "Softsign",
        "Swish",
        "Tanh",
        "ThresholdedRelu",
        "com.microsoft.Gelu",
        "com.microsoft.QuickGelu"},
       infer_like_first},
      {{"Cast"}, infer_cast},
  };
}

bool is_elementwise(const Node& node) {
  static const auto types = [] {
    std::unordered_set<std::string_view> all;
    for (const InferenceRule& rule : elementwise_inference()) {
      all.insert(rule.types.begin(), rule.types.end());
    }
    return all;
  }();
  return !is_opaque(node) && types.contains(type_of(node)) && node.outputs.size() == 1;
}

}  // namespace wgk::model::passes

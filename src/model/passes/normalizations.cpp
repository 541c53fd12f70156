#include <algorithm>
#include <cmath>

#include "model/passes/kit/inference.h"
#include "model/passes/kit/match.h"
#include "model/passes/passes.h"

// First the bare normalisation is recognised, and given a scale of ones. The nodes after it then
// move into it one at a time.
namespace wgk::model::passes {
namespace {

/// The mean of `tensor` over its axes from `axis` on, which counts from the end.
struct RowMean {
  Name tensor;
  std::int64_t axis = -1;
};

std::optional<RowMean> as_row_mean(const Editor& editor, const Name& tensor) {
  const Node* mean = editor.producer(tensor, "ReduceMean");
  if (!mean || integer_attribute(*mean, "keepdims", 1) == 0) return std::nullopt;
  auto axes = integers_operand(editor, *mean, 1, "axes");
  const auto rank = editor.facts(input(*mean, 0)).rank();
  if (!axes || axes->empty()) return std::nullopt;
  for (std::int64_t& axis : *axes) {
    if (axis >= 0 && rank) axis -= static_cast<std::int64_t>(*rank);
  }
  std::ranges::sort(*axes);
  for (std::int64_t expected = -std::ssize(*axes); const std::int64_t axis : *axes) {
    if (axis != expected++) return std::nullopt;
  }
  return RowMean{input(*mean, 0), axes->front()};
}

Name base_of_power(const Editor& editor, const Name& tensor, double exponent) {
  const Node* power = editor.producer(tensor, "Pow");
  const bool fits = power && editor.facts(input(*power, 1)).rank() == 0 &&
                    uniform_value(editor, input(*power, 1)) == exponent;
  return fits ? input(*power, 0) : Name();
}

Name base_of_square(const Editor& editor, const Name& tensor) {
  const Node* product = editor.producer(tensor, "Mul");
  const bool is_square = product && input(*product, 0) == input(*product, 1);
  return is_square ? input(*product, 0) : base_of_power(editor, tensor, 2);
}

Name base_of_root(const Editor& editor, const Name& tensor) {
  const Node* root = editor.producer(tensor, "Sqrt");
  return root ? input(*root, 0) : base_of_power(editor, tensor, 0.5);
}

Name base_of_inverse_root(const Editor& editor, const Name& tensor) {
  const Node* node = editor.producer(tensor);
  if (node && is(*node, "Reciprocal")) return base_of_root(editor, input(*node, 0));
  if (node && is(*node, "Div") && scalar(editor, input(*node, 0)) == 1) {
    return base_of_root(editor, input(*node, 1));
  }
  return base_of_power(editor, tensor, -0.5);
}

/// mean(deviations^2) + epsilon
struct Spread {
  Name deviations;
  std::int64_t axis = -1;
  double epsilon = 0;
  Name centred;  ///< If the deviations are from the same rows' means: of what.
  Name mean;
};

std::optional<Spread> as_spread(const Editor& editor, const Name& tensor) {
  const auto offset = as_offset(editor, tensor);
  const auto squares = offset ? as_row_mean(editor, offset->tensor) : std::nullopt;
  if (!squares || !std::isfinite(offset->scalar) || offset->scalar < 0) return std::nullopt;
  Spread spread{base_of_square(editor, squares->tensor), squares->axis, offset->scalar};
  if (!editor.facts(spread.deviations).is_float()) return std::nullopt;
  const Node* difference = editor.producer(spread.deviations, "Sub");
  const auto mean = difference ? as_row_mean(editor, input(*difference, 1)) : std::nullopt;
  if (mean && mean->axis == spread.axis && mean->tensor == input(*difference, 0)) {
    spread.centred = mean->tensor;
    spread.mean = input(*difference, 1);
  }
  return spread;
}

Name add_ones(Editor& editor, const Name& x) {
  constexpr std::int64_t max_row = 1 << 16;
  const std::int64_t length = editor.facts(x).size(-1).constant().value_or(1);
  const std::int64_t count = length <= max_row ? length : 1;
  return editor.add_constant(make_tensor(*editor.facts(x).dtype, {count},
                                         std::vector(static_cast<std::size_t>(count), 1.0)));
}

bool replace_with_norm(Editor& editor, const Node& node, const Spread& spread, Names weights = {}) {
  const std::string_view type = spread.centred.empty() ? "RMSNormalization" : "LayerNormalization";
  const Name& x = spread.centred.empty() ? spread.deviations : spread.centred;
  if (!editor.offers(type) || !editor.facts(x).dtype) return false;
  if (weights.empty()) weights = {add_ones(editor, x)};
  weights.insert(weights.begin(), x);
  editor.replace(node,
                 make_node(type, std::move(weights),
                           {{"axis", integer(spread.axis)}, {"epsilon", number(spread.epsilon)}}));
  return true;
}

/// Whether `weights` can be a normalisation's scale or shift for `x`.
bool suits_rows(const Editor& editor, const Name& weights, const Name& x) {
  const Facts& facts = editor.facts(weights);
  return facts.origin == Origin::constants && facts.dtype == editor.facts(x).dtype &&
         fits_within(facts, editor.facts(x));
}

/// TensorFlow's form: x * factor + (shift - mean * factor), where factor = scale / sqrt(spread).
bool recognise_expanded_norm(Editor& editor, const Node& node) {
  for (const auto& [scaled, offset] : either_way(&node, "Add")) {
    const Node* difference = editor.producer(offset, "Sub");
    if (!difference) continue;
    const auto of_mean = either_way(editor.producer(input(*difference, 1)), "Mul");
    for (const auto& [x, factor] : either_way(editor.producer(scaled), "Mul")) {
      for (const auto& [inverse, scale] : either_way(editor.producer(factor), "Mul")) {
        const auto spread = as_spread(editor, base_of_inverse_root(editor, inverse));
        const Name& shift = input(*difference, 0);
        if (spread && spread->centred == x &&
            std::ranges::count(of_mean, std::pair(spread->mean, factor)) > 0 &&
            suits_rows(editor, scale, x) && suits_rows(editor, shift, x)) {
          return replace_with_norm(editor, node, *spread, {scale, shift});
        }
      }
    }
  }
  return false;
}

/// The normalisation that makes `tensor` for one reader, if it has no shift yet.
const Node* unshifted_norm(const Editor& editor, const Name& tensor) {
  const Node* norm = editor.producer(tensor);
  const bool is_norm = norm && (is(*norm, "LayerNormalization") || is(*norm, "RMSNormalization"));
  return is_norm && has_one_output(*norm) && norm->inputs.size() == 2 && editor.is_read_once(tensor)
             ? norm
             : nullptr;
}

bool has_unit_scale(const Editor& editor, const Node* norm) {
  return norm && uniform_value(editor, input(*norm, 1)) == 1;
}

/// A float16 model widens x around the bare normalisation, as the kernel does by itself.
bool absorb_casts(Editor& editor, const Node& cast) {
  const Node* norm = unshifted_norm(editor, input(cast, 0));
  const Node* widening = norm ? editor.producer(input(*norm, 0), "Cast") : nullptr;
  if (!widening || !has_unit_scale(editor, norm)) return false;
  const Name& x = input(*widening, 0);
  if (editor.facts(x).dtype != DType::float16 ||
      editor.facts(output(cast)).dtype != DType::float16) {
    return false;
  }
  editor.replace(cast, with_input(with_input(*norm, 0, x), 1, add_ones(editor, x)));
  return true;
}

}  // namespace

bool recognise_normalizations(Editor& editor, const Node& node) {
  if (is(node, "Div") && has_one_output(node)) {
    const auto spread = as_spread(editor, base_of_root(editor, input(node, 1)));
    return spread && spread->deviations == input(node, 0) &&
           replace_with_norm(editor, node, *spread);
  }
  for (const auto& [deviations, factor] : either_way(&node, "Mul")) {
    const auto spread = as_spread(editor, base_of_inverse_root(editor, factor));
    if (spread && spread->deviations == deviations) return replace_with_norm(editor, node, *spread);
  }
  return recognise_expanded_norm(editor, node);
}

bool absorb_normalization_weights(Editor& editor, const Node& node) {
  if (is(node, "Cast") && has_one_output(node)) return absorb_casts(editor, node);
  const bool is_scale = is(node, "Mul");
  for (const auto& [normalised, weights] : either_way(&node, is_scale ? "Mul" : "Add")) {
    const Node* norm = unshifted_norm(editor, normalised);
    if (!norm || !suits_rows(editor, weights, normalised)) continue;
    if (is_scale ? !has_unit_scale(editor, norm) : !is(*norm, "LayerNormalization")) continue;
    editor.replace(node, with_input(*norm, is_scale ? 1 : 2, weights));
    return true;
  }
  return false;
}

}  // namespace wgk::model::passes

#include <array>
#include <cmath>
#include <numbers>

#include "model/passes/kit/match.h"
#include "model/passes/passes.h"

// Gelu, Swish and HardSwish are each x times a gate, however the factors are grouped.
namespace wgk::model::passes {
namespace {

constexpr int max_activation_depth = 6;

struct Factors {
  Names tensors;
  double scalar = 1;
};

void collect_factors(const Editor& editor, const Name& tensor, int depth, Factors& factors) {
  const bool may_open = depth == 0 || (depth < max_activation_depth && editor.is_read_once(tensor));
  const Node* product = editor.producer(tensor, "Mul");
  if (const auto multiple = may_open ? as_multiple(editor, tensor) : std::nullopt) {
    factors.scalar *= multiple->scalar;
    collect_factors(editor, multiple->tensor, depth + 1, factors);
  } else if (may_open && product) {
    for (const Name& operand : product->inputs)
      collect_factors(editor, operand, depth + 1, factors);
  } else {
    factors.tensors.push_back(tensor);
  }
}

/// Coefficients, the constant first.
using Cubic = std::array<double, 4>;

std::optional<Cubic> times(const Cubic& a, const Cubic& b) {
  Cubic product{};
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < b.size(); ++j) {
      if (a[i] == 0 || b[j] == 0) continue;
      if (i + j >= product.size()) return std::nullopt;
      product[i + j] += a[i] * b[j];
    }
  }
  return product;
}

std::optional<Cubic> as_cubic(const Editor& editor, const Name& tensor, const Name& x, int depth) {
  if (tensor == x) return Cubic{0, 1};
  if (const auto value = scalar(editor, tensor)) return Cubic{*value};
  const Node* node = editor.producer(tensor);
  if (!node || node->inputs.size() != 2 || depth == max_activation_depth) return std::nullopt;
  auto a = as_cubic(editor, input(*node, 0), x, depth + 1);
  if (!a) return std::nullopt;
  const Name& second = input(*node, 1);
  if (is(*node, "Pow") && editor.facts(second).rank() == 0) {
    const auto square = times(*a, *a);
    if (uniform_value(editor, second) == 2) return square;
    return square && uniform_value(editor, second) == 3 ? times(*square, *a) : std::nullopt;
  }
  if (is(*node, "Div") && scalar(editor, second)) return times(*a, {1 / *scalar(editor, second)});
  const auto b = as_cubic(editor, second, x, depth + 1);
  if (b && is(*node, "Mul")) return times(*a, *b);
  if (!b || !is(*node, "Add")) return std::nullopt;
  for (std::size_t power = 0; power < a->size(); ++power) (*a)[power] += (*b)[power];
  return a;
}

/// A candidate: `factor * x * gate`.
struct Gated {
  const Editor& editor;
  const Name& x;
  const Name& gate;
  double factor;

  [[nodiscard]] bool near(double found, double expected) const {
    return is_near(found, expected, editor.facts(x));
  }

  /// Whether `tensor` is a function of this type of this polynomial in x.
  [[nodiscard]] bool applies(const Name& tensor, std::string_view type,
                             const Cubic& expected) const {
    const Node* node = editor.producer(tensor, type);
    const auto found = node ? as_cubic(editor, input(*node, 0), x, 0) : std::nullopt;
    return found && std::ranges::equal(*found, expected, std::bind_front(&Gated::near, this));
  }

  [[nodiscard]] std::optional<Node> as_gelu() const {
    const auto offset = as_offset(editor, gate);
    if (!offset) return std::nullopt;
    const auto [curve, height] = without_factors(editor, offset->tensor);
    if (height != offset->scalar || factor * height != 0.5) return std::nullopt;
    if (applies(curve, "Erf", {0, 1 / std::numbers::sqrt2})) return make_node("Gelu", {x});
    const double slope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    if (!applies(curve, "Tanh", {0, slope, 0, slope * 0.044715})) return std::nullopt;
    return make_node("Gelu", {x}, {{"approximate", text("tanh")}});
  }

  [[nodiscard]] std::optional<Node> as_swish() const {
    const Node* sigmoid = editor.producer(gate, "Sigmoid");
    if (!sigmoid || factor != 1) return std::nullopt;
    const double alpha = as_cubic(editor, input(*sigmoid, 0), x, 0).value_or(Cubic())[1];
    if (!std::isnormal(static_cast<float>(alpha)) || !applies(gate, "Sigmoid", {0, alpha}))
      return {};
    return make_node("Swish", {x}, {{"alpha", number(alpha)}});
  }

  [[nodiscard]] std::optional<Node> as_hard_swish() const {
    const Node* node = editor.producer(gate);
    const bool by_sigmoid = applies(gate, "HardSigmoid", {0, 1}) && factor == 1 &&
                            near(number_attribute(*node, "alpha", 0.2), 1.0 / 6) &&
                            number_attribute(*node, "beta", 0.5) == 0.5;
    const bool by_clip = applies(gate, "Clip", {3, 1}) && near(factor, 1.0 / 6) &&
                         scalar(editor, input(*node, 1)) == 0 &&
                         scalar(editor, input(*node, 2)) == 6;
    return by_sigmoid || by_clip ? std::optional(make_node("HardSwish", {x})) : std::nullopt;
  }
};

}  // namespace

bool recognise_activations(Editor& editor, const Node& node) {
  if ((!is(node, "Mul") && !is(node, "Div")) || !has_one_output(node)) return false;
  Factors factors;
  collect_factors(editor, output(node), 0, factors);
  if (factors.tensors.size() != 2 || !editor.facts(output(node)).is_float()) return false;
  for (const std::size_t first : {0, 1}) {
    const Gated gated{editor, factors.tensors[first], factors.tensors[1 - first], factors.scalar};
    if (!editor.is_read_once(gated.gate)) continue;
    for (const auto& activation : {gated.as_gelu(), gated.as_swish(), gated.as_hard_swish()}) {
      if (!activation || !editor.offers(activation->type)) continue;
      editor.replace(node, *activation);
      return true;
    }
  }
  return false;
}

}  // namespace wgk::model::passes

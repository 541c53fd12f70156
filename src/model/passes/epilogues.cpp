#include <algorithm>
#include <cmath>
#include <limits>

#include "model/passes/kit/match.h"
#include "model/passes/passes.h"
#include "model/passes/products.h"

// activation(product + bias + residual), for matrix products and convolutions.
namespace wgk::model::passes {
namespace {

/// The product that makes `tensor` for one reader, if it has no activation yet.
std::optional<Node> open_product(const Editor& editor, const Name& tensor) {
  const Node* node = editor.producer(tensor);
  if (!node || !editor.is_read_once(tensor) || has_activation(*node)) return std::nullopt;
  if (!is(*node, "Conv") && !is(*node, fused_conv)) return as_fused_matmul(editor, node);
  if (!editor.facts(tensor).is_float() || !editor.offers(fused_conv)) return std::nullopt;
  Node fused = make_node(fused_conv, node->inputs, node->attributes);
  fused.name = node->name;
  fused.position = node->position;
  return fused;
}

/// MatMulNBits has a bias, but no other epilogue.
std::optional<Node> quantized_with_bias(const Editor& editor, const Name& tensor,
                                        const Name& bias) {
  constexpr std::size_t position = 5;
  const Node* product = editor.producer(tensor, "com.microsoft.MatMulNBits");
  const Facts& facts = editor.facts(bias);
  const bool fits = product && input(*product, position).empty() && editor.is_read_once(tensor) &&
                    facts.rank() == 1 && is_one_per_index(facts, editor.facts(tensor), -1);
  return fits ? std::optional(with_input(*product, position, bias)) : std::nullopt;
}

std::optional<Node> with_addend(Editor& editor, const Name& tensor, const Name& addend) {
  const auto product = open_product(editor, tensor);
  const Facts& result = editor.facts(tensor);
  const Facts& added = editor.facts(addend);
  if (added.dtype != result.dtype) return std::nullopt;
  if (!product) return quantized_with_bias(editor, tensor, addend);

  const Name& earlier = input(*product, bias_input);
  const bool is_bias = is_one_per_index(added, result, is(*product, fused_conv) ? 1 : -1);
  const bool adds_up_once = std::max(added.origin, editor.facts(earlier).origin) != Origin::data;
  if (is_bias && (earlier.empty() || adds_up_once)) {
    Name bias = added.rank() == 1 ? addend : add_reshape(editor, addend, {-1});
    if (!earlier.empty()) bias = editor.add("Add", {earlier, bias});
    return with_input(*product, bias_input, bias);
  }
  if (!input(*product, residual_input).empty() || !have_same_shape(added, result)) return {};
  return with_input(*product, residual_input, addend);
}

struct Activation {
  std::string name;
  std::vector<double> parameters{};
};

std::optional<Activation> as_clip(const Editor& editor, const Node& node) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto bound = [&](std::size_t position, std::string_view attribute, double fallback) {
    return input(node, position).empty() ? number_attribute(node, attribute, fallback)
                                         : scalar(editor, input(node, position));
  };
  const auto low = bound(1, "min", -infinity);
  const auto high = bound(2, "max", infinity);
  if (low && high && *low <= *high) return Activation{"Clip", {*low, *high}};
  return std::nullopt;
}

std::optional<Activation> as_activation(const Editor& editor, const Node& node) {
  const auto alpha = [&](double fallback) { return number_attribute(node, "alpha", fallback); };
  if (is(node, "Clip")) return as_clip(editor, node);
  if (node.inputs.size() != 1) return std::nullopt;
  for (const char* type : {"Relu", "Sigmoid", "Tanh", "HardSwish"}) {
    if (is(node, type) && node.attributes.empty()) return Activation{type};
  }
  if (is(node, "LeakyRelu")) return Activation{"LeakyRelu", {alpha(0.01)}};
  if (is(node, "HardSigmoid")) {
    return Activation{"HardSigmoid", {alpha(0.2), number_attribute(node, "beta", 0.5)}};
  }
  if (is(node, "Swish")) return Activation{"Swish", {alpha(1)}};
  if (is(node, "com.microsoft.QuickGelu")) return Activation{"Swish", {alpha(1.702)}};
  const std::string form = is(node, "Gelu") ? text_attribute(node, "approximate", "none") : "";
  if (form == "none" || is(node, "com.microsoft.Gelu")) return Activation{"Gelu"};
  if (form == "tanh" || is(node, "com.microsoft.FastGelu")) return Activation{"FastGelu"};
  return std::nullopt;
}

}  // namespace

bool fuse_epilogues(Editor& editor, const Node& node) {
  if (!has_one_output(node)) return false;
  for (const auto& [tensor, addend] : either_way(&node, is(node, "Sum") ? "Sum" : "Add")) {
    if (auto product = with_addend(editor, tensor, addend)) {
      editor.replace(node, std::move(*product));
      return true;
    }
  }
  const auto activation = as_activation(editor, node);
  auto product = activation ? open_product(editor, input(node, 0)) : std::nullopt;
  if (!product) return false;
  product->attributes["activation"] = text(activation->name);
  product->attributes["activation_params"] = numbers(activation->parameters);
  editor.replace(node, std::move(*product));
  return true;
}

}  // namespace wgk::model::passes

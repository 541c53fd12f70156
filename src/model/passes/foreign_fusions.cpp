#include "model/passes/kit/match.h"
#include "model/passes/passes.h"
#include "model/passes/products.h"

// A file that ONNX Runtime has optimised has small fusions that hide larger ones. They are taken
// apart, and what no larger pattern takes is fused again later.
namespace wgk::model::passes {
namespace {

bool open_product(Editor& editor, const Node& node) {
  if (!as_fused_matmul(editor, &node) || node.inputs.size() != 2 || has_activation(node))
    return false;
  Names operands = node.inputs;
  for (const std::size_t position : {0, 1}) {
    const Facts& facts = editor.facts(operands[position]);
    if (facts.rank() < 3U || facts.origin != Origin::data) return false;
    if (integer_attribute(node, position == 0 ? "transA" : "transB", 0) == 0) continue;
    operands[position] = add_transpose(editor, operands[position], last_two_swapped(*facts.rank()));
  }
  const DType dtype = *editor.facts(output(node)).dtype;
  const double alpha = number_attribute(node, "alpha", 1);
  const Name factor = add_scalar(editor, dtype, alpha);
  if (scalar(editor, factor) != alpha) return false;
  editor.replace(node, make_node("Mul", {editor.add("MatMul", operands), factor}));
  return true;
}

bool open_bias_gelu(Editor& editor, const Node& node, const char* approximation) {
  if (editor.facts(input(node, 1)).rank() != 1 ||
      !is_one_per_index(editor.facts(input(node, 1)), editor.facts(input(node, 0)), -1)) {
    return false;
  }
  editor.replace(node, make_node("Gelu", {editor.add("Add", node.inputs)},
                                 {{"approximate", text(approximation)}}));
  return true;
}

}  // namespace

bool open_foreign_fusions(Editor& editor, const Node& node) {
  if (!has_one_output(node)) return false;
  if (is(node, fused_matmul)) return open_product(editor, node);
  if (is(node, "com.microsoft.BiasGelu")) return open_bias_gelu(editor, node, "none");
  if (is(node, "com.microsoft.FastGelu")) return open_bias_gelu(editor, node, "tanh");
  if (!is(node, "SimplifiedLayerNormalization") || !editor.offers("RMSNormalization")) return false;
  Node norm = make_node("RMSNormalization", node.inputs, node.attributes);
  norm.attributes.erase("keep_dims");
  norm.outputs = {output(node)};
  editor.replace(std::vector{&node}, std::move(norm));
  return true;
}

}  // namespace wgk::model::passes

#include "model/passes/products.h"

#include <cmath>

#include "model/passes/kit/match.h"
#include "model/passes/passes.h"

namespace wgk::model::passes {
namespace {

void multiply_alpha(Node& product, double factor) {
  product.attributes["alpha"] = number(number_attribute(product, "alpha", 1) * factor);
}

/// Moves the Transpose and the scalar factors of one operand into the product.
void absorb_operand(const Editor& editor, Node& product, std::size_t position) {
  const char* flag = position == 0 ? "transA" : "transB";
  Name& operand = product.inputs[position];
  const auto absorb_factors = [&] {
    // A factor of a weight costs nothing where it is.
    if (editor.facts(operand).origin != Origin::data) return;
    const auto [tensor, factor] = without_factors(editor, operand);
    if (tensor != operand) multiply_alpha(product, factor);
    operand = tensor;
  };
  absorb_factors();
  const std::size_t rank = editor.facts(operand).rank().value_or(0);
  const Name source =
      rank < 2 ? Name() : source_of_transpose(editor, operand, last_two_swapped(rank));
  if (source.empty()) return;
  product.attributes[flag] = integer(integer_attribute(product, flag, 0) == 0 ? 1 : 0);
  operand = source;
  absorb_factors();
}

bool absorb_result_factor(Editor& editor, const Node& node) {
  const auto multiple = as_multiple(editor, output(node));
  if (!multiple || !editor.is_read_once(multiple->tensor)) return false;
  auto product = as_fused_matmul(editor, editor.producer(multiple->tensor));
  if (!product || product->inputs.size() > 2 || has_activation(*product)) return false;
  multiply_alpha(*product, multiple->scalar);
  if (!std::isnormal(static_cast<float>(number_attribute(*product, "alpha", 1)))) return false;
  editor.replace(node, std::move(*product));
  return true;
}

}  // namespace

std::optional<Node> as_fused_matmul(const Editor& editor, const Node* node) {
  if (!node || !has_one_output(*node)) return std::nullopt;
  const bool is_plain = is(*node, "MatMul") && node->inputs.size() == 2 && node->attributes.empty();
  if (!is_plain && !is(*node, fused_matmul)) return std::nullopt;
  if (!editor.facts(output(*node)).is_float() || editor.facts(input(*node, 0)).rank() == 1 ||
      editor.facts(input(*node, 1)).rank() < 2U ||
      integer_attribute(*node, "transBatchA", 0) != 0 ||
      integer_attribute(*node, "transBatchB", 0) != 0 || !editor.offers(fused_matmul)) {
    return std::nullopt;
  }
  Node fused = make_node(fused_matmul, node->inputs, node->attributes);
  fused.name = node->name;
  fused.position = node->position;
  return fused;
}

bool has_activation(const Node& product) {
  return !text_attribute(product, "activation").empty();
}

bool gemms_to_matmuls(Editor& editor, const Node& node) {
  if (!is(node, "Gemm") || !has_one_output(node)) return false;
  const Facts& result = editor.facts(output(node));
  if (!result.is_float() || editor.facts(input(node, 0)).rank() != 2 ||
      editor.facts(input(node, 1)).rank() != 2 || !editor.offers(fused_matmul)) {
    return false;
  }
  Name bias = input(node, 2);
  if (!bias.empty()) {
    if (number_attribute(node, "beta", 1) != 1 ||
        !is_one_per_index(editor.facts(bias), result, -1)) {
      return false;
    }
    if (editor.facts(bias).rank() != 1) bias = add_reshape(editor, bias, {-1});
  }
  Node product = make_node(fused_matmul, {input(node, 0), input(node, 1), bias}, node.attributes);
  product.attributes.erase("beta");
  editor.replace(node, std::move(product));
  return true;
}

/// Gemm takes only matrices, so exporters flatten its input and restore the axes afterwards.
bool unflatten_matmuls(Editor& editor, const Node& node) {
  if (!is(node, "Reshape") || !editor.is_read_once(input(node, 0))) return false;
  const auto product = as_fused_matmul(editor, editor.producer(input(node, 0)));
  if (!product || integer_attribute(*product, "transA", 0) != 0 ||
      !input(*product, residual_input).empty() || editor.facts(input(*product, 1)).rank() != 2) {
    return false;
  }
  Facts rows = editor.facts(output(node));
  if (rows.rank() < 2U || rows.size(-1) != editor.facts(input(node, 0)).size(-1)) return false;
  rows.shape->back() = editor.facts(input(*product, 0)).size(-1);
  for (const Name& source : sources_of_views(editor, input(*product, 0))) {
    if (!editor.symbols().agree(editor.facts(source).shape, rows.shape)) continue;
    editor.replace(node, with_input(*product, 0, source));
    return true;
  }
  return false;
}

bool absorb_column_scales(Editor& editor, const Node& node) {
  for (const auto& [tensor, scales] : either_way(&node, "Mul")) {
    auto product = as_fused_matmul(editor, editor.producer(tensor));
    const auto is_fixed = [&](const Name& name) {
      return name.empty() || editor.facts(name).origin == Origin::constants;
    };
    // In float16 a small scale would take the weights' digits.
    if (!product || !editor.is_read_once(tensor) || editor.facts(tensor).dtype != DType::float32 ||
        has_activation(*product) || !input(*product, residual_input).empty() || !is_fixed(scales) ||
        !is_fixed(input(*product, 1)) || !is_fixed(input(*product, bias_input)) ||
        !is_one_per_index(editor.facts(scales), editor.facts(tensor), -1)) {
      continue;
    }
    const bool is_transposed = integer_attribute(*product, "transB", 0) != 0;
    const Name row = add_reshape(editor, scales, {-1});
    Names& inputs = product->inputs;
    inputs[1] =
        editor.add("Mul", {inputs[1], is_transposed ? add_reshape(editor, row, {-1, 1}) : row});
    if (inputs.size() > bias_input)
      inputs[bias_input] = editor.add("Mul", {inputs[bias_input], row});
    editor.replace(node, std::move(*product));
    return true;
  }
  return false;
}

bool absorb_matmul_operands(Editor& editor, const Node& node) {
  auto product = as_fused_matmul(editor, &node);
  if (!product) return absorb_result_factor(editor, node);
  const Names before = product->inputs;
  for (const std::size_t position : {0, 1}) absorb_operand(editor, *product, position);
  if (product->inputs == before) return false;
  editor.replace(node, std::move(*product));
  return true;
}

}  // namespace wgk::model::passes

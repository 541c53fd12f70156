#include <algorithm>

#include "model/host_evaluation.h"
#include "model/passes/passes.h"
#include "wgk/error.h"

namespace wgk::model::passes {
namespace {

/// Larger constants are left to the run, which computes them once, on the GPU.
constexpr std::int64_t max_folded_elements = 1 << 14;

bool is_small(const Facts& facts) {
  const auto count = facts.shape ? product_of(*facts.shape).constant() : std::nullopt;
  return count && *count <= max_folded_elements;
}

std::optional<HostTensor> held_by_constant_node(const Node& node) {
  if (!is(node, "Constant") || node.attributes.size() != 1 || !node.inputs.empty()) return {};
  const auto& [name, attribute] = *node.attributes.begin();
  return name.starts_with("value") ? attribute.tensor : std::nullopt;
}

std::optional<HostTensor> inferred_tensor(const Facts& facts) {
  const auto values = facts.values ? constants_of(*facts.values) : std::nullopt;
  if (!values) return std::nullopt;
  const Shape shape = *constants_of(*facts.shape);
  if (facts.dtype == DType::int64) return HostTensor(shape, *values);
  return make_tensor(*facts.dtype, shape, {values->begin(), values->end()});
}

std::optional<HostTensor> evaluated_tensor(const Editor& editor, const Node& node) {
  const Facts& result = editor.facts(output(node));
  if (result.origin != Origin::constants || !is_small(result)) return std::nullopt;
  std::vector<std::optional<HostTensor>> inputs;
  for (const Name& name : node.inputs) {
    const HostTensor* constant = editor.constant(name);
    if (!name.empty() && (!constant || !is_small(editor.facts(name)))) return std::nullopt;
    inputs.push_back(constant ? std::optional(*constant) : std::nullopt);
  }
  try {
    return evaluate_on_host(node, inputs).front();
  } catch (const Error&) {
    return std::nullopt;  // The run reports it, if it gets there.
  }
}

}  // namespace

bool fold_constants(Editor& editor, const Node& node) {
  if (!has_one_output(node)) return false;
  std::optional<HostTensor> tensor = held_by_constant_node(node);
  if (!tensor) tensor = inferred_tensor(editor.facts(output(node)));
  if (!tensor) tensor = evaluated_tensor(editor, node);
  if (tensor) editor.define(node, std::move(*tensor));
  return tensor.has_value();
}

}  // namespace wgk::model::passes

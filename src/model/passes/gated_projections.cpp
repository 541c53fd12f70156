#include "model/passes/kit/inference.h"
#include "model/passes/kit/match.h"
#include "model/passes/passes.h"
#include "model/passes/projections.h"

namespace wgk::model::passes {

/// activation(x A) * (x B) takes one product, whose halves a generated kernel then reads.
bool merge_gated_projections(Editor& editor, const Node& node) {
  for (const auto& [gate, values] : either_way(&node, "Mul")) {
    const Node* activation = editor.producer(gate);
    if (!activation || !is_elementwise(*activation) || activation->inputs.size() != 1 ||
        is(*activation, "Cast") || !editor.is_read_once(gate) || !editor.is_read_once(values) ||
        !have_same_shape(editor.facts(gate), editor.facts(values))) {
      continue;
    }
    const Name both = merge_projections(editor, {input(*activation, 0), values});
    if (both.empty()) continue;
    const Names halves = editor.add_with_outputs(
        make_node("Split", {both}, {{"axis", integer(-1)}, {"num_outputs", integer(2)}}), 2);
    editor.replace(
        node, make_node("Mul", {editor.add(with_input(*activation, 0, halves[0])), halves[1]}));
    return true;
  }
  return false;
}

}  // namespace wgk::model::passes

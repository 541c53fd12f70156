#include <algorithm>

#include "model/passes/kit/match.h"
#include "model/passes/passes.h"

namespace wgk::model::passes {

bool fuse_residual_normalizations(Editor& editor, const Node& node) {
  const bool is_centred = is(node, "LayerNormalization");
  if (!is_centred && !is(node, "RMSNormalization")) return false;
  const std::string_view type = is_centred ? "com.microsoft.SkipLayerNormalization"
                                           : "com.microsoft.SkipSimplifiedLayerNormalization";
  const Name& sum = input(node, 0);
  const Facts& rows = editor.facts(sum);
  if (!has_one_output(node) || node.inputs.size() < 2 ||
      node.inputs.size() > (is_centred ? 3 : 2) ||
      !rows.is_last_axis(integer_attribute(node, "axis", -1))) {
    return false;
  }
  // The fused node goes where the Add is, so the weights must not wait for a node.
  const auto is_row = [&](const Name& name) {
    const Facts& facts = editor.facts(name);
    return editor.constant(name) && facts.dtype == rows.dtype &&
           facts.shape == Sizes{rows.size(-1)};
  };
  if (!std::all_of(node.inputs.begin() + 1, node.inputs.end(), is_row)) return false;

  const Node* add = editor.producer(sum);
  for (const auto& [x, skip] : either_way(add, "Add")) {
    if (!have_same_shape(editor.facts(x), rows) || !fits_within(editor.facts(skip), rows) ||
        editor.facts(skip).size(-1) != rows.size(-1) || !editor.offers(type)) {
      continue;
    }
    Node fused = make_node(type, {x, skip, input(node, 1), input(node, 2)},
                           {{"epsilon", number(number_attribute(node, "epsilon", 1e-5))}});
    fused.outputs = {output(node)};
    if (!editor.is_read_once(sum)) fused.outputs = {output(node), "", "", sum};
    editor.replace({add, &node}, std::move(fused));
    return true;
  }
  return false;
}

}  // namespace wgk::model::passes

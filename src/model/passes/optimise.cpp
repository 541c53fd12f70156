#include "model/passes/optimise.h"

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "model/passes/passes.h"

namespace wgk::model::passes {
namespace {

void simplify(Editor& editor) {
  editor.infer_and_sweep({fold_constants, remove_identities, lower_scalars, merge_transposes});
  editor.sweep({restate_shape_arithmetic()});
  editor.sweep({merge_common_subexpressions()});
}

Graph optimise_scope(Graph graph, Context& context, const Editor* outer);

/// Whether a name that the graph defines is also read from around it, and so means two tensors.
bool redefines_any(const Graph& graph, const std::set<Name>& outer_names) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    return std::ranges::any_of(node.outputs,
                               [&](const Name& name) { return outer_names.contains(name); });
  });
}

bool optimise_subgraphs(Editor& editor, const Node& node) {
  if (!has_subgraphs(node) || node.package) return false;
  const std::set<Name> outer_names = names_read_by(node);
  Node changed = node;
  for (auto& [name, attribute] : changed.attributes) {
    if (!attribute.graph || redefines_any(*attribute.graph, outer_names)) continue;
    attribute.graph =
        std::make_shared<const Graph>(optimise_scope(*attribute.graph, editor.context(), &editor));
  }
  editor.replace(node, std::move(changed));
  return true;
}

/// Large patterns go first, since a small one would take their parts.
Graph optimise_scope(Graph graph, Context& context, const Editor* outer) {
  Editor editor(std::move(graph), context, outer);
  simplify(editor);
  editor.sweep({optimise_subgraphs, open_foreign_fusions, recognise_activations,
                recognise_normalizations, absorb_normalization_weights, recognise_rotary,
                absorb_conv_padding, absorb_conv_scales, gemms_to_matmuls, unflatten_matmuls});
  editor.sweep({define_arctangents_at_origin});
  editor.infer_and_sweep({recognise_attention});
  editor.sweep({narrow_attention_masks});
  editor.infer_and_sweep({absorb_attention_layouts, merge_transposes, remove_identities,
                          unflatten_matmuls, merge_gated_projections});
  simplify(editor);
  editor.sweep({absorb_matmul_operands, absorb_column_scales, fuse_epilogues});
  editor.sweep({pack_attention, fuse_residual_normalizations, transposes_to_views});
  editor.sweep({spread_attention_masks, attend_in_dtype_of_cache});
  simplify(editor);
  editor.sweep_backwards(fuse_elementwise());
  return std::move(editor).finish();
}

}  // namespace

Graph optimise(Graph graph, const Target& target) {
  Context context{target, NameSource(graph)};

  return optimise_scope(std::move(graph), context, nullptr);
}

}  // namespace wgk::model::passes

#pragma once

#include "model/passes/kit/editor.h"

// The Rules. docs/optimisation.md says what each does, and in which file.
namespace wgk::model::passes {

bool fold_constants(Editor& editor, const Node& node);
bool remove_identities(Editor& editor, const Node& node);
/// Gives rank 0 to an operand of one element, as the patterns expect.
bool lower_scalars(Editor& editor, const Node& node);
bool open_foreign_fusions(Editor& editor, const Node& node);
bool merge_transposes(Editor& editor, const Node& node);
bool transposes_to_views(Editor& editor, const Node& node);
/// These two remember what they have seen, so each serves for one sweep.
[[nodiscard]] Rule merge_common_subexpressions();
[[nodiscard]] Rule restate_shape_arithmetic();

bool recognise_activations(Editor& editor, const Node& node);
bool recognise_normalizations(Editor& editor, const Node& node);
bool absorb_normalization_weights(Editor& editor, const Node& node);
bool fuse_residual_normalizations(Editor& editor, const Node& node);
bool recognise_rotary(Editor& editor, const Node& node);
bool define_arctangents_at_origin(Editor& editor, const Node& node);

bool recognise_attention(Editor& editor, const Node& node);
bool narrow_attention_masks(Editor& editor, const Node& node);
bool absorb_attention_layouts(Editor& editor, const Node& node);
bool pack_attention(Editor& editor, const Node& node);
bool spread_attention_masks(Editor& editor, const Node& node);
bool attend_in_dtype_of_cache(Editor& editor, const Node& node);

bool absorb_conv_padding(Editor& editor, const Node& node);
bool absorb_conv_scales(Editor& editor, const Node& node);
bool gemms_to_matmuls(Editor& editor, const Node& node);
bool unflatten_matmuls(Editor& editor, const Node& node);
bool absorb_matmul_operands(Editor& editor, const Node& node);
bool absorb_column_scales(Editor& editor, const Node& node);
bool merge_gated_projections(Editor& editor, const Node& node);
bool fuse_epilogues(Editor& editor, const Node& node);

/// For a backward sweep. Identical chains share a package.
[[nodiscard]] Rule fuse_elementwise();

}  // namespace wgk::model::passes

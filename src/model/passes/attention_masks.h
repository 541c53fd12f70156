#pragma once

#include "model/passes/kit/editor.h"

namespace wgk::model::passes {

/// ONNX's Attention hides the keys beyond a short mask. Until spread_attention_masks, this
/// attribute marks a node whose mask must instead be repeated if a run gives it one column.
inline constexpr const char* broadcasts_mask = "wgk.broadcasts_mask";

/// The least float16. A score this low has no weight beside any that a model computes.
inline constexpr double hidden_score = -65504;

/// What a mask does to the keys that come after a query, when the queries are the last keys.
enum class Causality {
  unproved,
  among_others,  ///< It hides them outright, and maybe other keys.
  alone,         ///< It hides them and no others.
};

[[nodiscard]] Causality causality_of(const Editor& editor, const Name& mask, const Size& queries);

}  // namespace wgk::model::passes

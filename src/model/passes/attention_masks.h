#pragma once

#include "model/passes/kit/editor.h"

namespace wgk::model::passes {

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

#pragma once

#include "model/passes/kit/editor.h"

namespace wgk::model::passes {

/// One tensor that has the columns of all the parts, if it costs less than they do: they were split
/// from it, or are projections of one input that can be made as one. Otherwise an empty name.
[[nodiscard]] Name merge_projections(Editor& editor, const Names& parts);

}  // namespace wgk::model::passes

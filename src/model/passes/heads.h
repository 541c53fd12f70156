#pragma once

#include <cstdint>
#include <optional>

#include "model/passes/kit/editor.h"

// Attention's operands are computed as tokens, [batch, tokens, heads * size], and then moved to
// heads, [batch, heads, tokens, size]. The kernels read tokens as they are.
namespace wgk::model::passes {

/// The tokens from which `heads` was made, if those are at hand without a Transpose.
/// Otherwise an empty name.
[[nodiscard]] Name tokens_behind(Editor& editor, const Name& heads);

/// [batch, tokens, heads, size] as tokens, if the last two sizes are constants.
[[nodiscard]] Name merge_heads(Editor& editor, const Name& split);

[[nodiscard]] Name add_heads(Editor& editor, const Name& tokens, std::int64_t count,
                             std::int64_t size);

}  // namespace wgk::model::passes

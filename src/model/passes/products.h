#pragma once

#include <optional>
#include <string_view>

#include "model/passes/kit/editor.h"

namespace wgk::model::passes {

inline constexpr std::string_view fused_matmul = "com.microsoft.FusedMatMul";
inline constexpr std::string_view fused_conv = "com.microsoft.FusedConv";

/// The inputs of both that follow the two operands.
inline constexpr std::size_t bias_input = 2;
inline constexpr std::size_t residual_input = 3;

/// A MatMul or a FusedMatMul of float matrices, as the latter. Unset for any other node.
[[nodiscard]] std::optional<Node> as_fused_matmul(const Editor& editor, const Node* node);

[[nodiscard]] bool has_activation(const Node& product);

}  // namespace wgk::model::passes

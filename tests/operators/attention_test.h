#pragma once

#include <string>
#include <vector>

#include "operators/operator_test.h"

namespace wgk::testing {

inline constexpr const char* multi_head = "com.microsoft.MultiHeadAttention";
inline constexpr const char* group_query = "com.microsoft.GroupQueryAttention";

struct AttentionCall {
  OperatorCall call;
  std::vector<std::string> optional_outputs{};
  std::string only_variant{};
};

/// Expects the reference's outputs of every eligible variant, planned for `profile`.
void expect_attention(const AttentionCall& attention,
                      const plan::DeviceProfile& profile = device().profile());

/// Each has a few of the operator's options, drawn at random. `tokens` bounds the queries and keys.
[[nodiscard]] AttentionCall random_onnx_attention(Draws& draws, std::int64_t tokens);
[[nodiscard]] AttentionCall random_multi_head_attention(Draws& draws, std::int64_t tokens);
[[nodiscard]] AttentionCall random_group_query_attention(Draws& draws, std::int64_t tokens);

}  // namespace wgk::testing

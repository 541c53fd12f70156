#include <gtest/gtest.h>

#include "operators/attention_test.h"
#include "operators/strict_test.h"

namespace wgk::testing {
namespace {

OperatorCall two_tokens_of_one_number() {
  return {"LinearAttention",
          {{"queryT", tensor({1, 2, 1}, {1, 2})},
           {"keyT", tensor({1, 2, 1}, {1})},
           {"valueT", tensor({1, 2, 1}, {8, 6})},
           {"decayT", tensor({1, 2, 1}, {0, -inf})},
           {"betaT", tensor({1, 2, 1}, {0.5})}},
          {{"q_num_heads", 1}, {"kv_num_heads", 1}}};
}

TEST(LinearAttention, ForgetsEverythingAtADecayOfMinusInfinity) {
  expect_output(two_tokens_of_one_number(), tensor({1, 2, 1}, {4, 6}), device().profile());
}

TEST(LinearAttention, RefusesAGateThatItsRuleLacks) {
  OperatorCall call = two_tokens_of_one_number();
  call.attrs.emplace("update_rule", "delta");
  expect_refusal(call, "takes no decayT");
}

TEST(LinearAttention, MatchesTheReferenceOnRandomCalls) {
  const std::vector<std::string> rules{"gated_delta", "linear", "gated", "delta"};
  Draws draws(5);
  for (int round = 0; round < rounds(2); ++round) {
    const std::int64_t batch = draws.size(3);
    const std::int64_t tokens = draws.size(20) - 1;
    const std::int64_t key_heads = draws.size(3);
    const std::int64_t value_heads = key_heads * draws.one_of<std::int64_t>({0, 2});
    const std::int64_t query_heads = key_heads * (value_heads > 0 ? 1 : draws.size(3));
    const std::int64_t heads = std::max(key_heads, value_heads);
    const std::int64_t key_size = draws.size(140);
    const std::int64_t value_size = draws.size(20);
    const std::string& rule = rules[round % rules.size()];
    const DType dtype = draws.one_of(float_types());
    const auto filled = [&](std::int64_t width, const std::vector<double>& values) {
      return tensor({batch, tokens, width}, values, dtype);
    };
    // The keys are short, as the delta rules need for a stable state.
    OperatorCall call{
        "LinearAttention",
        {{"queryT", draws.values(dtype, {batch, tokens, query_heads * key_size})},
         {"keyT", filled(key_heads * key_size, {0.1, -0.05, 0.02, 0.08, -0.12, 0, 0.03})},
         {"valueT", draws.values(dtype, {batch, tokens, heads * value_size})}},
        {{"q_num_heads", query_heads},
         {"kv_num_heads", key_heads},
         {"v_num_heads", value_heads},
         {"update_rule", rule}}};
    if (rule.starts_with("gated")) {
      call.inputs.emplace("decayT", filled(draws.one_of<std::int64_t>({heads, heads * key_size}),
                                           {-0.1, -1, 0, -0.5, -0.02}));
    }
    if (rule.ends_with("delta")) {
      call.inputs.emplace("betaT",
                          filled(draws.one_of<std::int64_t>({heads, 1}), {0.5, 1, 0.25, 0, 0.75}));
    }
    if (draws.between(0, 1) == 0) {
      call.inputs.emplace("pastStateT", draws.values(draws.one_of(float_types()),
                                                     {batch, heads, key_size, value_size}));
    }
    const bool keeps_states = round % 3 == 0;
    expect_attention(
        {call, keeps_states ? std::vector<std::string>{"statesT"} : std::vector<std::string>{}},
        keeps_states ? plan::without_subgroups(device().profile()) : device().profile());
  }
}

}  // namespace
}  // namespace wgk::testing

#include "operators/attention_test.h"

#include <cmath>

#include <gtest/gtest.h>

#include "operators/strict_test.h"
#include "reference/reference.h"

namespace wgk::testing {
namespace {

/// Four queries of 1 on three keys, so that a row's scores are `keys` plus its row of `mask`.
/// The values are 1, 2 and 4.
void expect_weighted_values(const std::vector<double>& keys, const std::vector<double>& mask,
                            const std::vector<double>& want) {
  expect_output({"Attention",
                 {{"q", tensor({1, 1, 4, 1}, {1})},
                  {"k", tensor({1, 1, 3, 1}, keys)},
                  {"v", tensor({1, 1, 3, 1}, {1, 2, 4})},
                  {"attn_mask", tensor({4, 3}, mask)}}},
                tensor({1, 1, 4, 1}, want), device().profile());
}

TEST(Attention, GivesZerosOnlyWhereEveryKeyIsHidden) {
  const double lowest = std::numeric_limits<float>::lowest();
  expect_weighted_values({0},
                         {-inf, -inf, -inf, -inf, 0, 0, -1e5, -1e5, -inf, lowest, lowest, -inf},
                         {0, 3, 1.5, 1.5});
}

TEST(Attention, KeepsHugeScoresFinite) {
  expect_weighted_values({1e30, -1e30, 1e30}, {0}, {2.5});
}

TEST(Attention, PassesOnANaNUnlessItsKeyIsHidden) {
  expect_weighted_values({0, nan, 0}, {0, 0, 0, 0, -inf, 0}, {nan, 2.5});
}

TEST(Attention, PassesOnAnInfinityInTheLastValue) {
  // The last key also fills the rest of its tile, with no weight.
  expect_output({"Attention",
                 {{"q", tensor({1, 1, 1, 1}, {0})},
                  {"k", tensor({1, 1, 3, 1}, {0})},
                  {"v", tensor({1, 1, 3, 1}, {1, 2, inf})}},
                 {},
                 {{"STREAM", "t4_l1_k1"}}},
                tensor({1, 1, 1, 1}, {inf}), device().profile());
}

TEST(Attention, SumsFloat16InFloat32) {
  if (float_types().size() < 2) GTEST_SKIP() << "the device lacks float16";
  // Each product is 160,000, and the weights add up to 5,000.
  const auto filled = [](std::int64_t tokens, double value) {
    return tensor({1, 1, tokens, 4}, {value}, DType::float16);
  };
  expect_output(
      {"Attention", {{"q", filled(1, 200)}, {"k", filled(5000, 200)}, {"v", filled(5000, 60)}}},
      filled(1, 60), device().profile());
}

TEST(Attention, TakesEmptyTensors) {
  for (const auto& [batch, queries, keys] : {std::array{0, 2, 3}, {1, 0, 3}, {1, 2, 0}}) {
    const HostTensor k = tensor({batch, 1, keys, 4}, {1});
    expect_attention(
        {{"Attention", {{"q", tensor({batch, 1, queries, 4}, {1})}, {"k", k}, {"v", k}}},
         {"present_key", "present_value"}});
  }
}

TEST(Attention, ReachesHeadsBeyond65535Workgroups) {
  const Shape shape{65537, 1, 1, 1};
  const HostTensor v = tensor(shape, {1, 2, 3});
  expect_output({"Attention",
                 {{"q", tensor(shape, {1})}, {"k", tensor(shape, {1})}, {"v", v}},
                 {},
                 {{"TILE", "r1k4_r1k4"}, {"STREAM", "t4_l1_k1"}}},
                v, device().profile());
}

TEST(Attention, IsCutBetweenSamplesToFitABinding) {
  plan::DeviceProfile profile = device().profile();
  profile.limits.max_storage_buffer_binding_size = 16384;
  profile.limits.min_storage_buffer_offset_alignment = 256;
  Draws draws(3);
  expect_attention(
      {{multi_head, {{"queryT", draws.values(DType::float32, {12, 32, 24})}}, {{"num_heads", 1}}}},
      profile);
}

TEST(Attention, WorksWithTheTilesOfAGpu) {
  plan::DeviceProfile profile = device().profile();
  profile.is_fallback_adapter = false;
  profile.limits = {};
  Draws draws(4);
  const HostTensor k = draws.values(DType::float32, {1, 1, 150, 36});
  const OperatorCall call{"Attention",
                          {{"q", draws.values(DType::float32, {1, 2, 35, 36})}, {"k", k}, {"v", k}},
                          {{"is_causal", 1}},
                          {{"TILE", "r8k32_r2k8"}, {"STAGE_LOADS", 2}, {"UNROLL", 1}}};
  expect_attention({call}, profile);
  const HostTensor cache = draws.values(DType::float32, {1, 1, 150, 8});
  expect_attention(
      {{"Attention",
        {{"q", draws.values(DType::float32, {1, 3, 1, 8})}, {"k", cache}, {"v", cache}},
        {},
        {{"STREAM", "t32_l2_k2"}, {"SPLITS", 2}, {"TILE", "r4k16_r1k4"}}}},
      profile);
}

TEST(Attention, RefusesATileThatWouldSkipKeys) {
  const HostTensor x = tensor({1, 1, 20, 4}, {0});
  expect_refusal({"Attention", {{"q", x}, {"k", x}, {"v", x}}, {}, {{"TILE", "r8k24_r2k4"}}},
                 "TILE is r8k24_r2k4");
}

/// One token of zeros, so that it weighs all that it sees alike. The caches hold 1, 2 and then NaN.
OperatorCall token_into_cache(double last_key) {
  const HostTensor cache =
      tensor({1, 1, 4, 4}, {1, 1, 1, 1, 2, 2, 2, 2, nan, nan, nan, nan, nan, nan, nan, nan});
  return {group_query,
          {{"queryT", tensor({1, 1, 4}, {0})},
           {"keyT", tensor({1, 1, 4}, {5})},
           {"valueT", tensor({1, 1, 4}, {6})},
           {"keyCacheT", cache},
           {"valueCacheT", cache},
           {"seqlensKT", tensor({1}, {last_key}, DType::int32)}},
          {{"num_heads", 1}, {"kv_num_heads", 1}}};
}

TEST(GroupQueryAttention, UsesAndWritesOnlyTheRowsThatTheLengthCovers) {
  for (const auto& [last_key, mean] : {std::pair{0.0, 6.0}, {2, 3}, {-1, 0}, {4, nan}, {-2, nan}}) {
    const OperatorCall call = token_into_cache(last_key);
    EXPECT_EQ(mismatch(reference::find(group_query)({call.inputs, call.attrs}).at("outputT"),
                       tensor({1, 1, 4}, {mean})),
              "");
    expect_attention({call});
  }
}

TEST(Attention, NamesWhatDoesNotFit) {
  const HostTensor x = tensor({1, 2, 3, 4}, {0});
  const auto with = [&](const std::string& port, const HostTensor& given) {
    OperatorCall call{"Attention", {{"q", x}, {"k", x}, {"v", x}}};
    call.inputs.insert_or_assign(port, given);
    return call;
  };
  expect_refusal(with("k", tensor({1, 2, 3, 5}, {0})), "k has shape [1, 2, 3, 5]");
  expect_refusal(with("v", tensor({1, 2, 2, 4}, {0})), "v has shape [1, 2, 2, 4]");
  expect_refusal(with("q", tensor({1, 3, 3, 4}, {0})), "3 query heads and 2 key heads");
  expect_refusal(with("q", tensor({1, 3, 8}, {0})), "q_num_heads is absent");
  expect_refusal(with("attn_mask", tensor({2, 3}, {0})), "attn_mask has shape [2, 3]");
  expect_refusal(with("attn_mask", tensor({3, 4}, {0})), "longer than the 3 keys");
  expect_refusal(with("past_key", x), "must be used together");
  expect_refusal({multi_head, {{"queryT", tensor({1, 2, 8}, {0})}}, {{"num_heads", 2}}},
                 "3 * heads * size");

  OperatorCall token = token_into_cache(0);
  token.inputs.insert_or_assign("valueCacheT", tensor({1, 1, 3, 4}, {0}));
  expect_refusal(token, "valueCacheT has shape [1, 1, 3, 4]");
}

void expect_random_calls(AttentionCall (*draw)(Draws&, std::int64_t), std::uint64_t seed,
                         int software_rounds) {
  const bool is_software = device().profile().is_fallback_adapter;
  plan::DeviceProfile least = device().profile();
  least.limits = {};
  Draws draws(seed);
  for (int round = 0; round < (is_software ? software_rounds : 24); ++round) {
    expect_attention(draw(draws, is_software ? 40 : 300),
                     round % 2 == 1 ? least : device().profile());
  }
}

TEST(Attention, MatchesTheReferenceOnRandomCalls) {
  expect_random_calls(random_onnx_attention, 1, 1);
}

TEST(MultiHeadAttention, MatchesTheReferenceOnRandomCalls) {
  expect_random_calls(random_multi_head_attention, 2, 2);
}

TEST(GroupQueryAttention, MatchesTheReferenceOnRandomCalls) {
  expect_random_calls(random_group_query_attention, 3, 2);
}

}  // namespace
}  // namespace wgk::testing

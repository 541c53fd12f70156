#include "operators/block_quantized_test.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/elements.h"
#include "core/shape.h"
#include "support/error_message.h"

namespace wgk::testing {
namespace {

plan::DeviceProfile binding_at_most(std::uint64_t bytes) {
  plan::DeviceProfile profile = device().profile();
  profile.limits.max_storage_buffer_binding_size = bytes;
  return profile;
}

TEST(MatMulNBits, MatchesTheReferenceOnRandomShapes) {
  Draws draws(41);
  const bool software = device().profile().is_fallback_adapter;
  for (int round = 0; round < rounds(3); ++round) {
    const auto block_size = draws.one_of<std::int64_t>({16, 32, 32, 64, 128, 256});
    const BlockProduct product{
        .rows = draws.size(software || round % 4 > 0 ? 20 : 300),
        .depth = draws.between(0, 1) ? block_size * draws.size(20) : draws.size(700),
        .columns = draws.size(software ? 70 : 700),
        .bits = std::int64_t{2} << round % 3,
        .block_size = block_size,
        .dtype = draws.one_of(float_types()),
        .zero_points = static_cast<ZeroPoints>((round + round / 3) % 3),
        .bias = draws.between(0, 1) == 0,
        .regrouped = round % 7 == 6};
    OperatorCall call = drawn_block_product(draws, product);
    // The level would let matrix units round the weights.
    if (product.dtype == DType::float16 &&
        device().profile().features.contains(plan::subgroup_matrix_feature)) {
      call.attrs.erase("accuracy_level");
    }
    expect_reference_output(call);
  }
}

TEST(MatMulNBits, StreamsWideLoadsOverSeveralTurns) {
  Draws draws(40);
  for (int round = 0; round < rounds(1); ++round) {
    OperatorCall call = drawn_block_product(draws, {.rows = 1,
                                                    .depth = draws.between(6500, 9000),
                                                    .columns = draws.size(300),
                                                    .zero_points = ZeroPoints::packed});
    call.attrs.erase("accuracy_level");
    call.tunables = {{"LOAD_WORDS", 4},
                     {"LOADS", 2},
                     {"COLUMNS", 2 + round % 7},
                     {"TEAM", 40 >> round % 4},
                     {"THREADS", 128}};
    expect_output(call, reference_output(call), device().profile());
  }
}

TEST(MatMulNBits, SplitsTheSumAmongWorkgroups) {
  Draws draws(42);
  OperatorCall call =
      drawn_block_product(draws, {.rows = 70, .depth = 200, .columns = 9, .bias = true});
  call.tunables = {{"SPLIT_K", 3}};
  expect_output(call, reference_output(call), device().profile());
}

TEST(MatMulNBits, ReadsWeightsThatAreTooLargeToBind) {
  Draws draws(43);
  const OperatorCall call = drawn_block_product(
      draws,
      {.rows = 1, .depth = 96, .columns = 301, .zero_points = ZeroPoints::packed, .bias = true});
  expect_output(call, reference_output(call), binding_at_most(8192));
}

TEST(MatMulNBits, SumsFloat16InFloat32) {
  if (float_types().size() == 1) GTEST_SKIP() << "the device lacks float16";
  // Each block's sum is far beyond the largest float16, and the second nearly takes the first back.
  expect_output({"com.microsoft.MatMulNBits",
                 {{"aT", tensor({32}, {127}, DType::float16)},
                  {"bT", tensor({1, 2, 8}, {0x99}, DType::uint8)},
                  {"scalesT", tensor({2}, {64, -63}, DType::float16)}},
                 {{"K", 32}, {"N", 1}, {"block_size", 16}}},
                tensor({1}, {16 * 127}, DType::float16));
}

TEST(MatMulNBits, KeepsANaNInItsRow) {
  Draws draws(44);
  OperatorCall call = drawn_block_product(draws, {.rows = 2, .depth = 32, .columns = 4});
  write_elements(call.inputs.at("aT"), 32, std::vector{nan});
  expect_output(call, reference_output(call), device().profile());
}

TEST(MatMulNBits, TakesEmptyTensors) {
  Draws draws(45);
  for (const BlockProduct& product : {BlockProduct{.rows = 0, .depth = 32, .columns = 3},
                                      {.rows = 2, .depth = 32, .columns = 0},
                                      {.rows = 2, .depth = 0, .columns = 3, .bias = true}}) {
    expect_reference_output(drawn_block_product(draws, product));
  }
}

TEST(MatMulNBits, ReachesColumnsBeyond65535Workgroups) {
  Draws draws(46);
  OperatorCall call =
      drawn_block_product(draws, {.rows = 1, .depth = 3, .columns = 65537, .block_size = 16});
  call.tunables = {{"THREADS", 1}, {"COLUMNS", 1}};
  expect_output(call, reference_output(call), device().profile());
}

TEST(MatMulNBits, RefusesWeightsOfAnotherShape) {
  Draws draws(47);
  OperatorCall call = drawn_block_product(draws, {.rows = 1, .depth = 64, .columns = 3});
  call.attrs.at("bits") = 8;
  EXPECT_THAT(error_message([&] { expect_output(call, tensor({1, 3}, {0})); }),
              ::testing::HasSubstr("bT has shape [3, 2, 16]\n  it must be [3, 2, 32]"));
}

/// Some of the indices are out of range.
OperatorCall drawn_block_gather(Draws& draws, const Shape& data, const Shape& indices,
                                std::int64_t bits, bool zero_points) {
  const auto block_size = draws.one_of<std::int64_t>({16, 32, 128});
  Shape scales = data;
  scales.back() = ceil_div(data.back() * 8 / bits, block_size);
  OperatorCall call{
      "com.microsoft.GatherBlockQuantized",
      {{"dataT", drawn_multiples(draws, DType::uint8, data, 0, 255)},
       {"indicesT", drawn_multiples(draws, draws.one_of<DType>({DType::int32, DType::int64}),
                                    indices, -data[0] - 1, data[0])},
       {"scalesT", draws.values(draws.one_of(float_types()), scales)}},
      {{"bits", bits}, {"block_size", block_size}, {"quantize_axis", -1}}};
  scales.back() = ceil_div<std::int64_t>(scales.back() * bits, 8);
  if (zero_points)
    call.inputs.emplace("zeroPointsT", drawn_multiples(draws, DType::uint8, scales, 0, 255));
  return call;
}

TEST(GatherBlockQuantized, MatchesTheReferenceOnRandomShapes) {
  Draws draws(48);
  for (int round = 0; round < rounds(12); ++round) {
    Shape data{draws.size(30), draws.size(200)};
    if (round % 4 == 0) data.insert(data.begin() + 1, draws.size(4));
    const auto indices = draws.one_of<Shape>({{}, {draws.size(50)}, {3, draws.size(9)}});
    expect_reference_output(
        drawn_block_gather(draws, data, indices, 2 << round % 3, round % 2 == 0));
  }
}

TEST(GatherBlockQuantized, ReadsATableThatIsTooLargeToBind) {
  Draws draws(49);
  const OperatorCall call = drawn_block_gather(draws, {700, 15}, {150}, 8, true);
  expect_output(call, reference_output(call), binding_at_most(4096));
}

TEST(GatherBlockQuantized, TakesEmptyTensors) {
  Draws draws(50);
  expect_reference_output(drawn_block_gather(draws, {4, 8}, {0}, 4, false));
  expect_reference_output(drawn_block_gather(draws, {0, 8}, {2}, 4, false));
}

TEST(GatherBlockQuantized, ReachesElementsBeyond65535Workgroups) {
  Draws draws(51);
  OperatorCall call = drawn_block_gather(draws, {9, 1}, {65537}, 8, false);
  call.tunables = {{"WORKGROUP_SIZE", 1}};
  expect_reference_output(call);
}

}  // namespace
}  // namespace wgk::testing

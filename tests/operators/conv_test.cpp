#include "operators/conv_test.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/error_message.h"

namespace wgk::testing {
namespace {

using reference::planes_of;
using ::testing::HasSubstr;

Attributes padded_by_one() {
  return {{"pads", {1, 1, 1, 1}}};
}

/// Makes it a FusedConv, with each of the bias and the residual half of the time.
OperatorCall with_random_ending(Draws& draws, OperatorCall call) {
  const HostTensor y = reference_output(call);
  call.op = "com.microsoft.FusedConv";
  if (draws.between(0, 1) == 0)
    call.inputs.emplace("bias", draws.values(y.dtype(), {y.shape()[1]}));
  if (draws.between(0, 1) == 0)
    call.inputs.emplace("zResidual", draws.values(y.dtype(), y.shape()));
  call.attrs.emplace("activation", draws.one_of<std::string>({"", "Relu", "HardSwish", "Tanh"}));
  return call;
}

TEST(Conv, MatchesTheReferenceOnRandomShapes) {
  Draws draws(21);
  for (int round = 0; round < rounds(5); ++round) {
    SCOPED_TRACE(round);
    RandomWindows windows(draws);
    windows.sometimes_pad_automatically(draws);
    const auto groups = draws.one_of<std::int64_t>({1, 1, 2, 5});
    const std::int64_t channels = draws.size(9);
    windows.attrs.emplace("group", groups);
    OperatorCall call =
        random_conv(draws, planes_of(draws.between(1, 3), groups * channels, windows.image),
                    planes_of(groups * draws.size(20), channels, windows.kernel), windows.attrs,
                    draws.one_of(float_types()));
    call.tunables = {{"SPLIT_K", draws.between(0, 3)}, {"BUSY_THREADS", 1 + round % 2 * 1000}};
    expect_reference_output_here(with_random_ending(draws, call));
  }
}

TEST(Conv, FoldsTheBatchIntoThePositionsOfAPointwiseLayer) {
  Draws draws(22);
  for (int round = 0; round < rounds(3); ++round) {
    SCOPED_TRACE(round);
    const std::int64_t channels = draws.size(70);
    const std::int64_t side = 6 + round % 2;
    OperatorCall call = random_conv(draws, {draws.between(2, 5), 2 * channels, side, side},
                                    {2 * draws.between(33, 70), channels, 1, 1}, {{"group", 2}},
                                    draws.one_of(float_types()));
    call.tunables = {{"SPLIT_K", round % 3}};
    expect_reference_output_here(with_random_ending(draws, call));
  }
}

TEST(Conv, WinogradMatchesOnRaggedPatches) {
  Draws draws(23);
  for (int round = 0; round < rounds(3); ++round) {
    SCOPED_TRACE(round);
    const std::int64_t channels = draws.size(24);
    const std::int64_t pad = draws.one_of<std::int64_t>({0, 1, 1, 2});
    OperatorCall call =
        random_conv(draws, {2, channels, draws.between(3, 11), 8 - round % 3},
                    {draws.between(33, 40), channels, 3, 3},
                    {{"pads", {draws.between(0, 2), pad, 1, pad}}}, draws.one_of(float_types()));
    call.tunables = {{"WINOGRAD_SIDE", round % 4 == 2 ? 2 : 4}};
    expect_reference_output_here(with_random_ending(draws, call));
  }
}

TEST(Conv, DepthwiseMatchesAtEachAlignment) {
  Draws draws(24);
  for (const auto& [width, stride] : {std::pair{16, 1}, {16, 2}, {14, 1}, {7, 2}}) {
    OperatorCall call = random_conv(draws, {2, 3, 9, width}, {3, 1, 3, 3}, padded_by_one());
    call.attrs.insert({{"group", 3}, {"strides", {stride, stride}}});
    call.tunables = {{"BUSY_THREADS", 1}};
    expect_reference_output_here(call);
  }
}

TEST(Conv, TakesWindowsTooLargeToUnroll) {
  Draws draws(25);
  expect_reference_output_here(random_conv(draws, {1, 2, 90}, {3, 2, 70}, {{"pads", {35, 30}}}));
  expect_reference_output_here(
      random_conv(draws, {1, 1, 9, 12}, {1, 1, 9, 9}, {{"pads", {4, 4, 4, 4}}}));
}

TEST(Conv, ReadsPatchesThatDoNotOverlap) {
  Draws draws(26);
  expect_reference_output_here(
      random_conv(draws, {3, 3, 16, 24}, {37, 3, 8, 8}, {{"strides", {8, 8}}}));
}

TEST(Conv, MatchesWithTheTilesOfAGpu) {
  Draws draws(29);
  plan::DeviceProfile gpu = device().profile();
  gpu.is_fallback_adapter = false;
  for (int round = 0; round < rounds(2); ++round) {
    SCOPED_TRACE(round);
    const std::int64_t channels = draws.between(16, 100);
    const std::int64_t taps = 1 + round % 2;
    OperatorCall call =
        random_conv(draws, {draws.between(1, 3), channels, 12, draws.between(3, 20)},
                    {draws.between(33, 140), channels, taps, taps});
    // The fewer the cores, the larger the tile.
    call.tunables = {{"COMPUTE_UNITS", std::vector{1, 132, 8}[round % 3]}};
    call = with_random_ending(draws, call);
    expect_output(call, reference_output(call), gpu);
  }
}

TEST(Conv, ChoosesATileWithinTheDefaultLimits) {
  Draws draws(30);
  plan::DeviceProfile gpu = device().profile();
  gpu.is_fallback_adapter = false;
  gpu.limits = {};
  const OperatorCall call = random_conv(draws, {1, 256, 4, 4}, {40, 256, 1, 1});
  expect_output(call, reference_output(call), gpu);
}

TEST(Conv, RefusesATileThatDoesNotDivide) {
  Draws draws(31);
  OperatorCall call = random_conv(draws, {1, 1, 4}, {40, 1, 1});
  for (const char* tile :
       {"large", "64x64x16", "60x64x16/8x8x16", "64x64x16/8x8x12", "-8x4x4/4x4x4"}) {
    call.tunables = {{"TILE", tile}};
    EXPECT_THAT(error_message([&] { expect_reference_output(call); }), HasSubstr("tunable TILE"));
  }
}

TEST(Conv, SumsFloat16InFloat32) {
  const DType narrow = float_types().back();
  expect_output(
      {"Conv",
       {{"x", tensor({1, 4096, 1}, {1}, narrow)}, {"w", tensor({1, 4096, 1}, {1}, narrow)}}},
      tensor({1, 1, 1}, {4096}, narrow));
}

TEST(Conv, KeepsAnInfinityWithinItsWindows) {
  expect_output(
      {"Conv",
       {{"x", tensor({2, 1, 4}, {1, 2, 3, inf, 4, 5, 6, 7})}, {"w", tensor({1, 1, 2}, {1})}},
       {{"pads", {1, 0}}}},
      tensor({2, 1, 4}, {1, 3, 5, inf, 4, 9, 11, 13}));
}

TEST(Conv, TakesEmptyTensors) {
  const HostTensor bias = tensor({2}, {5, 7});
  const auto conv = [&](const Shape& x, const Shape& w) {
    return OperatorCall{
        "Conv", {{"x", tensor(x, {1})}, {"w", tensor(w, {1})}, {"bias", bias}}, padded_by_one()};
  };
  expect_output(conv({0, 1, 3, 3}, {2, 1, 3, 3}), tensor({0, 2, 3, 3}, {0}));
  expect_output(conv({1, 0, 1, 1}, {2, 0, 3, 3}), tensor({1, 2, 1, 1}, {5, 7}));
  expect_output(conv({1, 1, 0, 0}, {2, 1, 2, 2}), tensor({1, 2, 1, 1}, {5, 7}));
}

TEST(Conv, ReachesOutputsBeyond65535Workgroups) {
  Draws draws(27);
  OperatorCall call = random_conv(draws, {1, 66'001, 1}, {66'001, 1, 1}, {{"group", 66'001}});
  call.tunables = {{"WORKGROUP_SIZE", 1}, {"TILE", "8x4x4/4x4x4"}};
  expect_reference_output_here(call);
}

TEST(Conv, SplitsABatchThatIsTooLargeToBind) {
  Draws draws(28);
  OperatorCall call = random_conv(draws, {9, 3, 11, 13}, {4, 3, 3, 3}, padded_by_one());
  call.op = "com.microsoft.FusedConv";
  call.inputs.emplace("zResidual", draws.values(DType::float32, {9, 4, 11, 13}));
  plan::DeviceProfile profile = device().profile();
  profile.limits.max_storage_buffer_binding_size = 16384;
  profile.limits.min_storage_buffer_offset_alignment = 256;
  expect_output(call, reference_output(call), profile);
}

TEST(Conv, NamesWhatDoesNotFit) {
  const auto refusal = [](const Attributes& attrs, const cases::Tensors& inputs = {}) {
    OperatorCall call{"com.microsoft.FusedConv", inputs, attrs};
    call.inputs.insert({{"x", tensor({1, 2, 4}, {1})}, {"w", tensor({2, 2, 3}, {1})}});
    return error_message([&] { expect_output(call, tensor({1}, {0})); });
  };
  EXPECT_THAT(refusal({{"group", 3}}), HasSubstr("divides 2"));
  EXPECT_THAT(refusal({{"group", 2}}), HasSubstr("x must have 4 channels"));
  EXPECT_THAT(refusal({{"kernel_shape", Shape{2}}}), HasSubstr("kernel_shape must be [3]"));
  EXPECT_THAT(refusal({{"pads", Shape{1}}}), HasSubstr("pads must list 2 numbers"));
  EXPECT_THAT(refusal({{"strides", Shape{0}}}), HasSubstr("whole numbers from 1"));
  EXPECT_THAT(refusal({{"dilations", Shape{2}}}), HasSubstr("must fit the padded axis"));
  EXPECT_THAT(refusal({{"auto_pad", "VALID"}, {"pads", {1, 1}}}), HasSubstr("only one of them"));
  EXPECT_THAT(refusal({}, {{"bias", tensor({3}, {1})}}), HasSubstr("must have shape [2]"));
  EXPECT_THAT(refusal({}, {{"zResidual", tensor({1, 2, 4}, {1})}}), HasSubstr("has size 2"));
}

}  // namespace
}  // namespace wgk::testing

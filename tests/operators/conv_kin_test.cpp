#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "harness/every_variant.h"
#include "operators/conv_test.h"
#include "package/package.h"
#include "reference/reference.h"
#include "support/error_message.h"

namespace wgk::testing {
namespace {

using reference::planes_of;
using ::testing::HasSubstr;

std::string conv_refusal(const OperatorCall& call) {
  return error_message([&] { expect_output(call, tensor({1}, {0})); });
}

HostTensor listed_sizes(const Shape& sizes) {
  return {Shape{std::ssize(sizes)}, sizes};
}

Shape window_grid(const RandomWindows& windows) {
  return reference::windows_over({{}, windows.attrs}, windows.image, windows.kernel).grid;
}

TEST(ConvTranspose, MatchesTheReferenceOnRandomShapes) {
  Draws draws(31);
  for (int round = 0; round < rounds(4); ++round) {
    SCOPED_TRACE(round);
    RandomWindows windows(draws);
    windows.sometimes_pad_automatically(draws);
    const DType dtype = draws.one_of(float_types());
    const std::int64_t groups = draws.between(1, 3);
    const std::int64_t channels = draws.size(12);
    const std::int64_t filters = draws.size(6);
    OperatorCall call{
        "ConvTranspose",
        {{"x",
          draws.values(dtype, planes_of(draws.between(1, 2), groups * channels, windows.image))},
         {"w", random_weights(draws, dtype, planes_of(groups * channels, filters, windows.kernel),
                              channels * element_count(windows.kernel))}},
        windows.attrs,
        {{"WORKGROUP_SIZE", round % 2 == 0 ? 2 : 256}}};
    call.attrs.emplace("group", groups);
    if (round % 3 > 0) call.inputs.emplace("bias", draws.values(dtype, {groups * filters}));
    Shape extra = reference::per_axis_attribute({{}, call.attrs}, "strides", windows.image.size());
    for (std::int64_t& stride : extra) stride = draws.between(0, stride - 1);
    call.attrs.emplace("output_padding", extra);
    if (round % 4 == 3) {
      Shape wanted = reference::spatial_sizes(reference_output(call).shape());
      for (std::int64_t& size : wanted) size += draws.between(-1, 2);
      call.attrs.emplace("output_shape", wanted);
    }
    expect_reference_output_here(call);
  }
}

TEST(ConvTranspose, ServesFourChannelsWithOneThread) {
  Draws draws(32);
  expect_reference_output_here({"ConvTranspose",
                                {{"x", draws.values(DType::float32, {2, 4, 8, 8})},
                                 {"w", random_weights(draws, DType::float32, {4, 6, 4, 4}, 8)},
                                 {"bias", draws.values(DType::float32, {12})}},
                                {{"group", 2}, {"strides", {2, 2}}, {"pads", {1, 1, 1, 1}}},
                                {{"WORKGROUP_SIZE", 4}}});
}

TEST(ConvTranspose, GivesTheBiasWithoutInputs) {
  OperatorCall call{
      "ConvTranspose",
      {{"x", tensor({1, 0, 1}, {0})}, {"w", tensor({0, 1, 3}, {1})}, {"bias", tensor({1}, {5})}}};
  expect_output(call, tensor({1, 1, 3}, {5}));
  call.inputs.at("x") = tensor({1, 1, 0}, {0});
  call.inputs.at("w") = tensor({1, 1, 3}, {1});
  expect_output(call, tensor({1, 1, 2}, {5}));
}

TEST(ConvTranspose, NamesWhatDoesNotFit) {
  const auto refusal = [](const Attributes& attrs) {
    return conv_refusal(
        {"ConvTranspose", {{"x", tensor({1, 2, 2}, {1})}, {"w", tensor({2, 1, 2}, {1})}}, attrs});
  };
  EXPECT_THAT(refusal({{"output_padding", Shape{1}}}), HasSubstr("from 0 to 0"));
  EXPECT_THAT(refusal({{"output_shape", {1, 1, 3}}}), HasSubstr("must list 1 numbers"));
  EXPECT_THAT(refusal({{"output_shape", Shape{-1}}}), HasSubstr("whole numbers from 0"));
  EXPECT_THAT(refusal({{"pads", {2, 2}}}), HasSubstr("negative size"));
}

TEST(Col2Im, MatchesTheReferenceOnRandomShapes) {
  Draws draws(33);
  for (int round = 0; round < rounds(6); ++round) {
    SCOPED_TRACE(round);
    const RandomWindows windows(draws);
    const Shape columns{draws.between(1, 2), draws.size(8) * element_count(windows.kernel),
                        element_count(window_grid(windows))};
    expect_reference_output_here({"Col2Im",
                                  {{"input", draws.values(draws.one_of(float_types()), columns)},
                                   {"image_shape", listed_sizes(windows.image)},
                                   {"block_shape", listed_sizes(windows.kernel)}},
                                  windows.attrs});
  }
}

TEST(Col2Im, NamesWhatDoesNotFit) {
  const auto refusal = [](const Shape& image, const Shape& block, const Attributes& attrs = {}) {
    return conv_refusal({"Col2Im",
                         {{"input", tensor({1, 4, 4}, {1})},
                          {"image_shape", listed_sizes(image)},
                          {"block_shape", listed_sizes(block)}},
                         attrs});
  };
  EXPECT_THAT(refusal({3, 4}, {2, 2}), HasSubstr("has 6 blocks"));
  EXPECT_THAT(refusal({3, 3}, {3, 1}), HasSubstr("must divide 4"));
  EXPECT_THAT(refusal({3, 3}, {4, 1}), HasSubstr("must fit the padded image"));
  EXPECT_THAT(refusal({3, 3}, {2, 2}, {{"strides", {1, 0}}}), HasSubstr("whole numbers from 1"));
}

TEST(DeformConv, MatchesTheReferenceOnRandomShapes) {
  Draws draws(34);
  for (int round = 0; round < rounds(3); ++round) {
    SCOPED_TRACE(round);
    const RandomWindows windows(draws);
    const DType dtype = draws.one_of(float_types());
    const std::int64_t groups = draws.between(1, 2);
    const std::int64_t offset_groups = draws.between(1, 3);
    const std::int64_t channels = offset_groups * draws.size(9);
    const std::int64_t fields = offset_groups * element_count(windows.kernel);
    const Shape grid = window_grid(windows);
    OperatorCall call =
        random_conv(draws, planes_of(2, groups * channels, windows.image),
                    planes_of(groups * 3, channels, windows.kernel), windows.attrs, dtype);
    call.op = "DeformConv";
    call.attrs.insert({{"group", groups}, {"offset_group", offset_groups}});
    call.inputs.emplace("offset",
                        draws.values(dtype, planes_of(2, fields * std::ssize(grid), grid)));
    if (round % 2 == 0)
      call.inputs.emplace("mask", draws.values(dtype, planes_of(2, fields, grid)));
    if (round % 3 == 0) call.inputs.emplace("bias", draws.values(dtype, {groups * 3}));
    expect_reference_output_here(call);
  }
}

TEST(DeformConv, TakesAnImageWhoseSamplesAreTooManyToBind) {
  Draws draws(35);
  OperatorCall call = random_conv(draws, {1, 12, 10, 10}, {32, 6, 3, 3}, {{"group", 2}});
  call.op = "DeformConv";
  call.inputs.emplace("offset", draws.values(DType::float32, {1, 18, 8, 8}));
  plan::DeviceProfile profile = device().profile();
  profile.limits.max_storage_buffer_binding_size = 16384;
  expect_output(call, reference_output(call), profile);
}

TEST(DeformConv, ReadsZeroAtWildOffsets) {
  OperatorCall call{"DeformConv",
                    {{"x", tensor({1, 1, 5}, {7})},
                     {"w", tensor({1, 1, 1}, {1})},
                     {"offset", tensor({1, 1, 5}, {nan, -inf, 0x1p32, -1e9, 0.5})}}};
  expect_output(call, tensor({1, 1, 5}, {0, 0, 0, 0, 3.5}));
  call.inputs.at("offset") = tensor({1, 2, 5}, {0});
  EXPECT_THAT(conv_refusal(call), HasSubstr("size 1 on axis 1"));
}

TEST(CausalConvWithState, MatchesTheReferenceOnRandomShapes) {
  Draws draws(35);
  for (int round = 0; round < rounds(8); ++round) {
    SCOPED_TRACE(round);
    const DType dtype = draws.one_of(float_types());
    const std::int64_t channels = draws.size(40);
    const std::int64_t taps = draws.between(1, 4);
    const std::int64_t dilation = draws.between(1, 3);
    cases::Tensors inputs{
        {"inputT", draws.values(dtype, {2, channels, round == 0 ? 0 : draws.size(64)})},
        {"weightT", random_weights(draws, dtype, {channels, 1, taps}, taps)}};
    if (round % 2 == 0)
      inputs.emplace("pastStateT", draws.values(dtype, {2, channels, (taps - 1) * dilation}));
    if (round % 4 < 2) inputs.emplace("biasT", draws.values(dtype, {channels}));
    const Attributes attrs{{"dilation", dilation},
                           {"activation", round % 3 == 0 ? "none" : "silu"}};

    const auto runs =
        harness::run_every_variant(device(), *package::find_builtin("CausalConvWithState"),
                                   device().profile(), inputs, {.attrs = attrs});

    for (const auto& [port, want] :
         reference::find("ai.onnx.CausalConvWithState")({inputs, attrs})) {
      EXPECT_EQ(mismatch(runs.at(0).outputs.at(port), want), "") << port;
    }
  }
}

}  // namespace
}  // namespace wgk::testing

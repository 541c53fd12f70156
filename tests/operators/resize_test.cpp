#include <numeric>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "harness/every_variant.h"
#include "operators/operator_test.h"
#include "package/package.h"
#include "support/error_message.h"

namespace wgk::testing {
namespace {

HostTensor resize_ramp(std::int64_t size) {
  std::vector<double> values(size);
  std::iota(values.begin(), values.end(), 0);
  return tensor({size}, values);
}

Attribute::List resize_numbers(const std::vector<double>& numbers) {
  return {numbers.begin(), numbers.end()};
}

TEST(Resize, RoundsToTheElementThatWholeNumbersGive) {
  for (const auto& [size, resized] : {std::pair{11, 165}, {49, 7}, {44'100, 480'000}}) {
    std::vector<double> floors;
    std::vector<double> nearest;
    for (std::int64_t i = 0; i < resized; ++i) {
      const std::int64_t below = i * size / resized;
      const std::int64_t closest = ((2 * i + 1) * size - 1) / (std::int64_t{2} * resized);
      floors.push_back(static_cast<double>(below));
      nearest.push_back(static_cast<double>(closest));
    }
    OperatorCall call{"Resize", {{"x", resize_ramp(size)}}, {{"sizes", Shape{resized}}}};
    expect_output(call, tensor({resized}, nearest), device().profile());
    call.attrs.insert(
        {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}});
    expect_output(call, tensor({resized}, floors), device().profile());
  }
}

TEST(Resize, TakesAFloat32ScaleForTheRatioThatItStandsFor) {
  const Attributes third{{"scales", resize_numbers({double{1.0F / 3}})}};
  expect_output({"Upsample", {{"x", resize_ramp(9)}}, third}, tensor({3}, {0, 3, 6}));
  const Attributes most{{"scales", resize_numbers({double{0.7F}})}};
  expect_output({"Upsample", {{"x", resize_ramp(10)}}, most}, tensor({7}, {0, 1, 2, 4, 5, 7, 8}));
}

TEST(Resize, UpsampleReadsScalesFromATensor) {
  for (const char* mode : {"nearest", "linear"}) {
    const OperatorCall call{"Upsample",
                            {{"x", Draws(2).values(DType::float32, {2, 3, 20, 701})},
                             {"scales", tensor({4}, {1, 2, 1.1, 2.37})}},
                            {{"mode", mode}}};
    const HostTensor want = reference_output(call);
    const auto runs = harness::run_every_variant(
        device(), *package::find_builtin("Upsample"), device().profile(), call.inputs,
        {.attrs = call.attrs, .outputs = {{"y", {.shape = want.shape()}}}});
    EXPECT_EQ(mismatch(runs.at(0).outputs.at("y"), want), "") << mode;
  }
}

TEST(Resize, CopiesSpecialValuesAndLargeIntegersInNearestMode) {
  const Attributes doubling{{"scales", Shape{2}}};
  expect_output({"Resize", {{"x", tensor({3}, {nan, -inf, 1})}}, doubling},
                tensor({6}, {nan, nan, -inf, -inf, 1, 1}));
  expect_output({"Resize", {{"x", tensor({1}, {2147483647}, DType::int32)}}, doubling},
                tensor({2}, {2147483647}, DType::int32));
}

TEST(Resize, TakesEmptyAndLargeTensors) {
  const Attributes wider{{"scales", Shape{1, 3}}};
  expect_output({"Resize", {{"x", tensor({0, 2}, {0})}}, wider}, tensor({0, 6}, {0}));
  const OperatorCall call{"Resize",
                          {{"x", Draws(3).values(DType::float32, {1, 22'001})}},
                          wider,
                          {{"WORKGROUP_SIZE", 1}}};
  expect_reference_output(call);
}

TEST(Resize, NamesTheAttributeThatDoesNotFit) {
  const auto refusal = [](const Attributes& attrs) {
    return error_message(
        [&] { expect_output({"Resize", {{"x", resize_ramp(2)}}, attrs}, resize_ramp(2)); });
  };
  EXPECT_THAT(refusal({{"scales", Shape{0}}}), ::testing::HasSubstr("must be positive"));
  EXPECT_THAT(refusal({{"sizes", Shape{1, 1}}}), ::testing::HasSubstr("sizes must list 1"));
  EXPECT_THAT(refusal({{"sizes", Shape{1}}, {"scales", Shape{1}}}),
              ::testing::HasSubstr("only one"));
}

TEST(Resize, MatchesTheReferenceOnRandomShapes) {
  Draws draws(12);
  const std::vector<std::string> modes{"nearest", "linear", "cubic"};
  const std::vector<std::string> transforms{
      "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",  "align_corners",
      "asymmetric", "tf_crop_and_resize",   "tf_half_pixel_for_nn"};
  for (int round = 0; round < rounds(28); ++round) {
    const std::int64_t rank = draws.one_of<std::int64_t>({1, 2, 3, 4, 4, 4, 5, 8});
    Shape shape;
    Shape axes;
    Shape sizes;
    std::vector<double> scales;
    for (std::int64_t axis = 0; axis < rank; ++axis) {
      shape.push_back(draws.size(axis < rank - 2 ? 3 : 30));
      if (axes.size() == 3 || (draws.between(0, 3) == 0 && axis != rank / 2)) continue;
      axes.push_back(draws.between(0, 1) == 0 ? axis : axis - rank);
      sizes.push_back(draws.size(3 * shape.back()));
      scales.push_back(draws.one_of<double>({0.3F, 0.5, 1, 1.25, 2, 2.7F}));
    }
    std::vector<double> roi(2 * axes.size());
    for (double& end : roi) end = static_cast<double>(draws.between(-2, 12)) / 10;

    OperatorCall call{
        "Resize",
        {{"x", draws.values(draws.one_of(float_types()), shape)}},
        {{"axes", axes},
         {"roi", resize_numbers(roi)},
         {"mode", modes[round % 3]},
         {"coordinate_transformation_mode", transforms[round % 7]},
         {"nearest_mode",
          draws.one_of<std::string>({"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})},
         {"keep_aspect_ratio_policy",
          draws.one_of<std::string>({"stretch", "stretch", "not_larger", "not_smaller"})},
         {"antialias", draws.one_of<int>({0, 0, 1})},
         // That transformation can put a point where no weight is left inside.
         {"exclude_outside", round % 7 == 6 ? 0 : draws.between(0, 1)},
         {"cubic_coeff_a", draws.one_of<double>({-0.75, -0.5})},
         {"extrapolation_value", 2.5}},
        {{"BUSY_THREADS", 1}}};
    if (round % 2 == 0) {
      call.attrs.emplace("sizes", sizes);
    } else {
      call.attrs.emplace("scales", resize_numbers(scales));
    }
    expect_output(call, reference_output(call), device().profile());
  }
}

}  // namespace
}  // namespace wgk::testing

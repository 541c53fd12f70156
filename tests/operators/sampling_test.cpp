#include <gtest/gtest.h>

#include "operators/operator_test.h"

namespace wgk::testing {
namespace {

OperatorCall align_region(const HostTensor& x, const std::vector<double>& roi, double image = 0) {
  return {"RoiAlign",
          {{"x", x},
           {"rois", tensor({1, 4}, roi)},
           {"batch_indices", tensor({1}, {image}, DType::int64)}}};
}

TEST(GridSample, ReadsNothingForPointsFarOutside) {
  OperatorCall call{
      "GridSample",
      {{"x", tensor({1, 1, 2}, {inf, 5})}, {"grid", tensor({1, 4, 1}, {nan, -inf, 1e30, -3})}}};
  expect_output(call, tensor({1, 1, 4}, {0}));
  call.inputs.at("x") = tensor({1, 1, 2}, {4, 5});
  call.attrs.emplace("padding_mode", "border");
  expect_output(call, tensor({1, 1, 4}, {4, 4, 5, 4}));
}

TEST(GridSample, TakesEmptyGridsAndOnesBeyond65535Workgroups) {
  Draws draws(4);
  for (const std::int64_t points : {0, 66'001}) {
    expect_reference_output({"GridSample",
                             {{"x", draws.values(DType::float32, {1, 1, 1000})},
                              {"grid", draws.values(DType::float32, {1, points, 1})}},
                             {},
                             {{"WORKGROUP_SIZE", 1}}});
  }
}

TEST(GridSample, MatchesTheReferenceOnRandomShapes) {
  Draws draws(13);
  const std::vector<std::string> modes{"nearest", "linear", "cubic"};
  const std::vector<std::string> paddings{"zeros", "border", "reflection"};
  for (int round = 0; round < rounds(18); ++round) {
    const auto axes = draws.one_of<std::int64_t>({1, 2, 2, 3, 4});
    Shape shape{draws.between(1, 2), draws.size(round % 3 == 2 ? 2 : 9)};
    Shape grid{shape[0]};
    for (std::int64_t axis = 0; axis < axes; ++axis) {
      shape.push_back(draws.size(axes > 2 ? 5 : 40));
      grid.push_back(draws.between(2, 6));
    }
    grid.push_back(axes);
    const OperatorCall call{"GridSample",
                            {{"x", draws.values(draws.one_of(float_types()), shape)},
                             {"grid", draws.values(draws.one_of(float_types()), grid)}},
                            {{"mode", modes[round % 3]},
                             {"padding_mode", paddings[round / 3 % 3]},
                             {"align_corners", round % 2}}};
    expect_output(call, reference_output(call), device().profile());
  }
}

TEST(AffineGrid, MatchesTheReferenceOnRandomShapes) {
  Draws draws(14);
  for (int round = 0; round < rounds(6); ++round) {
    const std::int64_t axes = 2 + round % 2;
    Shape size{round == 5 ? 0 : draws.between(1, 3), 3};
    for (std::int64_t axis = 0; axis < axes; ++axis) size.push_back(draws.size(30));
    expect_reference_output(
        {"AffineGrid",
         {{"theta", draws.values(draws.one_of(float_types()), {size[0], axes, axes + 1})}},
         {{"size", size}, {"align_corners", round / 2 % 2}}});
  }
}

TEST(RoiAlign, CountsSamplesWithoutTrustingADivision) {
  // With 11 samples to a bin, each lies on an element, and the maximum is that element.
  OperatorCall call = align_region(tensor({1, 1, 1, 165}, {1}), {0, 0, 165, 1});
  call.attrs = {{"mode", "max"}, {"output_width", 15}};
  expect_output(call, tensor({1, 1, 1, 15}, {1}));
}

TEST(RoiAlign, GivesZerosForARegionThatMissesTheImages) {
  const HostTensor x = tensor({1, 1, 3, 3}, {1});
  const HostTensor zero = tensor({1, 1, 1, 1}, {0});
  expect_output(align_region(x, {0, 0, 2, 2}, 1), zero);
  expect_output(align_region(x, {2, 2, 0, 0}), zero);
  expect_output(align_region(x, {-1e15, -1e15, 1e15, 1e15}), zero);
}

TEST(RoiAlign, KeepsNegativesAndNaNInAMaximum) {
  OperatorCall call =
      align_region(tensor({1, 2, 2, 2}, {-4, -8, -8, -8, 1, nan, 1, 1}), {0.5, 0.5, 1.5, 1.5});
  call.attrs.emplace("mode", "max");
  expect_output(call, tensor({1, 2, 1, 1}, {-1, nan}));
}

TEST(RoiAlign, MatchesTheReferenceOnRandomShapes) {
  Draws draws(15);
  for (int round = 0; round < rounds(8); ++round) {
    const DType dtype = draws.one_of(float_types());
    const std::int64_t regions = round == 7 ? 0 : draws.size(20);
    // A sample at the very edge counts fully or not at all, so these keep off whole numbers.
    std::vector<double> corners(80);
    for (double& corner : corners) corner = static_cast<double>(draws.between(-4, 20)) + 3.0 / 64;
    const OperatorCall call{
        "RoiAlign",
        {{"x", draws.values(dtype, {2, draws.size(9), draws.size(9), draws.size(9)})},
         {"rois", tensor({regions, 4}, corners, dtype)},
         {"batch_indices", tensor({regions}, {1, 0, 0}, DType::int64)}},
        {{"mode", round % 2 == 0 ? "avg" : "max"},
         {"coordinate_transformation_mode", round % 4 < 2 ? "half_pixel" : "output_half_pixel"},
         {"output_height", draws.between(1, 3)},
         {"output_width", draws.between(1, 4)},
         {"sampling_ratio", draws.between(0, 2)},
         {"spatial_scale", 0.5}}};
    expect_output(call, reference_output(call), device().profile());
  }
}

}  // namespace
}  // namespace wgk::testing

#include <algorithm>

#include <gtest/gtest.h>

#include "operators/operator_test.h"

namespace wgk::testing {
namespace {

OperatorCall pad(const HostTensor& data, const Shape& pads, const std::string& mode = "constant") {
  return {"Pad", {{"data", data}}, {{"pads", pads}, {"mode", mode}}};
}

HostTensor row(const std::vector<double>& values) {
  return tensor({std::ssize(values)}, values);
}

TEST(Pad, RepeatsAnAxisThatIsShorterThanItsPad) {
  expect_output(pad(row({1, 2, 3}), {4, 0}, "reflect"), row({1, 2, 3, 2, 1, 2, 3}));
  expect_output(pad(row({1, 2, 3}), {4, 0}, "wrap"), row({3, 1, 2, 3, 1, 2, 3}));
  expect_output(pad(row({7}), {2, 3}, "reflect"), row({7, 7, 7, 7, 7, 7}));
}

TEST(Pad, CropsBeforeItPads) {
  const HostTensor data = row({1, 2, 3, 4});
  expect_output(pad(data, {-1, 2}), row({2, 3, 4, 0, 0}));
  expect_output(pad(data, {-1, 2}, "wrap"), row({2, 3, 4, 2, 3}));
  expect_output(pad(data, {-1, 2}, "reflect"), row({2, 3, 4, 3, 2}));
  expect_output(pad(data, {-1, 2}, "edge"), row({2, 3, 4, 4, 4}));
}

TEST(Pad, FillsTheOutputOfAnEmptyInput) {
  OperatorCall call = pad(tensor({0, 3}, {0}), {1, 0, 1, 0});
  expect_output(call, tensor({2, 3}, {0}));
  call.inputs.emplace("constant_value", tensor({}, {5}));
  expect_output(call, tensor({2, 3}, {5}));
}

TEST(Pad, KeepsAllOfAnInt64) {
  constexpr std::int64_t large = (std::int64_t{1} << 60) + 1;
  OperatorCall call = pad(HostTensor({2}, std::vector{large, -large}), {1, 0});
  call.inputs.emplace("constant_value", HostTensor(Shape{}, std::vector{large + 2}));
  expect_output(call, HostTensor({3}, std::vector{large + 2, large, -large}));
}

TEST(Pad, ReachesElementsBeyond65535Workgroups) {
  OperatorCall call = pad(Draws(4).values(DType::float32, {1100, 1001}), {1, 1, 0, 1}, "reflect");
  call.tunables = {{"WORKGROUP_SIZE", 1}};
  expect_reference_output(call);
}

TEST(Pad, MatchesTheReferenceOnRandomShapes) {
  Draws draws(5);
  std::vector<DType> dtypes = float_types();
  dtypes.insert(dtypes.end(), {DType::float32, dtypes.back(), DType::int64, DType::uint8});
  for (int round = 0; round < rounds(64); ++round) {
    const std::int64_t rank = draws.between(1, round % 8 == 0 ? 9 : 4);
    Shape shape(rank);
    Shape pads(2 * rank);
    std::int64_t room = 20'000;
    for (std::int64_t axis = rank - 1; axis >= 0; --axis) {
      shape[axis] = draws.size(std::clamp<std::int64_t>(room, 1, 300));
      if (draws.between(0, 2) > 0 && room > 4) {
        const std::int64_t crop = (shape[axis] - 1) / 2;
        for (const std::int64_t side : {axis, rank + axis}) {
          pads[side] = draws.one_of<std::int64_t>({0, 1, 4, draws.between(-crop, 9)});
        }
      }
      room /= shape[axis] + pads[axis] + pads[rank + axis];
    }
    const DType dtype = draws.one_of(dtypes);
    const auto mode = draws.one_of<std::string>({"constant", "reflect", "edge", "wrap"});
    OperatorCall call = pad(draws.values(dtype, shape), pads, mode);
    if (round % 3 == 0) call.inputs.emplace("constant_value", draws.values(dtype, {}));
    expect_output(call, reference_output(call), device().profile());
  }
}

}  // namespace
}  // namespace wgk::testing

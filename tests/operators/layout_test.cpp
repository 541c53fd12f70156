#include <gtest/gtest.h>

#include "operators/mover_test.h"

namespace wgk::testing::mover {
namespace {

OperatorCall transpose(const HostTensor& x, const Shape& perm) {
  return {"Transpose", {{"x", x}}, {{"perm", perm}}};
}

OperatorCall slice(const HostTensor& data, const Shape& starts, const Shape& ends,
                   const Shape& axes, const Shape& steps = {}) {
  OperatorCall call{"Slice",
                    {{"data", data},
                     {"starts", integers(starts)},
                     {"ends", integers(ends)},
                     {"axes", integers(axes)}}};
  if (!steps.empty()) call.inputs.emplace("steps", integers(steps));
  return call;
}

Shape shuffled_axes(Draws& draws, std::int64_t rank) {
  Shape axes;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    axes.insert(axes.begin() + draws.between(0, axis), axis);
  }
  return axes;
}

TEST(Transpose, TellsApartOrdersOfOneShape) {
  const HostTensor x = tensor({2, 2, 2}, {0, 1, 2, 3, 4, 5, 6, 7});
  expect_output(transpose(x, {0, 2, 1}), tensor({2, 2, 2}, {0, 2, 1, 3, 4, 6, 5, 7}));
  expect_output(transpose(x, {1, 0, 2}), tensor({2, 2, 2}, {0, 1, 4, 5, 2, 3, 6, 7}));
  expect_output(transpose(x, {2, 1, 0}), tensor({2, 2, 2}, {0, 4, 2, 6, 1, 5, 3, 7}));
}

TEST(Transpose, KeepsSpecialValues) {
  for (const DType dtype : float_types()) {
    expect_output(transpose(tensor({2, 3}, {nan, inf, 1, -inf, 2, 3}, dtype), {1, 0}),
                  tensor({3, 2}, {nan, -inf, inf, 2, 1, 3}, dtype));
  }
}

TEST(Transpose, FitsLongThinTilesInTheDefaultLimits) {
  for (const DType dtype : float_types()) {
    expect_reference_output(transpose(Draws(1).values(dtype, {4100, 2}), {1, 0}));
    expect_reference_output(transpose(Draws(1).values(dtype, {3, 4100}), {1, 0}));
  }
}

TEST(Transpose, ReachesElementsBeyond65535Workgroups) {
  OperatorCall call = transpose(Draws(2).values(DType::float32, {66001, 2, 3}), {0, 2, 1});
  call.tunables = {{"WORKGROUP_SIZE", 4}};
  expect_output(call, reference_output(call), device().profile());
}

TEST(Transpose, MatchesTheReferenceOnRandomShapes) {
  Draws draws(3);
  for (int round = 0; round < rounds(40); ++round) {
    const std::int64_t rank = round % 5 == 0 ? draws.between(5, 9) : draws.between(2, 4);
    const HostTensor x = any_values(draws, any_dtype(draws), any_shape(draws, rank, 60'000));
    expect_reference_here(draws, transpose(x, shuffled_axes(draws, rank)));
  }
}

TEST(Slice, TellsApartSlicesOfOneShape) {
  const HostTensor data = floats({0, 1, 2, 3, 4, 5, 6, 7});
  expect_output(slice(data, {4}, {8}, {0}, {1}), floats({4, 5, 6, 7}));
  expect_output(slice(data, {1}, {5}, {0}, {1}), floats({1, 2, 3, 4}));
  expect_output(slice(data, {0}, {8}, {0}, {2}), floats({0, 2, 4, 6}));
  expect_output(slice(data, {4}, {0}, {0}, {-1}), floats({4, 3, 2, 1}));
}

TEST(Slice, TakesAllOfAnInt64Position) {
  constexpr std::int64_t far = std::int64_t{1} << 32;
  const HostTensor data = floats({1, 2, 3});
  expect_output(slice(data, {1 - far}, {far + 1}, {0}), data);
  expect_output(slice(data, {far}, {-far}, {0}, {-1}), floats({3, 2, 1}));
  expect_output(slice(data, {1}, {3}, {0}, {far + 1}), floats({2}));
}

TEST(Slice, MatchesTheReferenceOnRandomShapes) {
  Draws draws(4);
  for (int round = 0; round < rounds(40); ++round) {
    const std::int64_t rank = draws.between(1, round % 8 == 0 ? 8 : 4);
    const Shape shape = any_shape(draws, rank, 20'000);
    Shape axes = shuffled_axes(draws, rank);
    axes.resize(draws.between(1, std::min<std::int64_t>(rank, 3)));
    Shape starts;
    Shape ends;
    Shape steps;
    for (std::int64_t& axis : axes) {
      const std::int64_t size = shape[axis];
      starts.push_back(draws.one_of<std::int64_t>({0, size / 2, size / 3 - size, -size - 2}));
      ends.push_back(draws.one_of<std::int64_t>({size + 2, size, -1, starts.back() + 8}));
      if (round % 2 == 0) steps.push_back(draws.one_of<std::int64_t>({1, 2, -1, -3}));
      if (round % 2 == 0 && steps.back() < 0) std::swap(starts.back(), ends.back());
      axis -= rank * draws.between(0, 1);
    }
    expect_reference_here(
        draws, slice(any_values(draws, any_dtype(draws), shape), starts, ends, axes, steps));
  }
}

TEST(Layout, ExpandAndTileMatchTheReferenceOnRandomShapes) {
  Draws draws(5);
  for (int round = 0; round < rounds(16); ++round) {
    const std::int64_t rank = draws.between(0, round % 4 == 0 ? 8 : 3);
    const DType dtype = any_dtype(draws);
    const Shape whole = any_shape(draws, rank, 20'000);
    Shape part(whole.begin() + draws.between(0, rank / 2), whole.end());
    for (std::int64_t& size : part) size = draws.between(0, 1) == 0 ? 1 : size;
    expect_reference_here(
        draws, {"Expand", {{"input", any_values(draws, dtype, part)}, {"shape", integers(whole)}}});
    expect_reference_here(draws, {"Tile",
                                  {{"input", any_values(draws, dtype, any_shape(draws, rank, 500))},
                                   {"repeats", integers(any_shape(draws, rank, 40))}}});
  }
}

TEST(Layout, BlocksMatchTheReferenceOnRandomShapes) {
  Draws draws(6);
  for (int round = 0; round < rounds(6); ++round) {
    const std::int64_t side = draws.between(1, 4);
    const Shape blocks = any_shape(draws, 4, 2000);
    const DType dtype = any_dtype(draws);
    const Attributes attrs{{"blocksize", side}, {"mode", round % 2 == 0 ? "DCR" : "CRD"}};
    const Shape deep{blocks[0], blocks[1] * side * side, blocks[2], blocks[3]};
    const Shape wide{blocks[0], blocks[1], blocks[2] * side, blocks[3] * side};
    expect_reference_here(draws,
                          {"DepthToSpace", {{"input", any_values(draws, dtype, deep)}}, attrs});
    expect_reference_here(draws,
                          {"SpaceToDepth", {{"input", any_values(draws, dtype, wide)}}, attrs});
  }
}

TEST(Layout, TriluAndReverseSequenceMatchTheReferenceOnRandomShapes) {
  Draws draws(7);
  for (int round = 0; round < rounds(14); ++round) {
    const Shape shape = any_shape(draws, draws.between(2, round % 4 == 0 ? 8 : 3), 20'000);
    const HostTensor data = any_values(draws, any_dtype(draws), shape);
    const auto k = draws.one_of<std::int64_t>({0, draws.between(-5, 5), 3, std::int64_t{1} << 32});
    expect_reference_here(
        draws, {"Trilu", {{"input", data}, {"k", integers({k})}}, {{"upper", round % 2}}});

    const std::int64_t time = draws.between(0, 1);
    const HostTensor lengths = cases::generate(cases::RandomInteger{1, -1, shape[time] + 2},
                                               DType::int64, {shape[1 - time]});
    expect_reference_here(draws, {"ReverseSequence",
                                  {{"input", data}, {"sequence_lens", lengths}},
                                  {{"time_axis", time}, {"batch_axis", 1 - time}}});
  }
}

std::vector<OperatorCall> layout_calls(const HostTensor& x) {
  const HostTensor lengths = tensor({x.shape()[1]}, {2, 1}, DType::int64);
  return {transpose(x, {0, 1, 3, 2}),
          slice(x, {1, 0}, {9, 99}, {3, 0}, {2, 1}),
          slice(x, {-1}, {-99}, {0}, {-1}),
          {"Expand", {{"input", x}, {"shape", integers({2, 1, 1, 1, 1})}}},
          {"Tile", {{"input", x}, {"repeats", integers({1, 1, 2, 1})}}},
          {"DepthToSpace", {{"input", x}}, {{"blocksize", 2}}},
          {"SpaceToDepth", {{"input", x}}, {{"blocksize", 2}}},
          {"Trilu", {{"input", x}}},
          {"ReverseSequence", {{"input", x}, {"sequence_lens", lengths}}}};
}

TEST(Layout, TakesEmptyTensors) {
  for (const Shape& shape : {Shape{0, 4, 2, 2}, Shape{2, 4, 2, 0}}) {
    for (const OperatorCall& call : layout_calls(tensor(shape, {0}))) expect_reference_output(call);
  }
}

TEST(Layout, SplitsACallThatExceedsTheBindingLimit) {
  for (const OperatorCall& call : layout_calls(Draws(8).values(DType::float32, {12, 4, 10, 22}))) {
    expect_reference_with_small_bindings(call);
  }
}

TEST(Layout, NamesWhatIsWrongWithACall) {
  const HostTensor x = tensor({1, 2, 3, 4}, {0});
  expect_refusal(transpose(x, {0, 1, 1, 2}), "perm must list each axis from 0 to 3 once");
  expect_refusal(slice(x, {0}, {1}, {0}, {0}), "a step cannot be 0");
  expect_refusal(slice(x, {0, 0}, {1, 1}, {3, -1}), "axes must list distinct axes");
  expect_refusal(slice(x, {0}, {1, 1}, {0}), "ends has shape [2]");
  expect_refusal({"Expand", {{"input", x}, {"shape", integers({5})}}}, "shape is [5]");
  expect_refusal({"Tile", {{"input", x}, {"repeats", integers({1, 1, -1, 1})}}}, "negative");
  expect_refusal({"DepthToSpace", {{"input", x}}, {{"blocksize", 2}}}, "a multiple of 4");
  expect_refusal({"SpaceToDepth", {{"input", x}}, {{"blocksize", 0}}}, "blocksize is 0");
  expect_refusal({"Trilu", {{"input", floats({1})}}}, "at least 2");
  expect_refusal({"ReverseSequence", {{"input", x}, {"sequence_lens", integers({1})}}},
                 "a length for each position on axis 1");
}

}  // namespace
}  // namespace wgk::testing::mover

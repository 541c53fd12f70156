#include <gtest/gtest.h>

#include "core/dtype.h"
#include "operators/mover_test.h"

namespace wgk::testing::mover {
namespace {

OperatorCall constant_of_shape(const Shape& shape, DType dtype, const Attribute& value) {
  return {"ConstantOfShape",
          {{"input", integers(shape)}},
          {{"dtype", onnx_code(dtype)}, {"value", value}}};
}

OperatorCall range(double start, double limit, double delta, DType dtype = DType::float32) {
  return {"Range",
          {{"start", tensor({}, {start}, dtype)},
           {"limit", tensor({}, {limit}, dtype)},
           {"delta", tensor({}, {delta}, dtype)}}};
}

TEST(ConstantOfShape, FillsWithEachFloatInTurn) {
  for (const DType dtype : float_types()) {
    for (const double value : {0.1, -inf, nan, 65504.0, 1e6, 0x1p-15}) {
      expect_output(constant_of_shape({3}, dtype, value), tensor({3}, {value}, dtype));
    }
  }
}

TEST(ConstantOfShape, KeepsAllOfAnInt64) {
  expect_output(constant_of_shape({2}, DType::int64, 1 - 0x1p53),
                tensor({2}, {1 - 0x1p53}, DType::int64));
  expect_output(constant_of_shape({1}, DType::int64, "9223372036854775807"),
                integers({9223372036854775807}));
  expect_refusal(constant_of_shape({1}, DType::int64, "9223372036854775808"),
                 "a whole number that fits");
  expect_refusal(constant_of_shape({1}, DType::int64, 0x1p60), "a whole number that fits");
  expect_refusal(constant_of_shape({1}, DType::uint8, 256), "a whole number that fits");
}

TEST(Range, CountsFloat16BeyondWhereAddingOneHasNoEffect) {
  expect_reference_output(range(0, 5000, 1, float_types().back()));
}

TEST(Generators, MatchTheReferenceOnRandomShapes) {
  Draws draws(1);
  for (int round = 0; round < rounds(10); ++round) {
    const DType dtype = any_dtype(draws);
    const std::int64_t rank = draws.between(0, round % 4 == 0 ? 7 : 3);
    expect_reference_here(draws, constant_of_shape(any_shape(draws, rank, 20'000), dtype, 1));
    expect_reference_here(draws, {"EyeLike",
                                  {{"input", draws.values(dtype, any_shape(draws, 2, 20'000))}},
                                  {{"k", draws.between(-9, 9)}}});

    const std::int64_t depth = draws.size(40);
    const DType index_type = draws.one_of<DType>({DType::int64, DType::int8, DType::float32});
    const HostTensor indices = cases::generate(cases::RandomInteger{1, -depth - 2, depth + 2},
                                               index_type, any_shape(draws, rank, 500));
    expect_reference_here(draws, {"OneHot",
                                  {{"indices", indices},
                                   {"depth", integers({depth})},
                                   {"values", any_values(draws, dtype, {2})}},
                                  {{"axis", draws.between(-rank - 1, rank)}}});

    const auto number = [&](std::int64_t most) {
      return static_cast<double>(draws.between(-most, most));
    };
    expect_reference_here(
        draws, range(number(3000), number(3000), draws.one_of<double>({1, -1, 7, -3}),
                     draws.one_of<DType>(
                         {DType::float32, float_types().back(), DType::int16, DType::int64})));
  }
}

TEST(Generators, MakeEmptyTensors) {
  const HostTensor values = floats({0, 1});
  expect_reference_output(constant_of_shape({2, 0}, DType::int64, 1));
  expect_reference_output({"EyeLike", {{"input", tensor({0, 3}, {0})}}});
  expect_reference_output(
      {"OneHot", {{"indices", integers({})}, {"depth", integers({3})}, {"values", values}}});
  expect_reference_output(range(1, 1, 1));
}

TEST(Generators, SplitACallThatExceedsTheBindingLimit) {
  expect_reference_with_small_bindings(constant_of_shape({3, 9001}, float_types().back(), 2));
  expect_reference_with_small_bindings({"OneHot",
                                        {{"indices", Draws(2).values(DType::int64, {300})},
                                         {"depth", integers({99})},
                                         {"values", floats({0, 1})}}});
}

TEST(Generators, NameWhatIsWrongWithACall) {
  expect_refusal(constant_of_shape({-1}, DType::float32, 0), "a size cannot be negative");
  expect_refusal({"EyeLike", {{"input", floats({1})}}}, "it must be a matrix");
  expect_refusal(
      {"OneHot",
       {{"indices", integers({0})}, {"depth", integers({-1})}, {"values", floats({0, 1})}}},
      "depth is -1");
  expect_refusal(range(0, 1, 0), "delta is 0");
  expect_refusal(range(0, inf, 1), "at most 2^31 elements");
  expect_refusal(range(0x1p60, 0x1p60, 1, DType::int64), "smaller than 2^53");
}

}  // namespace
}  // namespace wgk::testing::mover

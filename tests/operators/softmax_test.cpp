#include <cmath>

#include <gtest/gtest.h>

#include "operators/operator_test.h"

namespace wgk::testing {
namespace {

OperatorCall bias_softmax(const HostTensor& data, const HostTensor& bias, std::int64_t inner) {
  return {"com.microsoft.BiasSoftmax",
          {{"data", data}, {"bias", bias}},
          {{"axis", 2}, {"is_inner_broadcast", inner}}};
}

TEST(Softmax, SurvivesLongStretchesOfMinusInfinity) {
  // Whole lanes, tiles and chunks see nothing else.
  std::vector<double> x(9000, -inf);
  std::vector<double> y(9000, 0);
  x[8998] = x[8999] = -1e5;
  y[8998] = y[8999] = 0.5;
  expect_output({"Softmax", {{"x", tensor({9000}, x)}}}, tensor({9000}, y), device().profile());
}

TEST(Softmax, MatchesTheReferenceOnRandomShapes) {
  Draws draws(16);
  for (int round = 0; round < rounds(3); ++round) {
    const std::int64_t length = draws.size(20'000);
    const std::int64_t inside = round % 2 == 0 ? 1 : draws.size(100'000 / length);
    const Shape shape{draws.size(100'000 / (length * inside)), length, inside};
    expect_reference_output(
        {"Softmax", {{"x", draws.values(draws.one_of(float_types()), shape)}}, {{"axis", 1}}});
  }
}

TEST(BiasSoftmax, AddsInFloat32) {
  // float16 holds neither 120000 nor 2049.
  const DType dtype = float_types().back();
  const double lower = 1 / (1 + std::exp(1.0));
  expect_output(bias_softmax(tensor({1, 2, 2}, {60000, 0, 2048, 2048}, dtype),
                             tensor({2, 2}, {60000, -inf, 0, 1}, dtype), 0),
                tensor({1, 2, 2}, {1, 0, lower, 1 - lower}, dtype));
}

TEST(BiasSoftmax, TakesEmptyTensors) {
  expect_output(bias_softmax(tensor({2, 3, 0}, {0}), tensor({0}, {0}), 1), tensor({2, 3, 0}, {0}));
}

TEST(BiasSoftmax, MatchesTheReferenceOnRandomShapes) {
  Draws draws(17);
  for (int round = 0; round < rounds(4); ++round) {
    const DType dtype = draws.one_of(float_types());
    const Shape shape{draws.size(5), draws.size(5), draws.size(3), draws.size(3000)};
    const int inner = round % 2;
    expect_reference_output(
        bias_softmax(draws.values(dtype, shape),
                     draws.values(dtype, {shape[1 - inner], shape[2], shape[3]}), inner));
  }
}

}  // namespace
}  // namespace wgk::testing

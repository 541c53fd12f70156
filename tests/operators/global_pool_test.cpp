#include <bit>
#include <numeric>

#include <gtest/gtest.h>

#include "operators/operator_test.h"

namespace wgk::testing {
namespace {

OperatorCall average_of(const HostTensor& x) {
  return {"GlobalAveragePool", {{"x", x}}};
}
OperatorCall maximum_of(const HostTensor& x) {
  return {"GlobalMaxPool", {{"x", x}}};
}

TEST(GlobalMaxPool, KeepsNegativesInfinityAndNaN) {
  for (const DType dtype : float_types()) {
    expect_output(maximum_of(tensor({1, 3, 3}, {-3, -2, -5, -inf, -inf, -inf, 1, nan, 2}, dtype)),
                  tensor({1, 3, 1}, {-2, -inf, nan}, dtype));
  }
}

TEST(GlobalMaxPool, FindsAMaximumOrANaNAtAnyPosition) {
  const auto negative_nan = std::bit_cast<double>(0xFFF8000000000000);
  for (const std::int64_t length : {5, 64, 259}) {
    for (const double special : {-2.0, nan, negative_nan}) {
      // Plane i has it at position i. The rest is negative, so padding with zero would show.
      std::vector<double> cycle(length + 1, -9);
      cycle[0] = special;
      expect_output(maximum_of(tensor({1, length, length}, cycle)),
                    tensor({1, length, 1}, {special}));
    }
  }
}

TEST(GlobalAveragePool, SumsFloat16InFloat32) {
  if (float_types().size() == 1) GTEST_SKIP() << "the device lacks shader-f16";
  expect_output(average_of(tensor({1, 1, 256, 256}, {2}, DType::float16)),
                tensor({1, 1, 1, 1}, {2}, DType::float16));
}

TEST(GlobalAveragePool, AveragesARamp) {
  std::vector<double> ramp(1000);
  std::iota(ramp.begin(), ramp.end(), 0);
  expect_output(average_of(tensor({1, 1, 1000}, ramp)), tensor({1, 1, 1}, {499.5}));
}

TEST(GlobalAveragePool, KeepsASpecialValueInItsOwnPlane) {
  // Planes of 37 share vectors with their neighbours.
  std::vector<double> x(5 * 37, 1);
  x[37] = x[73] = inf;
  x[3 * 37] = x[4 * 37 - 1] = nan;
  expect_output(average_of(tensor({1, 5, 37}, x)), tensor({1, 5, 1}, {1, inf, 1, nan, 1}));
}

TEST(GlobalPool, TakesEmptyTensors) {
  for (const Shape& shape : {Shape{0, 3, 4}, Shape{2, 0, 4, 4}, Shape{2, 3, 0}}) {
    expect_reference_output(average_of(tensor(shape, {1})));
    expect_reference_output(maximum_of(tensor(shape, {1})));
  }
}

TEST(GlobalPool, ReachesPlanesBeyond65535Workgroups) {
  OperatorCall call = maximum_of(Draws(1).values(DType::float32, {1, 65537, 20}));
  call.tunables = {{"WORKGROUP_SIZE", 1}};
  expect_reference_output(call);
}

TEST(GlobalPool, MatchesTheReferenceOnRandomShapes) {
  Draws draws(2);
  for (int round = 0; round < rounds(12); ++round) {
    const std::int64_t length = draws.size(200'000);
    const Shape shape{draws.between(1, 3), draws.size(200'000 / length), 1, length};
    const HostTensor x = draws.values(draws.one_of(float_types()), shape);
    expect_reference_output(round % 2 == 0 ? average_of(x) : maximum_of(x));
  }
}

}  // namespace
}  // namespace wgk::testing

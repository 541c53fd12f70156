#include <algorithm>
#include <cmath>
#include <numbers>

#include <gtest/gtest.h>

#include "harness/every_variant.h"
#include "operators/operator_test.h"

namespace wgk::testing {
namespace {

constexpr double log_half = -std::numbers::ln2;

OperatorCall log_softmax(const HostTensor& x, std::int64_t axis = -1) {
  return {"LogSoftmax", {{"x", x}}, {{"axis", axis}}};
}

TEST(LogSoftmax, NormalisesOneAxisAndByDefaultTheLast) {
  const HostTensor zeros = tensor({1, 2, 3}, {0});
  expect_output({"LogSoftmax", {{"x", zeros}}}, tensor({1, 2, 3}, {-std::log(3.0)}));
  expect_output(log_softmax(zeros, 1), tensor({1, 2, 3}, {log_half}));
}

TEST(LogSoftmax, IsStableForLargeValuesAndInfinity) {
  expect_output(
      log_softmax(tensor({4, 3}, {-inf, 0, 0, -1e5, -1e5, -inf, 0, -200, -inf, -inf, -inf, -inf})),
      tensor({4, 3},
             {-inf, log_half, log_half, log_half, log_half, -inf, 0, -200, -inf, nan, nan, nan}));
}

TEST(LogSoftmax, SurvivesLongStretchesOfMinusInfinity) {
  // Whole lanes, tiles and chunks see nothing else.
  for (const std::int64_t length : {515, 9000}) {
    for (const std::int64_t columns : {1, 3}) {
      std::vector<double> x(length * columns, -inf);
      std::vector<double> y = x;
      for (std::int64_t at = 0; at < 2 * columns; ++at) {
        x[(length - 2) * columns + at] = -1e5;
        y[(length - 2) * columns + at] = log_half;
      }
      expect_output(log_softmax(tensor({length, columns}, x), 0), tensor({length, columns}, y));
    }
  }
}

TEST(LogSoftmax, KeepsALogProbabilityNearZero) {
  for (const std::int64_t length : {3, 515}) {
    for (const std::int64_t columns : {1, 4}) {
      std::vector<double> x(length * columns, -30);
      std::fill_n(x.begin() + columns, columns, 0);
      const double want = -std::log1p(static_cast<double>(length - 1) * std::exp(-30.0));

      for (const auto& run : harness::run_every_variant(
               device(), *package::find_builtin("LogSoftmax"), device().profile(),
               {{"x", tensor({length, columns}, x)}}, {.attrs = {{"axis", 0}}})) {
        EXPECT_NEAR(run.output<float>("y")[columns] / want, 1, 1e-4)
            << "variant " << run.variant_id << ", " << length << " x " << columns;
      }
    }
  }
}

TEST(LogSoftmax, KeepsANaNInItsOwnRow) {
  for (const std::int64_t length : {3, 37, 1027}) {
    std::vector<double> x(3 * length, 0);
    x[length] = x[2 * length - 1] = nan;
    std::vector<double> y(3 * length, -std::log(static_cast<double>(length)));
    std::fill_n(y.begin() + length, length, nan);
    expect_output(log_softmax(tensor({3, length}, x)), tensor({3, length}, y));
  }
}

TEST(LogSoftmax, TakesEmptyTensors) {
  for (const Shape& shape : {Shape{0, 5}, Shape{5, 0}}) {
    for (const int axis : {0, 1}) {
      expect_output(log_softmax(tensor(shape, {0}), axis), tensor(shape, {0}));
    }
  }
}

TEST(LogSoftmax, ReachesRowsBeyond65535Workgroups) {
  OperatorCall call = log_softmax(tensor({65537, 64}, {0}));
  call.tunables = {{"WORKGROUP_SIZE", 4}};
  expect_output(call, tensor({65537, 64}, {-std::log(64.0)}));
}

TEST(LogSoftmax, MatchesTheReferenceOnRandomShapes) {
  Draws draws(3);
  for (int round = 0; round < rounds(9); ++round) {
    const std::int64_t length = draws.size(100'000);
    const std::int64_t inside = round % 3 == 0 ? 1 : draws.size(200'000 / length);
    const Shape shape{draws.size(200'000 / (length * inside)), length, inside};
    OperatorCall call = log_softmax(draws.values(draws.one_of(float_types()), shape), 1);
    // These make a small tensor take the paths of a large one.
    if (round % 3 == 2) call.tunables = {{"CACHED_BYTES", 0}, {"BUSY_THREADS", 4096}};
    expect_reference_output(call);
  }
}

}  // namespace
}  // namespace wgk::testing

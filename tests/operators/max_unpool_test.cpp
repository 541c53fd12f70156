#include <gtest/gtest.h>

#include "operators/operator_test.h"

namespace wgk::testing {
namespace {

/// Along one axis, into `outputs` elements.
OperatorCall unpool(const HostTensor& x, const std::vector<std::int64_t>& indices,
                    std::int64_t outputs) {
  return {"MaxUnpool",
          {{"x", x},
           {"indices", HostTensor(x.shape(), indices)},
           {"output_shape", HostTensor({3}, Shape{1, 1, outputs})}},
          {{"kernel_shape", Shape{2}}}};
}

TEST(MaxUnpool, ScattersIntoTheGivenShape) {
  OperatorCall call{"MaxUnpool",
                    {{"x", tensor({1, 1, 2, 2}, {5, 6, 7, 8})},
                     {"indices", tensor({1, 1, 2, 2}, {5, 7, 13, 15}, DType::int64)}},
                    {{"kernel_shape", {2, 2}}, {"strides", {2, 2}}}};
  std::vector<double> want{0, 0, 0, 0, 0, 5, 0, 6, 0, 0, 0, 0, 0, 7, 0, 8};
  expect_output(call, tensor({1, 1, 4, 4}, want));

  call.inputs.emplace("output_shape", tensor({4}, {1, 1, 5, 5}, DType::int64));
  want.resize(25);
  expect_output(call, tensor({1, 1, 5, 5}, want));
}

TEST(MaxUnpool, LetsTheLastOfRepeatedIndicesWin) {
  constexpr std::int64_t inputs = 60'000;
  std::vector<double> x(inputs);
  std::vector<std::int64_t> indices(inputs);
  for (std::int64_t at = 0; at < inputs; ++at) {
    x[at] = static_cast<double>(at);
    indices[at] = at % 3;
  }
  expect_output(unpool(tensor({1, 1, inputs}, x), indices, 4),
                tensor({1, 1, 4}, {inputs - 3, inputs - 2, inputs - 1, 0}));
}

TEST(MaxUnpool, WritesNothingForAnIndexOutOfRange) {
  for (const DType dtype : float_types()) {
    expect_output(unpool(tensor({1, 1, 4}, {1, 2, 3, 4}, dtype), {5, 1, 4'000'000'000, 6}, 5),
                  tensor({1, 1, 5}, {0, 2, 0, 0, 0}, dtype));
  }
}

TEST(MaxUnpool, ZeroesTheOutputOfAnEmptyInput) {
  expect_output(unpool(tensor({1, 1, 0}, {0}), {}, 6), tensor({1, 1, 6}, {0}));
}

TEST(MaxUnpool, MatchesTheReferenceHoweverTheIndicesLie) {
  Draws draws(6);
  for (int round = 0; round < rounds(24); ++round) {
    const std::int64_t inputs = draws.size(round % 2 == 0 ? 5'000 : 100'000);
    const std::int64_t outputs = inputs * draws.between(1, 4) + draws.between(0, 3);
    // From a pooling's neighbourhood to anywhere at all, the far side of the end included.
    const std::int64_t reach = draws.one_of<std::int64_t>({2, 600, outputs});
    std::vector<std::int64_t> indices(inputs);
    for (std::int64_t at = 0; at < inputs; ++at) {
      indices[at] = (at * outputs / inputs + draws.between(0, reach)) % (outputs + 2);
    }
    const HostTensor x = draws.values(draws.one_of(float_types()), {1, 1, inputs});
    expect_reference_output(unpool(x, indices, outputs));
  }
}

}  // namespace
}  // namespace wgk::testing

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "harness/every_variant.h"
#include "operators/operator_test.h"
#include "package/package.h"
#include "reference/reference.h"
#include "support/error_message.h"

namespace wgk::testing {
namespace {

/// Windows of `taps` that do not overlap, along one axis.
OperatorCall pool_runs(const std::string& op, const std::vector<double>& values, std::int64_t taps,
                       DType dtype = DType::float32) {
  return {op,
          {{"x", tensor({1, 1, std::ssize(values)}, values, dtype)}},
          {{"kernel_shape", Shape{taps}}, {"strides", Shape{taps}}}};
}

cases::Tensors pool_reference(const OperatorCall& call) {
  return reference::find("ai.onnx." + call.op)({call.inputs, call.attrs});
}

void expect_max_and_indices(const OperatorCall& call, const cases::Tensors& want) {
  const auto runs = harness::run_every_variant(
      device(), *package::find_builtin("MaxPool"), device().profile(), call.inputs,
      {.attrs = call.attrs, .outputs = {{"indices", {}}}, .tunables = call.tunables});
  ASSERT_FALSE(runs.empty());
  for (const harness::VariantRun& run : runs) {
    for (const auto& [port, values] : want) {
      EXPECT_EQ(mismatch(run.outputs.at(port), values), "") << port << " of " << run.variant_id;
    }
  }
}

OperatorCall random_pool(Draws& draws, const std::string& op, DType dtype) {
  const auto count = draws.one_of<std::int64_t>({1, 2, 2, 2, 3, 6});
  Shape shape{draws.between(1, 2), draws.size(5)};
  Shape kernel;
  Shape strides;
  Shape dilations;
  Shape pads(2 * count);
  for (std::int64_t axis = 0; axis < count; ++axis) {
    kernel.push_back(draws.between(1, count > 2 ? 2 : 3));
    strides.push_back(draws.between(1, 3));
    dilations.push_back(draws.one_of<std::int64_t>({1, 1, 1, 2}));
    pads[axis] = draws.between(0, kernel.back());
    pads[count + axis] = draws.between(0, kernel.back() - 1);
    const std::int64_t span = (kernel.back() - 1) * dilations.back() + 1;
    shape.push_back(std::max(span, draws.size(count > 3 ? 3 : 120 / (count * count))));
  }
  OperatorCall call{op,
                    {{"x", draws.values(dtype, shape)}},
                    {{"kernel_shape", kernel}, {"strides", strides}, {"dilations", dilations}},
                    {{"BUSY_THREADS", draws.one_of<int>({1, 1, 1000})}, {"TILE_BYTES", 64}}};
  call.attrs.emplace("ceil_mode", draws.between(0, 1));
  if (draws.between(0, 2) == 0) {
    call.attrs.emplace("auto_pad",
                       draws.one_of<std::string>({"SAME_UPPER", "SAME_LOWER", "VALID"}));
  } else {
    call.attrs.emplace("pads", pads);
  }
  return call;
}

TEST(WindowPool, MaxKeepsNegativesInfinitiesAndNaN) {
  for (const DType dtype : float_types()) {
    const OperatorCall call =
        pool_runs("MaxPool", {-3, -2, -5, -inf, -inf, -inf, 1, nan, 2, inf, -nan, nan}, 3, dtype);
    const HostTensor y = tensor({1, 1, 4}, {-2, -inf, nan, nan}, dtype);
    expect_output(call, y);
    expect_max_and_indices(call,
                           {{"y", y}, {"indices", tensor({1, 1, 4}, {1, 3, 7, 10}, DType::int64)}});
  }
}

TEST(WindowPool, TiesGoToTheFirstElementAndNeverToPadding) {
  OperatorCall padded = pool_runs("MaxPool", {-inf, -0.0, 0.0}, 2);
  padded.attrs.emplace("pads", Shape{1, 0});
  expect_max_and_indices(padded, {{"indices", tensor({1, 1, 2}, {0, 1}, DType::int64)}});

  std::vector<double> values(1000);
  values[3] = values[700] = 1;
  expect_max_and_indices(pool_runs("MaxPool", values, 1000),
                         {{"indices", tensor({1, 1, 1}, {3}, DType::int64)}});
}

TEST(WindowPool, SumsAndPowersDoNotOverflowOnTheWay) {
  const DType narrow = float_types().back();
  expect_output(pool_runs("AveragePool", std::vector<double>(65536, 2), 65536, narrow),
                tensor({1, 1, 1}, {2}, narrow));
  expect_output(pool_runs("LpPool", {300, -400}, 2, narrow), tensor({1, 1, 1}, {500}, narrow));
  expect_output(pool_runs("LpPool", {3e30, -4e30, 0, 0, inf, -inf, inf, nan}, 2),
                tensor({1, 1, 4}, {5e30, 0, inf, nan}));
}

TEST(WindowPool, TakesEmptyTensors) {
  OperatorCall call{"AveragePool", {{"x", tensor({0, 2, 4}, {0})}}, {{"kernel_shape", Shape{2}}}};
  expect_output(call, tensor({0, 2, 3}, {0}));
  call.inputs.at("x") = tensor({1, 2, 0}, {0});
  call.attrs.insert({{"pads", Shape{1, 1}}, {"count_include_pad", 1}});
  expect_output(call, tensor({1, 2, 1}, {0}));
}

TEST(WindowPool, ReachesOutputsBeyond65535Workgroups) {
  const OperatorCall call{"MaxPool",
                          {{"x", Draws(1).values(DType::float32, {1, 1, 66'002})}},
                          {{"kernel_shape", Shape{2}}},
                          {{"WORKGROUP_SIZE", 1}}};
  expect_output(call, pool_reference(call).at("y"), device().profile());
}

TEST(WindowPool, NamesTheAttributeThatDoesNotFit) {
  const auto refusal = [](const std::string& name, const Shape& value) {
    OperatorCall call = pool_runs("MaxPool", {1, 2, 3, 4}, 2);
    call.attrs.insert_or_assign(name, value);
    return error_message([&] { expect_max_and_indices(call, {}); });
  };
  EXPECT_THAT(refusal("kernel_shape", {2, 2}), ::testing::HasSubstr("must list 1 sizes"));
  EXPECT_THAT(refusal("kernel_shape", {9}), ::testing::HasSubstr("must fit the padded axis"));
  EXPECT_THAT(refusal("strides", {0}), ::testing::HasSubstr("whole numbers from 1"));
  EXPECT_THAT(refusal("pads", {-1, 0}), ::testing::HasSubstr("whole numbers from 0"));
}

TEST(WindowPool, MatchesTheReferenceOnRandomShapes) {
  Draws draws(11);
  std::vector<DType> max_types = float_types();
  max_types.insert(max_types.end(), {DType::int8, DType::uint8});
  for (int round = 0; round < rounds(8); ++round) {
    SCOPED_TRACE(round);
    OperatorCall average = random_pool(draws, "AveragePool", draws.one_of(float_types()));
    average.attrs.emplace("count_include_pad", round % 2);
    expect_output(average, pool_reference(average).at("y"), device().profile());

    OperatorCall lp = random_pool(draws, "LpPool", draws.one_of(float_types()));
    lp.attrs.emplace("p", draws.one_of<int>({1, 2, 3, 11}));
    expect_output(lp, pool_reference(lp).at("y"), device().profile());

    OperatorCall max = random_pool(draws, "MaxPool", draws.one_of(max_types));
    expect_output(max, pool_reference(max).at("y"), device().profile());
    max.attrs.emplace("storage_order", round % 2);
    expect_max_and_indices(max, pool_reference(max));
  }
}

}  // namespace
}  // namespace wgk::testing

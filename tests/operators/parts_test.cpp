#include <algorithm>

#include <gtest/gtest.h>

#include "core/shape.h"
#include "harness/every_variant.h"
#include "operators/operator_test.h"
#include "package/package.h"
#include "wgk/error.h"

namespace wgk::testing {
namespace {

cases::Tensors split_outputs(const cases::Tensors& inputs, const Attributes& attrs,
                             std::size_t count, const plan::DeviceProfile& profile,
                             const Attributes& tunables = {}) {
  CallOptions options{.attrs = attrs, .tunables = tunables};
  for (std::size_t i = 0; i < count; ++i) options.outputs["y" + std::to_string(i)] = {};
  return harness::run_every_variant(device(), *package::find_builtin("Split"), profile, inputs,
                                    options)
      .at(0)
      .outputs;
}

/// Joins random parts of these sizes, and splits the result into them again.
void expect_round_trip(DType dtype, Shape shape, std::int64_t axis, const Shape& sizes,
                       const plan::DeviceProfile& profile, const Attributes& tunables = {}) {
  Draws draws(sizes.size());
  OperatorCall concat{.op = "Concat", .attrs = {{"axis", axis}}, .tunables = tunables};
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    shape[(axis + std::ssize(shape)) % std::ssize(shape)] = sizes[i];
    concat.inputs.emplace(std::string(1, "abdefghij"[i]), draws.values(dtype, shape));
  }
  const HostTensor whole = reference_output(concat);
  expect_output(concat, whole, profile);
  if (sizes.size() > 7) return;

  const cases::Tensors parts = split_outputs({{"input", whole}}, {{"axis", axis}, {"split", sizes}},
                                             sizes.size(), profile, tunables);
  ASSERT_EQ(parts.size(), sizes.size());
  auto want = concat.inputs.begin();
  for (const auto& [port, part] : parts) {
    EXPECT_EQ(mismatch(part, (want++)->second), "")
        << port << " of " << format_shape(whole.shape()) << " in " << format_shape(sizes);
  }
}

TEST(Parts, TakeEveryPortAtTheDefaultLimits) {
  plan::DeviceProfile plain = device().profile();
  plain.limits = {};
  expect_round_trip(float_types().back(), {3, 0}, 1, {1, 2, 3, 1, 2, 3, 1, 2, 4}, plain);
  expect_round_trip(DType::float32, {3, 0}, 1, {1, 2, 3, 1, 2, 3, 1}, plain);
}

TEST(Parts, MayHaveOddRowsOfTheNarrowestFloat) {
  for (const std::int64_t rows : {1, 7, 50, 52}) {
    expect_round_trip(float_types().back(), {rows, 0}, 1, {4, 1, 0, 13, 3}, device().profile(),
                      {{"BUSY_THREADS", 64}, {"WORKGROUP_SIZE", 16}});
  }
}

TEST(Parts, MayBeEmpty) {
  const plan::DeviceProfile& profile = device().profile();
  expect_round_trip(DType::float32, {2, 0}, 1, {0, 4, 0}, profile);
  expect_round_trip(DType::float32, {2, 0}, 1, {0, 0, 0, 0, 0, 0, 0, 3}, profile);
  expect_round_trip(DType::float32, {0, 0}, 1, {1, 2}, profile);
}

TEST(Parts, ReachElementsBeyond65535Workgroups) {
  expect_round_trip(DType::float32, {601, 0}, 1, {1000, 1}, device().profile(),
                    {{"WORKGROUP_SIZE", 1}});
}

TEST(Parts, AreCutWhenTooLargeToBind) {
  plan::DeviceProfile small = device().profile();
  small.limits.max_storage_buffer_binding_size = 4096;
  expect_round_trip(DType::float32, {70, 0}, 1, {30, 7}, small);
  expect_round_trip(DType::float32, {0, 70}, 0, {30, 7}, small);
}

TEST(Split, RefusesSizesThatDoNotFit) {
  const auto split = [](const Attributes& attrs) {
    return split_outputs({{"input", tensor({6}, {1})}}, attrs, 2, device().profile());
  };
  EXPECT_THROW(split({{"split", Shape{2, 3}}}), Error);
  EXPECT_THROW(split({{"split", Shape{7, -1}}}), Error);
  EXPECT_THROW(split({{"split", Shape{1, 2, 3}}}), Error);
  EXPECT_THROW(split({{"num_outputs", 3}}), Error);
  EXPECT_THROW(split({{"axis", 1}}), Error);
  EXPECT_THROW(split({{"num_outputs", 2}, {"first_part", 0}, {"start", 1}}), Error);
}

TEST(Concat, RefusesShapesThatDoNotFit) {
  const auto concat = [](const Shape& a, const Shape& b, int axis) {
    return harness::run_every_variant(
        device(), *package::find_builtin("Concat"), device().profile(),
        {{"a", tensor(a, {1})}, {"b", tensor(b, {1})}}, {.attrs = {{"axis", axis}}});
  };
  EXPECT_THROW(concat({2, 3, 1}, {3, 2, 1}, 2), Error);
  EXPECT_THROW(concat({2, 3}, {3}, 0), Error);
  EXPECT_THROW(concat({2}, {2}, 1), Error);
  EXPECT_THROW(concat({}, {}, 0), Error);
}

TEST(Parts, MatchTheReferenceOnRandomShapes) {
  Draws draws(4);
  std::vector<DType> dtypes = float_types();
  dtypes.insert(dtypes.end(), {dtypes.back(), DType::int64, DType::uint8});
  for (int round = 0; round < rounds(24); ++round) {
    Shape shape(draws.between(1, round % 6 == 0 ? 8 : 3));
    for (std::int64_t& size : shape) size = draws.size(shape.size() > 3 ? 3 : 20);
    const auto step = draws.one_of<std::int64_t>({1, 1, 2, 4});
    Shape sizes(draws.between(1, 9));
    for (std::int64_t& size : sizes) size = step * draws.between(0, 9);
    const std::int64_t axis =
        round % 2 == 0 ? -1 : draws.between(-std::ssize(shape), std::ssize(shape) - 1);
    // Gives a thread several runs, as a large tensor does.
    const Attributes busy{{"BUSY_THREADS", 16}, {"WORKGROUP_SIZE", 16}};
    expect_round_trip(draws.one_of(dtypes), shape, axis, sizes, device().profile(),
                      round % 3 == 0 ? busy : Attributes{});
  }
}

}  // namespace
}  // namespace wgk::testing

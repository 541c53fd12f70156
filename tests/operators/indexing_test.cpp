#include <limits>

#include <gtest/gtest.h>

#include "core/elements.h"
#include "core/shape.h"
#include "operators/mover_test.h"

namespace wgk::testing::mover {
namespace {

/// Indices for axes of `sizes` in turn. Some are negative, and a few are out of range.
HostTensor any_indices(Draws& draws, const Shape& shape, const Shape& sizes) {
  std::vector<double> values(element_count(shape));
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::int64_t reach = sizes[i % sizes.size()] + (i % 16 == 5 ? 3 : 0);
    values[i] = static_cast<double>(draws.between(-reach, reach - 1));
  }
  HostTensor indices(draws.one_of<DType>({DType::int32, DType::int64}), shape);
  write_elements(indices, 0, values);
  return indices;
}

Shape joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

OperatorCall scatter(const HostTensor& data, const HostTensor& indices, const HostTensor& updates,
                     const std::string& reduction, const std::string& op = "ScatterElements") {
  return {
      op, {{"data", data}, {"indices", indices}, {"updates", updates}}, {{"reduction", reduction}}};
}

/// Floats whose sums and products are exact in any order.
HostTensor exact_terms(Draws& draws, DType dtype, const Shape& shape) {
  if (dtype != DType::float32 && dtype != DType::float16) return any_values(draws, dtype, shape);
  std::vector<double> cycle(97);
  for (double& value : cycle) value = draws.one_of<double>({1, -1, 1, -1, 2, 0.5, -2, -0.5});
  return tensor(shape, cycle, dtype);
}

std::string reduction_for(int round, DType dtype) {
  const std::vector<std::string> names{"none", "add", "mul", "max", "min", "mean", "none"};
  const std::string& name = names[round % names.size()];
  return dtype == DType::boolean && name == "mean" ? "add" : name;
}

TEST(Gather, MatchesTheReferenceOnRandomShapes) {
  Draws draws(1);
  for (int round = 0; round < rounds(14); ++round) {
    const std::int64_t rank = draws.between(1, round % 4 == 0 ? 8 : 3);
    const Shape shape = any_shape(draws, rank, 3000);
    const HostTensor data = any_values(draws, any_dtype(draws), shape);
    const std::int64_t axis = draws.between(0, rank - 1);
    const Shape lookups = any_shape(draws, draws.between(0, 2), 40);
    expect_reference_here(
        draws, {"Gather",
                {{"data", data}, {"indices", any_indices(draws, lookups, {shape[axis]})}},
                {{"axis", axis - rank}}});

    Shape part = shape;
    for (std::int64_t& size : part)
      size = draws.one_of<std::int64_t>({size, draws.between(1, size)});
    part[axis] = draws.size(20);
    expect_reference_here(draws,
                          {"GatherElements",
                           {{"data", data}, {"indices", any_indices(draws, part, {shape[axis]})}},
                           {{"axis", axis}}});

    const Shape named(shape.begin() + axis, shape.begin() + draws.between(axis + 1, rank));
    const Shape tuples =
        joined(joined({shape.begin(), shape.begin() + axis}, lookups), {std::ssize(named)});
    expect_reference_here(draws, {"GatherND",
                                  {{"data", data}, {"indices", any_indices(draws, tuples, named)}},
                                  {{"batch_dims", axis}}});
  }
}

TEST(Gather, GivesZeroForAnIndexThatOnlyLooksValidInItsLowWord) {
  constexpr std::int64_t far = std::int64_t{1} << 32;
  const std::vector<std::int64_t> indices{far + 1, -far - 1, far - 1,
                                          std::numeric_limits<std::int64_t>::min(), -1};
  const HostTensor data = floats({1, 2, 3});
  const HostTensor want = floats({0, 0, 0, 0, 3});
  expect_output({"Gather", {{"data", data}, {"indices", integers(indices)}}}, want);
  expect_output({"GatherElements", {{"data", data}, {"indices", integers(indices)}}}, want);
  expect_output({"GatherND", {{"data", data}, {"indices", HostTensor({5, 1}, indices)}}}, want);
  expect_output(scatter(data, integers(indices), floats({4, 5, 6, 7, 8}), "none"),
                floats({1, 2, 8}));
}

TEST(Gather, ReadsRowsOfATableBeyondTheDefaultBindingLimit) {
  HostTensor table = tensor({50257, 768}, {0});
  table.elements<float>().front() = 1;
  table.elements<float>().back() = 2;
  HostTensor want = tensor({2, 768}, {0});
  want.elements<float>().front() = 1;
  want.elements<float>().back() = 2;
  plan::DeviceProfile profile = device().profile();
  profile.limits = {};
  expect_output({"Gather", {{"data", table}, {"indices", integers({0, 50256})}}}, want, profile);
}

TEST(Gather, ReadsThroughWindowsAndSplitsItsOutput) {
  Draws draws(2);
  for (const DType dtype : {DType::int64, float_types().back()}) {
    for (const std::int64_t length : {24, 37}) {
      const HostTensor data = any_values(draws, dtype, {701, length});
      expect_reference_with_small_bindings(
          {"Gather", {{"data", data}, {"indices", any_indices(draws, {3, 301}, {701})}}});
    }
  }
  const HostTensor data = draws.values(DType::float32, {5000, 3});
  expect_reference_with_small_bindings(
      {"GatherND", {{"data", data}, {"indices", any_indices(draws, {3000, 1}, {5000})}}});
  expect_reference_with_small_bindings(
      {"GatherElements", {{"data", data}, {"indices", any_indices(draws, {50, 3}, {5000})}}});
}

TEST(Scatter, MatchesTheReferenceOnRandomShapes) {
  Draws draws(3);
  for (int round = 0; round < rounds(21); ++round) {
    const std::int64_t rank = draws.between(1, round % 4 == 0 ? 8 : 3);
    const Shape shape = any_shape(draws, rank, 2000);
    const DType dtype = any_dtype(draws);
    const HostTensor data = exact_terms(draws, dtype, shape);
    const std::string reduction = reduction_for(round, dtype);

    const std::int64_t axis = draws.between(0, rank - 1);
    Shape part = shape;
    for (std::int64_t& size : part)
      size = draws.one_of<std::int64_t>({size, draws.between(1, size)});
    part[axis] = draws.size(20);
    OperatorCall call = scatter(data, any_indices(draws, part, {shape[axis]}),
                                exact_terms(draws, dtype, part), reduction);
    call.attrs.emplace("axis", axis);
    if (round % 3 == 0) call.tunables = {{"LONG_LIST", 8}};
    expect_reference_here(draws, call);

    const std::int64_t depth = draws.between(0, rank);
    const Shape tuples = any_shape(draws, draws.between(0, 2), 20);
    const HostTensor indices =
        any_indices(draws, joined(tuples, {depth}), {shape.begin(), shape.begin() + depth});
    const HostTensor updates =
        exact_terms(draws, dtype, joined(tuples, {shape.begin() + depth, shape.end()}));
    call = scatter(data, indices, updates, reduction, "ScatterND");
    if (round % 3 == 1) call.tunables = {{"LONG_LIST", 8}};
    expect_reference_here(draws, call);
  }
}

TEST(Scatter, SettlesManyUpdatesOfOneElement) {
  constexpr std::int64_t count = 100'000;
  const HostTensor data = floats({0, 5}, DType::int32);
  const HostTensor indices = tensor({count}, {0}, DType::int32);
  const HostTensor ascending = cases::generate(cases::LinearMod{count, 1}, DType::int32, {count});
  expect_output(scatter(data, indices, ascending, "none"), floats({count - 1, 5}, DType::int32));
  expect_output(scatter(data, indices, tensor({count}, {1}, DType::int32), "add"),
                floats({count, 5}, DType::int32));
}

TEST(Scatter, SumsFloat16InFloat32) {
  const DType dtype = float_types().back();
  expect_output(scatter(floats({0}, dtype), tensor({4096}, {0}, DType::int32),
                        tensor({4096}, {1}, dtype), "add"),
                floats({4096}, dtype));
}

TEST(Scatter, PropagatesNanThroughExtremes) {
  const HostTensor data = floats({nan, 1, -inf});
  const HostTensor updates = floats({1, nan, -3});
  expect_output(scatter(data, integers({0, 1, 2}), updates, "max"), floats({nan, nan, -3}));
  expect_output(scatter(data, integers({0, 1, 2}), updates, "min"), floats({nan, nan, -inf}));
}

TEST(Scatter, TakesTheMeanOfInt64WithoutOverflowAndRoundsDown) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  expect_output(scatter(integers({most, -2}), integers({0, 0, 1, 1}),
                        integers({most, most - 1, -3, -3}), "mean"),
                integers({most - 1, -3}));
}

TEST(Scatter, SplitsACallThatExceedsTheBindingLimit) {
  Draws draws(4);
  const HostTensor data = exact_terms(draws, DType::float32, {30, 301});
  const HostTensor updates = exact_terms(draws, DType::float32, {9, 301});
  expect_reference_with_small_bindings(
      scatter(data, any_indices(draws, {9, 301}, {30}), updates, "add"));
  expect_reference_with_small_bindings(
      scatter(data, any_indices(draws, {9, 1}, {30}), updates, "none", "ScatterND"));
  expect_reference_with_small_bindings(
      {"TensorScatter",
       {{"past", data}, {"update", draws.values(DType::float32, {30, 7})}},
       {{"axis", 1}}});
}

TEST(TensorScatter, MatchesTheReferenceOnRandomShapes) {
  Draws draws(5);
  for (int round = 0; round < rounds(12); ++round) {
    const std::int64_t rank = draws.between(2, round % 4 == 0 ? 8 : 4);
    const Shape shape = any_shape(draws, rank, 20'000);
    const std::int64_t axis = draws.between(1, rank - 1);
    Shape part = shape;
    part[axis] = draws.between(0, shape[axis]);
    const DType dtype = any_dtype(draws);
    const HostTensor starts = round % 3 == 0 ? any_values(draws, DType::int64, {shape[0]})
                                             : any_indices(draws, {shape[0]}, {shape[axis]});
    expect_reference_here(draws,
                          {"TensorScatter",
                           {{"past", any_values(draws, dtype, shape)},
                            {"update", any_values(draws, dtype, part)},
                            {"writeIndices", starts}},
                           {{"axis", axis}, {"mode", round % 2 == 0 ? "circular" : "linear"}}});
  }
}

TEST(Indexing, TakesEmptyTensors) {
  const HostTensor data = tensor({2, 4}, {1, 2, 3}, DType::int64);
  const HostTensor none = tensor({0, 1}, {0}, DType::int64);
  for (const char* op : {"Gather", "GatherElements", "GatherND"}) {
    expect_reference_output({op, {{"data", data}, {"indices", none}}});
  }
  expect_output(scatter(data, none, none, "add"), data);
  expect_output(scatter(data, none, tensor({0, 4}, {0}, DType::int64), "none", "ScatterND"), data);
  expect_output(scatter(none, none, none, "none"), none);
}

TEST(Indexing, NamesWhatIsWrongWithACall) {
  const HostTensor data = tensor({2, 3}, {0});
  const HostTensor indices = tensor({1, 4}, {0}, DType::int64);
  const cases::Tensors inputs{{"data", data}, {"indices", indices}};
  expect_refusal({"Gather", inputs, {{"axis", 2}}}, "axis must be from -2 to 1");
  expect_refusal({"Gather", {{"data", tensor({0}, {0})}, {"indices", indices}}}, "no element");
  expect_refusal({"GatherElements", inputs}, "indices may be longer only on axis 0");
  expect_refusal({"GatherND", inputs}, "the last size of indices must be from 1 to 2");
  expect_refusal(scatter(data, indices, data, "none"), "updates has shape [2, 3]");
  expect_refusal(scatter(data, integers({0}), data, "none", "ScatterND"), "it must be [3]");
  expect_refusal({"TensorScatter", {{"past", data}, {"update", data}}}, "other than the first");
}

}  // namespace
}  // namespace wgk::testing::mover

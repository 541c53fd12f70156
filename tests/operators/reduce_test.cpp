#include <algorithm>
#include <cmath>
#include <numbers>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/elements.h"
#include "core/shape.h"
#include "operators/operator_test.h"
#include "wgk/error.h"

namespace wgk::testing {
namespace {

OperatorCall reduction(const std::string& op, const HostTensor& x, const Shape& axes) {
  return {op, {{"x", x}}, {{"axes", axes}, {"keepdims", 0}}};
}

/// On the device as it is: for cases about values, which subgroups do not touch.
void expect_row_results(const std::string& op, const HostTensor& x, const HostTensor& want) {
  expect_output(reduction(op, x, {1}), want, device().profile());
}

HostTensor exact_int64s(const Shape& shape, const std::vector<std::int64_t>& values) {
  HostTensor x(DType::int64, shape);
  std::ranges::copy(values, x.elements<std::int64_t>().begin());
  return x;
}

/// Small whole numbers, whose sums are exact in any order and which often tie.
HostTensor small_wholes(Draws& draws, DType dtype, const Shape& shape, int low, int high) {
  std::vector<double> values(element_count(shape));
  for (double& value : values) value = static_cast<double>(draws.between(low, high));
  HostTensor x(dtype, shape);
  write_elements(x, 0, values);
  return x;
}

Shape shape_of_at_most(Draws& draws, std::int64_t rank, std::int64_t elements) {
  Shape shape;
  for (std::int64_t left = rank; left > 0; --left) {
    const std::int64_t size = draws.size(left > 2 ? std::min<std::int64_t>(elements, 6) : elements);
    shape.insert(shape.begin() + draws.between(0, std::ssize(shape)), size);
    elements /= size;
  }
  return shape;
}

TEST(Reduce, GivesTheIdentityOfAnEmptySet) {
  for (const auto& [op, identity] :
       std::vector<std::pair<std::string, double>>{{"ReduceSum", 0},
                                                   {"ReduceSumSquare", 0},
                                                   {"ReduceL1", 0},
                                                   {"ReduceL2", 0},
                                                   {"ReduceProd", 1},
                                                   {"ReduceMax", -inf},
                                                   {"ReduceMin", inf},
                                                   {"ReduceMean", nan},
                                                   {"ReduceLogSum", -inf},
                                                   {"ReduceLogSumExp", -inf}}) {
    expect_row_results(op, tensor({2, 0}, {0}), tensor({2}, {identity}));
  }
  expect_row_results("ReduceSum", tensor({0, 3}, {0}), tensor({0}, {0}));
  expect_row_results("ReduceSum", tensor({2, 0, 4}, {0}), tensor({2, 4}, {0}));
  expect_row_results("ReduceMax", tensor({2, 0}, {0}, DType::int8),
                     tensor({2}, {-128}, DType::int8));
  expect_row_results("ReduceMin", tensor({2, 0}, {0}, DType::boolean),
                     tensor({2}, {1}, DType::boolean));
}

TEST(Reduce, TakesScalarsAndNoAxes) {
  expect_output(reduction("ReduceL1", tensor({}, {-3}), {}), tensor({}, {3}));
  OperatorCall call = reduction("ReduceSumSquare", tensor({2, 2}, {1, -2, 3, 4}), {});
  expect_output(call, tensor({}, {30}));
  call.attrs.emplace("noop_with_empty_axes", 1);
  expect_output(call, tensor({2, 2}, {1, 4, 9, 16}));
}

TEST(Reduce, SumsFloat16InFloat32) {
  const DType dtype = float_types().back();
  expect_output(reduction("ReduceMean", tensor({256, 256}, {2}, dtype), {}),
                tensor({}, {2}, dtype));
  expect_row_results("ReduceL2", tensor({1, 2}, {3000, 4000}, dtype), tensor({1}, {5000}, dtype));
}

TEST(Reduce, ReadsFloat16AtEveryWidth) {
  Draws draws(7);
  for (const std::int64_t width : {1, 2, 4, 8}) {
    const HostTensor x = small_wholes(draws, float_types().back(), {7, 5 * width}, 1, 99);
    for (const OperatorCall& call :
         {reduction("ReduceMin", x, {0}), reduction("ReduceMin", x, {1})}) {
      expect_output(call, reference_output(call), device().profile());
    }
  }
}

TEST(Reduce, KeepsInfinitiesAndNaN) {
  for (const DType dtype : float_types()) {
    const auto rows = [&](const std::vector<double>& values) { return tensor({5}, values, dtype); };
    const HostTensor x =
        tensor({5, 3}, {-3, -2, -5, -inf, -inf, -inf, 1, nan, 2, 1, 2, -nan, inf, 0, inf}, dtype);
    expect_row_results("ReduceMax", x, rows({-2, -inf, nan, nan, inf}));
    expect_row_results("ReduceMin", x, rows({-5, -inf, nan, nan, 0}));
    expect_row_results("ReduceLogSum", x, rows({nan, nan, nan, nan, inf}));
    expect_row_results("ReduceProd", x, rows({-30, -inf, nan, nan, nan}));
    expect_row_results("ReduceLogSumExp", x, rows({-1.6509878, -inf, nan, nan, inf}));
  }
}

TEST(Reduce, DoesNotOverflowOnTheWay) {
  expect_row_results("ReduceLogSumExp", tensor({2, 3}, {1000, 1000, -inf, -1000, -inf, -1000}),
                     tensor({2}, {1000 + std::numbers::ln2, -1000 + std::numbers::ln2}));
  expect_row_results(
      "ReduceProd", tensor({3, 4}, {0, 2, 1e30, 1e30, 1e30, 1e30, 1e-30, 1e-30, 1e30, 1e30, 1, -1}),
      tensor({3}, {0, 1, -inf}));
  const HostTensor planes = tensor({1, 4, 2}, {1000, -1000, 0, 0, inf, inf, 1, nan});
  expect_output({"GlobalLpPool", {{"x", planes}}, {{"p", 20}}},
                tensor({1, 4, 1}, {1000 * std::pow(2, 0.05), 0, inf, nan}));
}

TEST(Reduce, IsExactForIntegers) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  constexpr std::int64_t word = std::int64_t{1} << 32;
  const HostTensor x = exact_int64s({2, 2}, {word - 1, 3, -word, 5});
  expect_row_results("ReduceSum", x, exact_int64s({2}, {word + 2, 5 - word}));
  expect_row_results("ReduceL1", x, exact_int64s({2}, {word + 2, 5 + word}));
  expect_row_results("ReduceProd", x, exact_int64s({2}, {3 * word - 3, -5 * word}));
  expect_row_results("ReduceMin", x, exact_int64s({2}, {3, -word}));
  expect_row_results("ReduceMean", exact_int64s({2, 2}, {most, most - 2, -most, -most + 1}),
                     exact_int64s({2}, {most - 1, -most + 1}));
  expect_row_results("ReduceMean", tensor({2, 2}, {2e9, 2e9, -3, -4}, DType::int32),
                     tensor({2}, {2e9, -3}, DType::int32));
  expect_row_results("ReduceL2", tensor({2, 2}, {3e8, -4e8, 2, 2}, DType::int32),
                     tensor({2}, {5e8, 2}, DType::int32));
  expect_output({"ArgMax", {{"x", exact_int64s({3}, {most - 1, most, -1})}}},
                exact_int64s({1}, {1}));
}

TEST(Reduce, ReachesLinesBeyond65535Workgroups) {
  OperatorCall call = reduction("ReduceSum", tensor({65537, 3}, {1}), {1});
  call.tunables = {{"WORKGROUP_SIZE", 1}};
  expect_output(call, tensor({65537}, {3}));
}

TEST(Reduce, MergesMoreChunksThanATeamHasLanes) {
  Draws draws(6);
  for (const Shape& shape : {Shape{5001, 2}, Shape{701, 12}}) {
    OperatorCall call =
        reduction("ReduceSum", small_wholes(draws, DType::int32, shape, -9, 9), {0});
    call.tunables = {{"WORKGROUP_SIZE", 8}, {"RUN_BYTES", 16}};
    expect_output(call, reference_output(call), device().profile());
  }
}

TEST(Reduce, TakesEightAlternatingAxes) {
  Draws draws(5);
  const HostTensor x = small_wholes(draws, DType::float32, {2, 3, 2, 5, 3, 2, 3, 4}, -9, 9);
  expect_reference_output(reduction("ReduceSum", x, {0, 2, 4, 6}));
  expect_reference_output(reduction("ReduceSum", x, {-1, 1, 5, 3}));
}

TEST(Reduce, ExplainsBadAxes) {
  const auto refuses = [](const OperatorCall& call, const std::string& words) {
    EXPECT_THAT([&] { expect_output(call, tensor({}, {0})); },
                ::testing::ThrowsMessage<Error>(::testing::HasSubstr(words)));
  };
  refuses(reduction("ReduceSum", tensor({2, 3}, {0}), {2}), "distinct axes from -2 to 1");
  refuses(reduction("ReduceSum", tensor({2, 3}, {0}), {1, -1}), "distinct axes from -2 to 1");
  refuses(reduction("ReduceSum", tensor(Shape(9, 1), {0}), {}), "at most 8");
  refuses({"ArgMax", {{"x", tensor({0, 3}, {0})}}}, "must not be empty");
}

TEST(Reduce, MatchesTheReferenceOnRandomShapes) {
  const std::vector<std::string> ops{"ReduceSum",    "ReduceMax",       "ReduceMean", "ReduceMin",
                                     "ReduceL1",     "ReduceSumSquare", "ReduceProd", "ReduceL2",
                                     "ReduceLogSum", "ReduceLogSumExp"};
  Draws draws(11);
  for (int round = 0; round < rounds(10); ++round) {
    const std::string& op = ops[round % ops.size()];
    const Shape shape = shape_of_at_most(draws, draws.between(1, 5), 200'000);
    Shape axes;
    for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (draws.between(0, 1) == 1) axes.push_back(axis - draws.between(0, 1) * std::ssize(shape));
    }
    DType dtype = draws.one_of(float_types());
    if (round % 3 == 2 && !op.starts_with("ReduceLog")) {
      dtype = op == "ReduceL2" ? DType::int32 : draws.one_of<DType>({DType::int32, DType::int64});
    }
    HostTensor x = small_wholes(draws, dtype, shape, op == "ReduceLogSum" ? 1 : -5, 5);
    if (op == "ReduceMax" || op == "ReduceMin")
      x = small_wholes(draws, dtype, shape, -30000, 30000);
    if (op == "ReduceProd") x = tensor(shape, {1, -1, -1, 1, 1, 1, -1}, dtype);
    OperatorCall call{op, {{"x", x}}, {{"axes", axes}, {"keepdims", draws.between(0, 1)}}};
    // This makes a small tensor take the paths of a large one.
    if (round % 4 == 3) call.tunables = {{"BUSY_THREADS", 512}};
    expect_reference_output(call);
  }
}

TEST(ArgMax, SettlesTiesByPosition) {
  for (const std::int64_t columns : {1, 4}) {
    std::vector<double> values(5003 * columns, 0);
    std::fill_n(values.begin() + 3 * columns, columns, 1);
    std::fill_n(values.begin() + 4700 * columns, columns, 1);
    for (const int last : {0, 1}) {
      const auto expect_index = [&](const std::vector<double>& x, double index) {
        expect_output(
            {"ArgMax", {{"x", tensor({5003, columns}, x)}}, {{"select_last_index", last}}},
            tensor({1, columns}, {index}, DType::int64), device().profile());
      };
      expect_index(values, last == 1 ? 4700 : 3);
      expect_index({-inf}, last == 1 ? 5002 : 0);
    }
  }
}

TEST(ArgMax, PrefersANaNAndTakesTheZerosAsEqual) {
  const HostTensor x = tensor({4, 3}, {inf, -nan, nan, -inf, nan, -nan, -0.0, 0, -0.0, 0, -0.0, 0});
  for (const char* op : {"ArgMax", "ArgMin"}) {
    expect_output({op, {{"x", x}}, {{"axis", 1}}}, tensor({4, 1}, {1, 1, 0, 0}, DType::int64));
  }
}

TEST(ArgMax, MatchesTheReferenceOnRandomShapes) {
  std::vector<DType> dtypes = float_types();
  dtypes.insert(dtypes.end(), {DType::int32, DType::uint32, DType::int64});
  Draws draws(12);
  for (int round = 0; round < rounds(5); ++round) {
    const DType dtype = dtypes[round % dtypes.size()];
    const HostTensor x = small_wholes(draws, dtype, shape_of_at_most(draws, 3, 200'000),
                                      dtype == DType::uint32 ? 0 : -200, 200);
    expect_reference_output({round % 2 == 0 ? "ArgMax" : "ArgMin",
                             {{"x", x}},
                             {{"axis", draws.between(-3, 2)},
                              {"keepdims", draws.between(0, 1)},
                              {"select_last_index", draws.between(0, 1)}}});
  }
}

TEST(Hardmax, MatchesTheReferenceOnRandomShapes) {
  Draws draws(13);
  for (int round = 0; round < rounds(5); ++round) {
    const Shape shape = shape_of_at_most(draws, 3, 100'000);
    expect_reference_output(
        {"Hardmax",
         {{"x", small_wholes(draws, draws.one_of(float_types()), shape, -50, 50)}},
         {{"axis", draws.between(-3, 2)}}});
  }
}

TEST(GlobalLpPool, MatchesTheReferenceOnRandomShapes) {
  Draws draws(14);
  for (int round = 0; round < rounds(4); ++round) {
    const Shape shape{draws.size(3), draws.size(9), draws.size(70), draws.size(70)};
    expect_reference_output(
        {"GlobalLpPool",
         {{"x", small_wholes(draws, draws.one_of(float_types()), shape, -5, 5)}},
         {{"p", 1 + round % 4}}});
  }
}

OperatorCall scan(const std::string& op, const HostTensor& x, std::int64_t axis) {
  return {.op = op, .inputs = {{"x", x}}, .args = {{"axis", axis}}};
}

TEST(Scan, LeavesAnInfinityOutOfItsOwnExclusiveSum) {
  OperatorCall call = scan("CumSum", tensor({4}, {1, inf, -inf, 2}), 0);
  call.attrs = {{"exclusive", 1}};
  expect_output(call, tensor({4}, {0, 1, inf, nan}));
}

TEST(Scan, SumsFloat16InFloat32AndInt64Exactly) {
  const DType dtype = float_types().back();
  expect_output(scan("CumSum", tensor({4}, {2048, 1, 1, -2048}, dtype), 0),
                tensor({4}, {2048, 2049, 2050, 2}, dtype));
  constexpr std::int64_t large = (std::int64_t{1} << 60) - 1;
  expect_output(scan("CumSum", exact_int64s({3}, {large, 2, -large}), 0),
                exact_int64s({3}, {large, large + 2, 2}));
}

TEST(Scan, KeepsAProductAtZero) {
  // The later factors alone overflow.
  std::vector<double> factors(3000, 2);
  factors[0] = 0;
  expect_output(scan("CumProd", tensor({3000}, factors), 0), tensor({3000}, {0}));
}

TEST(Scan, TakesEmptyTensorsAndLinesBeyond65535Workgroups) {
  expect_output(scan("CumSum", tensor({3, 0}, {0}), 1), tensor({3, 0}, {0}));
  OperatorCall call = scan("CumSum", tensor({65537, 2}, {1}), -1);
  call.tunables = {{"WORKGROUP_SIZE", 1}};
  expect_output(call, tensor({65537, 2}, {1, 2}));
}

TEST(Scan, MatchesTheReferenceOnRandomShapes) {
  std::vector<DType> dtypes = float_types();
  dtypes.insert(dtypes.end(), {DType::int32, DType::int64});
  Draws draws(15);
  for (int round = 0; round < rounds(8); ++round) {
    const DType dtype = draws.one_of(dtypes);
    const Shape shape = shape_of_at_most(draws, 1 + round % 3, 100'000);
    const std::int64_t axis = draws.between(-std::ssize(shape), std::ssize(shape) - 1);
    OperatorCall call = round % 4 == 3
                            ? scan("CumProd", tensor(shape, {1, -1, -1, 1, 1, 1, -1}, dtype), axis)
                            : scan("CumSum", small_wholes(draws, dtype, shape, -5, 5), axis);
    call.attrs = {{"exclusive", draws.between(0, 1)}, {"reverse", draws.between(0, 1)}};
    if (draws.between(0, 1) == 1) call.tunables = {{"WORKGROUP_SIZE", 32}, {"BUSY_THREADS", 512}};
    expect_reference_output(call);
  }
}

}  // namespace
}  // namespace wgk::testing

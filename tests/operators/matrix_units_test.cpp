// The variants on subgroup matrices, which only a build on Dawn can run.

#include <algorithm>

#include <gtest/gtest.h>

#include "cases/compare.h"
#include "harness/every_variant.h"
#include "operators/attention_test.h"
#include "operators/block_quantized_test.h"
#include "operators/conv_test.h"
#include "operators/product_test.h"
#include "package/package.h"

namespace wgk::testing {
namespace {

class MatrixUnits : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!device().profile().features.contains(plan::subgroup_matrix_feature)) {
      GTEST_SKIP() << "no subgroup matrices";
    }
  }

  /// `absolute` is the error allowed beyond a step of float16.
  static void expect_reference(const OperatorCall& call, double absolute = 0) {
    const auto runs = harness::run_every_variant(
        device(), *package::find_builtin(call.op), device().profile(), call.inputs,
        {.attrs = call.attrs, .tunables = call.tunables, .variant = "matrix_units"});
    ASSERT_EQ(runs.size(), 1);
    const cases::Tolerance tolerance{.absolute = absolute, .relative = 0x1p-10, .allow_nan = true};
    const HostTensor& got = runs[0].outputs.begin()->second;
    EXPECT_EQ(cases::find_mismatch(got, reference_output(call), tolerance).value_or(""), "");
  }

  /// Sums of their products are exact, so only the last rounding can differ.
  HostTensor factors(const Shape& shape) { return exact_factors(draws, DType::float16, shape); }

  bool flip() { return draws.between(0, 1) == 1; }

  /// Whole octets, whole quads or neither, and on a GPU large enough to reach every default tile.
  std::int64_t side(std::int64_t on_software, std::int64_t on_gpu) {
    const auto step = draws.one_of<std::int64_t>({1, 4, 8});
    const std::int64_t most = device().profile().is_fallback_adapter ? on_software : on_gpu;
    return step * draws.between(1, most / step);
  }

  Draws draws{61};
};

TEST_F(MatrixUnits, MultiplyRandomShapesInEveryLayout) {
  for (int round = 0; round < rounds(8); ++round) {
    SCOPED_TRACE(round);
    const std::int64_t batch = draws.between(1, 3);
    const std::int64_t rows = side(40, 600);
    const std::int64_t columns = side(40, 600);
    const std::int64_t depth = side(90, 600);
    const int turns_a = round % 2;
    const int turns_b = round / 2 % 2;
    const std::int64_t b_batch = flip() ? 1 : batch;
    OperatorCall call{
        "com.microsoft.FusedMatMul",
        {{"A", factors(turns_a != 0 ? Shape{batch, depth, rows} : Shape{batch, rows, depth})},
         {"B",
          factors(turns_b != 0 ? Shape{b_batch, columns, depth} : Shape{b_batch, depth, columns})}},
        {{"transA", turns_a}, {"transB", turns_b}, {"activation", flip() ? "Relu" : ""}},
        {{"UNIT_SPLITS", draws.between(0, 3)}, {"UNIT_COPY_FROM", round / 4 % 2 * 1e12}}};
    if (flip()) call.inputs.emplace("bias", factors({columns}));
    if (flip()) call.inputs.emplace("residual", factors({batch, rows, columns}));
    expect_reference(call);
  }
}

TEST_F(MatrixUnits, MultiplyWithSeveralUnitsToASubgroupAndStepsInFlight) {
  const OperatorCall call{"Gemm",
                          {{"a", factors({70, 200})}, {"b", factors({200, 72})}},
                          {},
                          {{"UNIT_TILE", "t32x32x16_2x2x1_2"}}};
  expect_reference(call);
}

TEST_F(MatrixUnits, SumInFloat32AndKeepNaNToItsRow) {
  // The sum passes 65,504 before it returns to 0. A ragged row must not read the next one's NaN.
  std::vector<double> a(std::size_t{2} * 35, 200);
  std::fill(a.begin() + 17, a.end(), -200);
  a[34] = 0;
  a[35] = nan;
  for (const double copy_from : {0.0, 1e12}) {
    expect_reference(
        {"MatMul",
         {{"a", tensor({2, 35}, a, DType::float16)}, {"b", tensor({35, 8}, {200}, DType::float16)}},
         {},
         {{"UNIT_COPY_FROM", copy_from}}});
  }
}

TEST_F(MatrixUnits, MultiplyByQuantizedWeightsWithAllTheirDigits) {
  for (int round = 0; round < rounds(3); ++round) {
    SCOPED_TRACE(round);
    OperatorCall call = drawn_block_product(
        draws, {.rows = side(40, 600),
                .depth = 8 * draws.between(1, 40),
                .columns = side(40, 600),
                .bits = std::int64_t{2} << round % 3,
                .block_size = draws.one_of<std::int64_t>({16, 32, 128}),
                .dtype = DType::float16,
                .zero_points = static_cast<ZeroPoints>((round + round / 3 + 2) % 3),
                .bias = flip()});
    call.attrs.erase("accuracy_level");
    call.tunables = {{"UNIT_SPLITS", round % 3}};
    // Weights rounded to float16 would be ten times as far off.
    expect_reference(call, 1e-5);
  }
}

TEST_F(MatrixUnits, RoundQuantizedWeightsIfTheAccuracyLevelAllows) {
  OperatorCall call = drawn_block_product(draws, {.rows = 9,
                                                  .depth = 72,
                                                  .columns = 11,
                                                  .dtype = DType::float16,
                                                  .zero_points = ZeroPoints::packed});
  // With so few digits in a scale, rounding loses nothing.
  call.inputs.at("scalesT") = factors({11, 3});
  // A thread fetches four octets at once, and the last three lie past the depth.
  call.tunables = {{"UNIT_TILE", device().profile().is_fallback_adapter ? "t8x8x32_1x1x1_1" : ""}};
  expect_reference(call);
}

TEST_F(MatrixUnits, ConvolveRandomWindows) {
  for (int round = 0; round < rounds(5); ++round) {
    SCOPED_TRACE(round);
    RandomWindows windows(draws);
    const std::int64_t groups = draws.between(1, 2);
    const std::int64_t channels = side(20, 48);
    const std::int64_t filters = groups * side(24, 140);
    windows.attrs.emplace("group", groups);
    OperatorCall call{"com.microsoft.FusedConv",
                      {{"x", factors(reference::planes_of(2, groups * channels, windows.image))},
                       {"w", factors(reference::planes_of(filters, channels, windows.kernel))}},
                      windows.attrs,
                      {{"UNIT_SPLITS", round % 3}}};
    if (flip()) call.inputs.emplace("zResidual", factors(reference_output(call).shape()));
    if (flip()) call.inputs.emplace("bias", factors({filters}));
    expect_reference(call);
  }
}

TEST_F(MatrixUnits, ConvolvePointwiseAtEachAlignment) {
  for (const std::int64_t width : {8, 6, 7}) {
    expect_reference({"Conv",
                      {{"x", factors({3, 48, width, width})}, {"w", factors({40, 24, 1, 1})}},
                      {{"group", 2}}});
  }
}

TEST_F(MatrixUnits, LeaveAnImageThatWouldOutgrowABindingToOtherVariants) {
  const OperatorCall call{
      "Conv", {{"x", factors({1, 1, 2000})}, {"w", factors({16, 1, 1})}}, {{"strides", Shape{8}}}};
  plan::DeviceProfile profile = device().profile();
  profile.limits.max_storage_buffer_binding_size = 16384;
  expect_output(call, reference_output(call), profile);
}

TEST_F(MatrixUnits, AttendWithRandomOptions) {
  const std::int64_t tokens = device().profile().is_fallback_adapter ? 20 : 128;
  for (const auto draw :
       {random_onnx_attention, random_multi_head_attention, random_group_query_attention}) {
    for (int done = 0; done < rounds(1);) {
      AttentionCall attention = draw(draws, tokens);
      attention.only_variant = "matrix_units";
      const auto& inputs = attention.call.inputs;
      if (inputs.at(inputs.contains("q") ? "q" : "queryT").dtype() != DType::float16) continue;
      expect_attention(attention);
      ++done;
    }
  }
}

TEST_F(MatrixUnits, RescaleTheSumsOfRowsWhoseScoresKeepRising) {
  // Rows rise at rates from 0, where none is due, to 2 a key, where every tile is. Every fourth
  // starts with keys that are hidden, or nearly.
  constexpr std::int64_t rows = 24;
  constexpr std::int64_t keys = 150;
  std::vector<double> mask;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t key = 0; key < keys; ++key) {
      const double hidden = row % 8 == 1 ? -inf : std::numeric_limits<float>::lowest();
      mask.push_back(row % 4 == 1 && key < 70 ? hidden : static_cast<double>(key * row) / 12);
    }
  }
  const OperatorCall call{"Attention",
                          {{"q", factors({1, 1, rows, 40})},
                           {"k", factors({1, 1, keys, 40})},
                           {"v", factors({1, 1, keys, 40})},
                           {"attn_mask", tensor({rows, keys}, mask)}},
                          {},
                          {{"SPLITS", 1}}};
  // A weight is rounded by up to 2^-11 of itself, and a value is within 4 of the result.
  expect_reference(call, 4 * 0x1p-11);
}

}  // namespace
}  // namespace wgk::testing

#include <algorithm>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "operators/operator_test.h"
#include "operators/product_test.h"
#include "package/package.h"
#include "plan/planner.h"
#include "support/error_message.h"

namespace wgk::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* fused_matmul = "com.microsoft.FusedMatMul";

/// How an operand of shape [..., rows, columns] lies in memory.
Shape stored_shape(Shape shape, bool transposed, bool interleaved) {
  if (transposed) std::iter_swap(shape.end() - 2, shape.end() - 1);
  if (interleaved) std::rotate(shape.begin(), shape.end() - 2, shape.end() - 1);
  return shape;
}

/// Half of all sizes are whole vectors.
std::int64_t matrix_side(Draws& draws, std::int64_t most) {
  return draws.between(0, 1) == 0 ? draws.size(most) : 4 * draws.size(most / 4);
}

OperatorCall random_fused_matmul(Draws& draws, std::int64_t most) {
  const DType dtype = draws.one_of(float_types());
  const auto flip = [&] { return draws.between(0, 1) == 1; };
  Shape a;
  Shape b;
  Shape y;
  for (std::int64_t axis = draws.between(0, 2); axis > 0; --axis) {
    a.push_back(flip() ? 1 : axis + 1);
    b.push_back(flip() ? 1 : axis + 1);
    y.push_back(std::max(a.back(), b.back()));
  }
  const bool interleaved_a = !y.empty() && flip() && flip();
  const bool interleaved_b = !y.empty() && flip() && flip();
  const bool transposed_a = flip();
  const bool transposed_b = flip();
  const std::int64_t rows = matrix_side(draws, most);
  const std::int64_t columns = matrix_side(draws, most);
  const std::int64_t depth = matrix_side(draws, 2 * most);
  a.insert(a.end(), {rows, depth});
  b.insert(b.end(), {depth, columns});
  y.insert(y.end(), {rows, columns});
  OperatorCall call{
      fused_matmul,
      {{"A", exact_factors(draws, dtype, stored_shape(a, transposed_a, interleaved_a))},
       {"B", exact_factors(draws, dtype, stored_shape(b, transposed_b, interleaved_b))}},
      {{"alpha", flip() ? 1 : -0.5},
       {"transA", transposed_a ? 1 : 0},
       {"transB", transposed_b ? 1 : 0},
       {"transBatchA", interleaved_a ? 1 : 0},
       {"transBatchB", interleaved_b ? 1 : 0}}};
  if (flip()) call.inputs.emplace("bias", exact_factors(draws, dtype, {columns}));
  if (flip()) call.inputs.emplace("residual", exact_factors(draws, dtype, y));
  return call;
}

TEST(MatMul, TakesAVectorAsARowOrAColumn) {
  const HostTensor matrix = tensor({2, 2}, {1, 2, 3, 4});
  const HostTensor vector = tensor({2}, {10, 1});
  expect_output({"MatMul", {{"a", matrix}, {"b", vector}}}, tensor({2}, {12, 34}),
                device().profile());
  expect_output({"MatMul", {{"a", vector}, {"b", matrix}}}, tensor({2}, {13, 24}),
                device().profile());
  expect_output({"MatMul", {{"a", vector}, {"b", vector}}}, tensor({}, {101}), device().profile());
}

TEST(MatMul, WrapsIntegerSumsAround) {
  for (const DType dtype : {DType::int32, DType::uint32}) {
    const OperatorCall call{
        "MatMul",
        {{"a", tensor({1, 2}, {65536, 3}, dtype)}, {"b", tensor({2, 1}, {65537, 5}, dtype)}}};
    expect_output(call, tensor({1, 1}, {65551}, dtype), device().profile());
    EXPECT_EQ(mismatch(reference_output(call), tensor({1, 1}, {65551}, dtype)), "");
  }
}

TEST(MatMul, SumsFloat16InFloat32) {
  const DType dtype = float_types().back();
  // A float16 sum of ones stops at 2,048.
  expect_output(
      {"MatMul", {{"a", tensor({1, 8192}, {1}, dtype)}, {"b", tensor({8192, 4}, {1}, dtype)}}},
      tensor({1, 4}, {8192}, dtype), device().profile());
}

TEST(MatMul, KeepsAnInfinityToItsRowAndColumn) {
  expect_output(
      {"MatMul",
       {{"a", tensor({2, 3}, {1, 1, 1, inf, 1, 1})}, {"b", tensor({3, 2}, {1, 1, 1, 1, 1, inf})}}},
      tensor({2, 2}, {3, inf, inf, inf}));
}

TEST(MatMul, FoldsAGridOfMoreThan65535Workgroups) {
  Draws draws(1);
  expect_on_this_device({"MatMul",
                         {{"a", exact_factors(draws, DType::float32, {65537, 1, 2})},
                          {"b", exact_factors(draws, DType::float32, {65537, 2, 1})}}});
}

TEST(Gemm, GivesTheBiasWhenThereIsNothingToSum) {
  expect_output(
      {"Gemm",
       {{"a", tensor({2, 0}, {0})}, {"b", tensor({0, 2}, {0})}, {"bias", tensor({2}, {1, 2})}},
       {{"beta", 3}}},
      tensor({2, 2}, {3, 6}));
}

TEST(Gemm, IgnoresTheBiasWhenBetaIsZero) {
  const HostTensor ones = tensor({2, 2}, {1});
  expect_output({"Gemm", {{"a", ones}, {"b", ones}, {"bias", tensor({2}, {nan})}}, {{"beta", 0}}},
                tensor({2, 2}, {2}));
}

TEST(Gemm, BroadcastsTheBiasAlongAnyAxis) {
  Draws draws(2);
  for (const Shape& bias : {Shape{}, Shape{3, 1}, Shape{2, 1, 4}, Shape{2, 3, 4}}) {
    expect_on_this_device({"Gemm",
                           {{"a", exact_factors(draws, DType::float32, {2, 5, 3})},
                            {"b", exact_factors(draws, DType::float32, {5, 4})},
                            {"bias", exact_factors(draws, DType::float32, bias)}},
                           {{"transA", 1}, {"beta", 0.5}}});
  }
}

TEST(FusedMatMul, ActivatesAfterTheBiasAndTheResidual) {
  const HostTensor sums = tensor({1, 8}, {-1000, -3.5, -1, 0, 0.25, 2, 50, 1000});
  const auto expect_like = [&](const char* name, const std::vector<double>& parameters,
                               const OperatorCall& alone) {
    const OperatorCall call{fused_matmul,
                            {{"A", tensor({1, 1}, {1})},
                             {"B", sums},
                             {"bias", tensor({8}, {4})},
                             {"residual", tensor({1, 8}, {-4})}},
                            {{"activation", name}, {"activation_params", parameters}},
                            {{"TILE", "2x8x4/1x4x4"}}};
    const HostTensor want = reference_output(alone);
    EXPECT_EQ(mismatch(reference_output(call), want), "") << name;
    expect_output(call, want, device().profile());
  };
  for (const char* name : {"Relu", "Sigmoid", "Tanh", "HardSwish", "Gelu", "Swish"})
    expect_like(name, {}, {name, {{"x", sums}}});
  expect_like("FastGelu", {}, {"Gelu", {{"x", sums}}, {{"approximate", "tanh"}}});
  expect_like("LeakyRelu", {0.25}, {"LeakyRelu", {{"x", sums}}, {{"alpha", 0.25}}});
  expect_like("HardSigmoid", {0.1}, {"HardSigmoid", {{"x", sums}}, {{"alpha", 0.1}}});
  expect_like("Clip", {-2, inf}, {"Clip", {{"input", sums}, {"min", tensor({}, {-2})}}});
}

TEST(FusedMatMul, MatchesTheReferenceOnRandomShapes) {
  Draws draws(3);
  for (int round = 0; round < rounds(6); ++round) {
    OperatorCall call = random_fused_matmul(draws, round < 6 ? 64 : 256);
    if (round % 3 == 0) call.tunables.emplace("SPLIT_K", draws.between(2, 11));
    round % 3 == 1 ? expect_reference_output(call) : expect_on_this_device(call);
  }
}

TEST(FusedMatMul, MatchesTheReferenceWithAnyTile) {
  Draws draws(4);
  for (int round = 0; round < rounds(1); ++round) {
    for (const char* tile : {"16x64x8/8x8x8", "16x48x16/4x4x8", "24x32x16/12x4x4"}) {
      OperatorCall call = random_fused_matmul(draws, 128);
      call.tunables.emplace("TILE", tile);
      expect_on_this_device(call);
    }
  }
}

TEST(FusedMatMul, TransposesTilesInRegistersWhereTheBackendIsUnknown) {
  plan::DeviceProfile profile = device().profile();
  profile.backend.clear();
  Draws draws(7);
  for (int round = 0; round < rounds(1); ++round) {
    const DType dtype = draws.one_of(float_types());
    const std::int64_t depth = 8 + matrix_side(draws, 128);
    const OperatorCall call{fused_matmul,
                            {{"A", exact_factors(draws, dtype, {draws.between(33, 99), depth})},
                             {"B", exact_factors(draws, dtype, {draws.between(65, 150), depth})}},
                            {{"transB", 1}},
                            {{"TILE", round % 2 == 0 ? "8x64x8/4x4x8" : "64x128x16/8x8x16"}}};
    expect_output(call, reference_output(call), profile);
  }
}

TEST(MatMul, StoresPartsOfSharedVectorsOnlyWhereTheDriverIsKnownToAllowIt) {
  const auto stores_parts = [](const char* vendor, const char* backend, bool is_software) {
    plan::DeviceProfile profile = plan::simulated_device("full");
    profile.vendor = vendor;
    profile.backend = backend;
    profile.is_fallback_adapter = is_software;
    const plan::InputSpec square{.shape = {256, 256}};
    const plan::Request request{{{"a", square}, {"b", square}},
                                {.tunables = {{"TILE", "64x64x8/4x4x8"}}}};
    const plan::Plan plan = plan::make_plan(*package::find_builtin("MatMul"), request, profile);
    return plan.passes.at(0).shader->wgsl.find("% 4u] = ") != std::string::npos;
  };
  EXPECT_TRUE(stores_parts("nvidia", "vulkan", false));
  EXPECT_TRUE(stores_parts("mesa", "vulkan", true));
  EXPECT_FALSE(stores_parts("nvidia", "", false));
  EXPECT_FALSE(stores_parts("nvidia", "d3d12", false));
  EXPECT_FALSE(stores_parts("apple", "metal", false));
  EXPECT_FALSE(stores_parts("amd", "vulkan", false));
  EXPECT_FALSE(stores_parts("google", "vulkan", true));
}

TEST(FusedMatMul, MatchesTheReferenceWithTheTilesThatAGpuChooses) {
  plan::DeviceProfile profile = device().profile();
  profile.is_fallback_adapter = false;
  Draws draws(6);
  for (int round = 0; round < rounds(1); ++round) {
    const std::int64_t rows = 40 * draws.between(1, 5) - 3;
    const std::int64_t columns = 4 * draws.between(4, 32);
    const std::int64_t depth = 4 * draws.between(16, 1024);
    // With few cores, a small product needs the tiles of a large one.
    const OperatorCall call{"MatMul",
                            {{"a", exact_factors(draws, DType::float32, {rows, depth})},
                             {"b", exact_factors(draws, DType::float32, {depth, columns})}},
                            {},
                            {{"COMPUTE_UNITS", round % 2 == 0 ? 132 : draws.size(16)}}};
    expect_output(call, reference_output(call), profile);
  }
}

TEST(FusedMatMul, SplitsWhicheverTensorIsTooLargeToBind) {
  plan::DeviceProfile profile = device().profile();
  profile.limits.max_storage_buffer_binding_size = 16384;
  Draws draws(5);
  const auto values = [&](const Shape& shape) {
    return exact_factors(draws, DType::float32, shape);
  };
  for (const OperatorCall& call : std::vector<OperatorCall>{
           {"MatMul", {{"a", values({1, 40, 24})}, {"b", values({24, 301})}}},
           {"MatMul", {{"a", values({3, 200, 24})}, {"b", values({24})}}},
           {"Gemm",
            {{"a", values({40, 24})}, {"b", values({320, 24})}, {"bias", values({320})}},
            {{"transB", 1}}},
           {fused_matmul,
            {{"A", values({48, 3, 40})},
             {"B", values({3, 48, 40})},
             {"residual", values({3, 40, 40})}},
            {{"transA", 1}, {"transBatchA", 1}}}}) {
    expect_output(call, reference_output(call), profile);
  }
}

TEST(FusedMatMul, RefusesWhatDoesNotFit) {
  const auto refusal = [](cases::Tensors changes, const Attributes& attrs = {},
                          const Attributes& tunables = {}) {
    changes.insert({{"A", tensor({40, 3}, {1})}, {"B", tensor({3, 4}, {1})}});
    return error_message([&] {
      expect_output({fused_matmul, changes, attrs, tunables}, tensor({}, {0}), device().profile());
    });
  };
  EXPECT_THAT(refusal({}, {{"transB", 1}}), HasSubstr("sizes 3 and 4"));
  EXPECT_THAT(refusal({{"A", tensor({}, {1})}}), HasSubstr("is a scalar"));
  EXPECT_THAT(refusal({{"A", tensor({2, 1, 3}, {1})}, {"B", tensor({5, 3, 1}, {1})}}),
              HasSubstr("[2] and [5]"));
  EXPECT_THAT(refusal({}, {{"transBatchA", 1}}), HasSubstr("at least 3"));
  EXPECT_THAT(refusal({{"bias", tensor({2}, {1})}}), HasSubstr("must be [4]"));
  EXPECT_THAT(refusal({{"residual", tensor({4}, {1})}}), HasSubstr("[40, 4]"));
  EXPECT_THAT(refusal({}, {{"activation", "Clip"}}), HasSubstr("Clip takes two"));
  EXPECT_THAT(refusal({}, {{"activation", "Cos"}}), HasSubstr("activation"));
  EXPECT_THAT(refusal({}, {}, {{"TILE", "30x32x8/4x4x8"}}), HasSubstr("TILE"));
  EXPECT_THAT(refusal({}, {}, {{"TILE", "large"}}), HasSubstr("TILE"));
  EXPECT_THAT(refusal({{"A", tensor({1, 3}, {1})}}, {}, {{"BAND", "48x3x1"}}), HasSubstr("BAND"));
}

}  // namespace
}  // namespace wgk::testing

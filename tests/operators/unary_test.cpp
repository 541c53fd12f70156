#include <bit>
#include <cmath>
#include <numbers>

#include <gtest/gtest.h>

#include "operators/operator_test.h"
#include "operators/strict_test.h"

namespace wgk::testing {
namespace {

/// About 16 steps of float32.
constexpr cases::Tolerance maths_tolerance{.absolute = 0x1p-125, .relative = 2e-6};

/// A vanishing tail is held to an absolute error.
constexpr cases::Tolerance activation_tolerance{.absolute = 1e-8, .relative = 2e-6};

/// Both signs of: special values, the places where a kernel changes its formula or overflows, every
/// normal binade, and a close grid over the range that models use.
HostTensor float32_survey() {
  std::vector<double> sizes{0, inf, nan, std::numeric_limits<float>::max()};
  for (const float edge :
       {0.25F, 0.3F, 0.5F, 1.0F, 3.0F, 20.0F, 87.3365F, 88.72284F, 89.41599F, 8192.0F, 1e9F}) {
    for (const int step : {-2, -1, 0, 1, 2})
      sizes.push_back(std::bit_cast<float>(std::bit_cast<int>(edge) + step));
  }
  for (int bits = 0x00800000; bits < 0x7F800000; bits += 0x1FFF1)
    sizes.push_back(std::bit_cast<float>(bits));
  for (int step = 1; step <= 6000; ++step) {
    sizes.insert(sizes.end(),
                 {step / 500.0, step * std::numbers::pi / 2, 1.0 * step * step, step - 0.5});
  }
  std::vector<double> values;
  for (const double size : sizes) values.insert(values.end(), {size, -size});
  values.push_back(2);  // An odd count takes the scalar path, whose shader is the smallest.
  return tensor({std::ssize(values)}, values);
}

OperatorCall unary_call(const std::string& op, const HostTensor& x, const Attributes& attrs = {}) {
  return {op, {{op == "Sign" || op == "Softsign" ? "input" : "x", x}}, attrs};
}

void expect_survey(const std::string& op, const cases::Tolerance& tolerance,
                   const Attributes& attrs = {}) {
  static const HostTensor survey = float32_survey();
  expect_reference_within(unary_call(op, survey, attrs), tolerance);
  if (float_types().size() == 1) return;
  const cases::Tolerance one_step{.absolute = 0x1p-24, .relative = 0x1p-10};
  expect_reference_within(unary_call(op, every_float16(), attrs),
                          tolerance.relative == 0 ? tolerance : one_step);
}

TEST(Unary, RoundsCorrectlyWhereIeeeDoes) {
  for (const char* op : {"Abs", "Neg", "Sign", "Relu", "Ceil", "Floor", "Round", "IsNaN", "IsInf",
                         "ThresholdedRelu"}) {
    expect_survey(op, {});
  }
  expect_reference_within({"Sqrt", {{"x", float32_survey()}}}, {});
  expect_reference_within({"Reciprocal", {{"x", float32_survey()}}}, {.absolute = 0x1p-126});
}

TEST(Unary, IsAccurateOverTheWholeRange) {
  for (const char* op : {"Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cos", "Cosh", "Erf",
                         "Exp", "Log", "Reciprocal", "Sin", "Sinh", "Sqrt", "Tan", "Tanh"}) {
    expect_survey(op, maths_tolerance);
  }
}

TEST(Unary, ActivationsDoNotOverflowOrCancel) {
  for (const char* op : {"Celu", "Elu", "LeakyRelu", "Selu", "Softsign", "HardSwish"})
    expect_survey(op, maths_tolerance);
  for (const char* op : {"Gelu", "Mish", "Sigmoid", "Softplus", "Swish"})
    expect_survey(op, activation_tolerance);
  expect_survey("Gelu", activation_tolerance, {{"approximate", "tanh"}});
  expect_survey("HardSigmoid", {.absolute = 0x1p-24, .relative = 0x1p-23});
  expect_survey("Shrink", {}, {{"bias", 1.5}, {"lambd", 2}});
}

TEST(Unary, KeepsTheSignOfZero) {
  const auto bits_of = [](const char* op, const std::vector<double>& x) {
    const HostTensor y = only_output(unary_call(op, tensor({std::ssize(x)}, x)));
    std::vector<std::uint32_t> bits;
    for (const float value : y.elements<float>())
      bits.push_back(std::bit_cast<std::uint32_t>(value));
    return bits;
  };
  using Bits = std::vector<std::uint32_t>;
  constexpr std::uint32_t minus = 0x80000000;
  for (const char* op : {"Asin", "Asinh", "Atan", "Atanh", "Ceil", "Erf", "Floor", "Round", "Sin",
                         "Sinh", "Softsign", "Sqrt", "Tan", "Tanh"}) {
    EXPECT_EQ(bits_of(op, {0.0, -0.0, 0.0}), (Bits{0, minus, 0})) << op;
  }
  EXPECT_EQ(bits_of("Neg", {0.0, -0.0, 0.0}), (Bits{minus, 0, minus}));
  EXPECT_EQ(bits_of("Abs", {-0.0}), Bits{0});
  EXPECT_EQ(bits_of("Ceil", {-0.5}), Bits{minus});
  EXPECT_EQ(bits_of("Round", {-0.5}), Bits{minus});
  EXPECT_EQ(bits_of("Reciprocal", {-inf}), Bits{minus});
}

TEST(Unary, TakesSubnormalsWhereZeroWouldBeFarOff) {
  const HostTensor x = tensor({5}, {0x1p-149, -0x1p-149, 0x1.8p-140, 0x1.fffffcp-127, -1e-40});
  for (const char* op : {"Sign", "Ceil", "Floor", "Sqrt"})
    expect_reference_within(unary_call(op, x), {});
  expect_reference_within({"Log", {{"x", x}}}, maths_tolerance);
}

TEST(Unary, UsesItsAttributes) {
  const HostTensor x = Draws(1).values(DType::float32, {101});
  for (const char* op : {"Celu", "Elu", "LeakyRelu", "ThresholdedRelu", "Swish"}) {
    expect_reference_output({op, {{"x", x}}, {{"alpha", -1.5}}});
  }
  expect_reference_output({"Selu", {{"x", x}}, {{"alpha", 2}, {"gamma", 3}}});
  expect_reference_output({"HardSigmoid", {{"x", x}}, {{"alpha", 1e-7}, {"beta", 0.25}}});
  expect_reference_output(
      {"Clip", {{"input", x}}, {{"min", -inf}, {"max", std::numeric_limits<float>::max()}}});
  expect_reference_output({"Clip", {{"input", x}}, {{"min", -3e20}, {"max", 0.5}}});
}

TEST(Unary, IsExactOnIntegers) {
  for (const DType dtype :
       {DType::int8, DType::int16, DType::int32, DType::int64, DType::uint8, DType::uint32}) {
    const HostTensor x = integer_survey(dtype);
    std::vector<std::string> ops{"Abs", "Sign", "BitwiseNot"};
    if (dtype != DType::uint8 && dtype != DType::uint32) ops.insert(ops.end(), {"Neg", "Relu"});
    for (const std::string& op : ops) expect_reference_within(unary_call(op, x), {});
    expect_reference_within(
        {"Clip",
         {{"input", x}, {"min", tensor({}, {3}, dtype)}, {"max", tensor({}, {100}, dtype)}}},
        {});
    if (dtype != DType::int64)
      expect_reference_within({"Shrink", {{"x", x}}, {{"bias", 2.5}, {"lambd", 1}}}, {});
  }
}

TEST(Unary, ClipPropagatesANaNBound) {
  const HostTensor x = tensor({3}, {-1, 0, 1});
  for (const auto& [low, high] : {std::pair{nan, 1.0}, std::pair{0.0, nan}}) {
    expect_output({"Clip", {{"input", x}, {"min", tensor({}, {low})}, {"max", tensor({}, {high})}}},
                  tensor({3}, {nan}));
  }
}

TEST(Unary, TakesEmptyTensorsScalarsAndRankEight) {
  for (const Shape& shape : {Shape{0}, Shape{3, 0, 2}, Shape{}, Shape{2, 1, 3, 1, 2, 1, 1, 3}}) {
    expect_output({"Neg", {{"x", tensor(shape, {1, -2})}}}, tensor(shape, {-1, 2}));
  }
}

TEST(Unary, ReachesElementsBeyond65535Workgroups) {
  const Shape shape{65537 * 4 + 1};
  expect_output(
      {"Neg", {{"x", tensor(shape, {1, 2, 3})}}, {}, {{"WORKGROUP_SIZE", 4}, {"LANE_BYTES", 4}}},
      tensor(shape, {-1, -2, -3}));
}

TEST(Unary, MatchesTheReferenceOnRandomShapes) {
  Draws draws(5);
  for (int round = 0; round < rounds(16); ++round) {
    const HostTensor x =
        draws.values(draws.one_of(float_types()), {draws.size(300), draws.size(300)});
    OperatorCall call{draws.one_of<std::string>({"Relu", "Sigmoid", "Gelu", "IsNaN", "Neg"}),
                      {{"x", x}}};
    // This makes a small tensor take the path of a large one.
    if (round % 2 == 1) call.tunables = {{"BUSY_THREADS", 64}};
    expect_reference_output(call);
  }
}

TEST(FusedElementwise, MatchesTheReferenceOnRandomShapes) {
  Draws draws(6);
  for (int round = 0; round < rounds(6); ++round) {
    const DType dtype = float_types()[round % float_types().size()];
    const std::int64_t rows = round == 5 ? 0 : draws.size(60);
    const std::int64_t length = (2 * draws.size(100) - 1) << (round % 3);
    const auto some = [&](std::int64_t columns) { return draws.values(dtype, {2, rows, columns}); };
    const auto bias = [&](std::int64_t columns) { return draws.values(dtype, {columns}); };
    for (OperatorCall call : std::vector<OperatorCall>{
             {"SwiGLU", {{"a", some(length)}, {"b", some(length)}}},
             {"com.microsoft.QuickGelu", {{"X", some(length)}}},
             {"com.microsoft.Gelu", {{"X", some(length)}}},
             {"com.microsoft.FastGelu", {{"X", some(length)}, {"bias", bias(length)}}},
             {"com.microsoft.BiasGelu", {{"A", some(length)}, {"B", bias(length)}}},
             {"com.microsoft.BiasAdd",
              {{"X", some(length)}, {"bias", bias(length)}, {"skip", some(length)}}},
             {"com.microsoft.BiasSplitGelu", {{"X", some(2 * length)}, {"bias", bias(2 * length)}}},
             {"com.microsoft.GatedAdd",
              {{"X", some(length)}, {"Y", some(length)}, {"gate", some(1)}}}}) {
      if (round % 4 == 1) call.tunables = {{"BUSY_THREADS", 64}, {"LANE_BYTES", 16}};
      expect_reference_output(call);
    }
  }
}

TEST(Unary, SplitsACallThatIsLargerThanABinding) {
  plan::DeviceProfile small = device().profile();
  small.limits.max_storage_buffer_binding_size = 4096;
  Draws draws(7);
  const DType dtype = float_types().back();
  const auto some = [&](const Shape& shape) { return draws.values(dtype, shape); };
  for (const OperatorCall& call : std::vector<OperatorCall>{
           {"Neg", {{"x", some({3, 2501})}}},
           {"com.microsoft.BiasSplitGelu", {{"X", some({1, 99, 66})}, {"bias", some({66})}}},
           {"com.microsoft.GatedAdd",
            {{"X", some({99, 33})}, {"Y", some({99, 33})}, {"gate", some({99, 1})}}}}) {
    expect_output(call, reference_output(call), small);
  }
}

TEST(Unary, NamesWhatIsWrongWithACall) {
  const HostTensor x = tensor({2, 3}, {1});
  const HostTensor pair = tensor({2}, {1});
  expect_refusal({"Elu", {{"x", x}}, {{"alpha", "big"}}}, "attribute alpha");
  expect_refusal({"Celu", {{"x", x}}, {{"alpha", 0}}}, "must not be 0");
  expect_refusal({"Clip", {{"input", x}, {"min", pair}}}, "single value");
  expect_refusal({"SwiGLU", {{"a", x}, {"b", pair}}}, "b has shape [2]");
  expect_refusal({"com.microsoft.BiasGelu", {{"A", x}, {"B", pair}}}, "B has shape [2]");
  expect_refusal({"com.microsoft.BiasSplitGelu", {{"X", x}, {"bias", tensor({3}, {1})}}},
                 "even length");
  expect_refusal({"com.microsoft.GatedAdd", {{"X", x}, {"Y", x}, {"gate", pair}}},
                 "gate has shape [2]");
}

}  // namespace
}  // namespace wgk::testing

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "core/dtype.h"
#include "core/elements.h"
#include "operators/operator_test.h"
#include "operators/strict_test.h"

namespace wgk::testing {
namespace {

std::vector<DType> castable_types() {
  std::vector<DType> types = float_types();
  types.insert(types.end(), {DType::int32, DType::int16, DType::int8, DType::uint32, DType::uint8,
                             DType::boolean, DType::int64});
  return types;
}

/// An odd count of values, which for floats lie on and around the limits of the integers.
HostTensor cast_survey(DType dtype) {
  if (!is_floating(dtype)) return integer_survey(dtype);
  std::vector<double> values{0, -0.0, inf, -inf, nan};
  for (int exponent = -26; exponent <= 65; ++exponent) {
    for (const double factor : {1 - 0x1p-24, 1.0, 1.5, -1 + 0x1p-24, -1.0, -1.75})
      values.push_back(std::ldexp(factor, exponent));
  }
  return tensor({std::ssize(values)}, values, dtype);
}

OperatorCall cast_call(const HostTensor& x, DType to) {
  return {"Cast", {{"x", x}}, {{"to", onnx_code(to)}}};
}

TEST(Cast, IsExactBetweenAnyTwoDtypes) {
  for (const DType from : castable_types()) {
    for (const DType to : castable_types())
      expect_reference_within(cast_call(cast_survey(from), to), {});
  }
}

TEST(Cast, RoundsToTheNearestFloat16) {
  if (float_types().size() == 1) GTEST_SKIP() << "the device has no float16";
  std::vector<float> values;
  for (std::uint16_t bits = 0; bits < 0x7BFF; ++bits) {
    const float tie = (to_float({bits}) + to_float({static_cast<std::uint16_t>(bits + 1)})) / 2;
    values.insert(values.end(), {std::nextafter(tie, 0.0F), tie, -tie, std::nextafter(tie, 1e9F)});
  }
  expect_reference_within(cast_call(HostTensor({std::ssize(values)}, values), DType::float16), {});
  expect_reference_within(cast_call(every_float16(), DType::float32), {});
}

TEST(Cast, TakesASubnormalForTrue) {
  expect_output(cast_call(tensor({3}, {1e-45, -0.0, nan}), DType::boolean),
                tensor({3}, {1, 0, 1}, DType::boolean));
}

TEST(Cast, MatchesTheReferenceOnRandomShapes) {
  Draws draws(7);
  for (int round = 0; round < rounds(16); ++round) {
    const Shape shape{round == 0 ? 0 : draws.size(300), draws.size(300)};
    const HostTensor x = draws.values(draws.one_of(castable_types()), shape);
    const HostTensor target = tensor({1}, {0}, draws.one_of(castable_types()));
    expect_reference_within(
        {"CastLike", {{"x", x}, {"target", target}}, {}, {{"BUSY_THREADS", 1024}}}, {});
  }
}

TEST(BitCast, KeepsEveryBit) {
  Draws draws(8);
  for (const DType from : castable_types()) {
    for (const DType to : castable_types()) {
      if (host_element_bytes(from) != host_element_bytes(to)) continue;
      HostTensor x(from, {draws.size(3000)});
      const int largest = from == DType::boolean || to == DType::boolean ? 1 : 255;
      for (std::byte& byte : x.bytes()) byte = static_cast<std::byte>(draws.between(0, largest));
      const HostTensor y = only_output({"BitCast", {{"input", x}}, {{"to", onnx_code(to)}}});
      EXPECT_EQ(y.dtype(), to);
      EXPECT_TRUE(std::ranges::equal(y.bytes(), x.bytes()))
          << to_string(from) << " to " << to_string(to);
    }
  }
}

TEST(Quantization, RoundsAsAnExactDivisionDoes) {
  Draws draws(9);
  std::vector<float> scales{15, 3, 0.1F, 0x1.8p126F, -7};
  while (scales.size() < 64)
    scales.push_back(static_cast<float>(draws.between(1, 1 << 24)) * 0x1p-26F);
  std::vector<float> x;
  for (const float scale : scales) {
    for (int level = -200; level < 200; ++level) {
      const float tie = (static_cast<float>(level) + 0.5F) * scale;
      x.insert(x.end(), {std::nextafter(tie, 0.0F), tie, std::nextafter(tie, 2 * tie)});
    }
  }
  expect_reference_within(
      {"QuantizeLinear",
       {{"x", HostTensor({64, 1200}, x)}, {"y_scale", HostTensor({64}, scales)}},
       {{"axis", 0}, {"output_dtype", onnx_code(DType::int16)}}},
      {});
}

TEST(Quantization, RoundsAFloat16QuotientTwice) {
  if (float_types().size() == 1) GTEST_SKIP() << "the device has no float16";
  for (const double scale : {1.0, 3.0, 0.1, -0.0371, 0.9995, 6e-8, 0.0, inf}) {
    expect_reference_within({"QuantizeLinear",
                             {{"x", every_float16()},
                              {"y_scale", tensor({}, {scale}, DType::float16)},
                              {"y_zero_point", tensor({}, {-32768}, DType::int16)}}},
                            {});
  }
}

TEST(Quantization, SaturatesAndTakesNaNForZero) {
  const HostTensor x = tensor({5}, {-inf, -1e30, nan, 1e30, inf});
  for (const double scale : {1e-30, 0.0}) {
    expect_output({"QuantizeLinear",
                   {{"x", x},
                    {"y_scale", tensor({}, {scale})},
                    {"y_zero_point", tensor({1}, {7}, DType::int8)}}},
                  tensor({5}, {-128, -128, 7, 127, 127}, DType::int8));
  }
}

TEST(Quantization, DividesInThePrecisionThatIsAskedFor) {
  const cases::Tensors inputs{{"x", tensor({1}, {2049})}, {"y_scale", tensor({}, {1})}};
  for (const auto& [precision, want] :
       {std::pair{DType::float32, 2049.0}, std::pair{DType::float16, 2048.0}}) {
    expect_output(
        {"QuantizeLinear",
         inputs,
         {{"precision", onnx_code(precision)}, {"output_dtype", onnx_code(DType::int16)}}},
        tensor({1}, {want}, DType::int16));
  }
}

TEST(Quantization, SubtractsAnInt32ZeroPointWithoutOverflow) {
  expect_reference_within({"DequantizeLinear",
                           {{"x", integer_survey(DType::int32)},
                            {"x_scale", tensor({}, {0.5})},
                            {"x_zero_point", tensor({}, {-2e9}, DType::int32)}}},
                          {.relative = 0x1p-23});
}

TEST(Quantization, MatchesTheReferenceOnRandomShapes) {
  Draws draws(10);
  for (int round = 0; round < rounds(24); ++round) {
    const Shape shape{round == 4 ? 0 : draws.size(20), draws.size(40), draws.size(70)};
    const std::int64_t axis = draws.one_of<std::int64_t>({0, 1, 2, 2});
    const std::int64_t block = round % 4 >= 2 ? draws.size(16) : 0;
    Shape scale_shape = round % 4 == 0 ? Shape{} : Shape{shape[axis]};
    if (block > 0) {
      scale_shape = shape;
      scale_shape[axis] = (shape[axis] + block - 1) / block;
    }
    const DType real = draws.one_of(float_types());
    const auto whole = draws.one_of<DType>({DType::uint8, DType::int8, DType::int16});
    const HostTensor scale =
        tensor(scale_shape, {0.011, 0.02, 0.037, 0.5, 0.0625, 0.3, 0.009}, real);
    const Attributes attrs{{"axis", axis - 3 * draws.between(0, 1)}, {"block_size", block}};
    const Attributes tunables{{"BUSY_THREADS", round % 5 == 0 ? 1024 : 262144}};

    OperatorCall quantize{
        "QuantizeLinear", {{"x", draws.values(real, shape)}, {"y_scale", scale}}, attrs, tunables};
    OperatorCall dequantize{"DequantizeLinear",
                            {{"x", tensor(shape, {0, 127, 31, 5, 90}, whole)}, {"x_scale", scale}},
                            attrs,
                            tunables};
    if (round % 3 != 0) {
      const HostTensor zero = tensor(scale_shape, {3, 100, 0, 64, 127}, whole);
      quantize.inputs.emplace("y_zero_point", zero);
      dequantize.inputs.emplace("x_zero_point", zero);
    }
    expect_reference_within(quantize, {});
    expect_reference_output(dequantize);
  }
}

TEST(Quantization, FindsTheRangeOfAnyTensor) {
  Draws draws(11);
  for (int round = 0; round < rounds(6); ++round) {
    const HostTensor x = draws.values(DType::float32, {draws.size(500), draws.size(500)});
    expect_reference_within({"DynamicQuantizeLinear", {{"x", x}}}, {});
  }
  std::vector<double> values(100'001, 0.25);
  for (const double last : {-3.0, 9.0, nan}) {
    values.back() = last;
    expect_reference_within({"DynamicQuantizeLinear",
                             {{"x", tensor({std::ssize(values)}, values)}},
                             {},
                             {{"BUSY_THREADS", 1024}}},
                            {});
  }
}

TEST(Cast, SplitsACallThatIsLargerThanABinding) {
  plan::DeviceProfile small = device().profile();
  small.limits.max_storage_buffer_binding_size = 4096;
  Draws draws(12);
  const HostTensor weights = tensor({33, 101}, {-128, 5, 127, 64, -1}, DType::int8);
  for (const OperatorCall& call : std::vector<OperatorCall>{
           cast_call(draws.values(float_types().back(), {3001}), DType::int64),
           {"DequantizeLinear",
            {{"x", weights}, {"x_scale", draws.values(DType::float32, {33})}},
            {{"axis", 0}}},
           {"DequantizeLinear",
            {{"x", weights}, {"x_scale", draws.values(DType::float32, {101})}}}}) {
    expect_output(call, reference_output(call), small);
  }
}

TEST(Cast, NamesWhatIsWrongWithACall) {
  const HostTensor x = tensor({2, 3}, {1});
  const HostTensor pair = tensor({2}, {1});
  expect_refusal({"Cast", {{"x", x}}, {{"to", 4}}}, "attribute to is 4");
  expect_refusal({"BitCast", {{"input", x}}, {{"to", 7}}}, "same number of bits");
  expect_refusal({"QuantizeLinear", {{"x", x}, {"y_scale", pair}}}, "y_scale has shape [2]");
  expect_refusal({"QuantizeLinear", {{"x", x}, {"y_scale", pair}}, {{"axis", 2}}},
                 "axis must be from -2 to 1");
  expect_refusal({"QuantizeLinear", {{"x", x}, {"y_scale", x}}, {{"block_size", 2}}},
                 "but for 2 on axis 1");
  expect_refusal({"QuantizeLinear",
                  {{"x", x}, {"y_scale", pair}, {"y_zero_point", tensor({}, {0}, DType::uint8)}},
                  {{"axis", 0}}},
                 "y_zero_point has shape []");
}

}  // namespace
}  // namespace wgk::testing

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/elements.h"
#include "core/shape.h"
#include "operators/operator_test.h"
#include "support/error_message.h"

namespace wgk::testing {
namespace {

DType any_byte_type(Draws& draws) {
  return draws.one_of<DType>({DType::uint8, DType::int8});
}

HostTensor drawn_bytes(Draws& draws, DType dtype, const Shape& shape) {
  HostTensor bytes(dtype, shape);
  for (std::byte& byte : bytes.bytes()) byte = static_cast<std::byte>(draws.between(0, 255));
  return bytes;
}

HostTensor drawn_scales(Draws& draws, const Shape& shape) {
  std::vector<double> scales(element_count(shape));
  for (double& scale : scales) scale = static_cast<double>(draws.between(500, 1500)) / 1e5;
  return tensor(shape, scales);
}

/// With its zero point and scale. An operator without scales sometimes gets no zero point.
void add_operand(OperatorCall& call, Draws& draws, const std::string& port, const Shape& shape,
                 const std::vector<Shape>& parameter_shapes) {
  const bool scaled = call.op.starts_with("ai.onnx.QLinear");
  const DType dtype = any_byte_type(draws);
  call.inputs.emplace(port, drawn_bytes(draws, dtype, shape));
  if (scaled || draws.between(0, 3) > 0)
    call.inputs.emplace(port + "_zero_point",
                        drawn_bytes(draws, dtype, draws.one_of(parameter_shapes)));
  if (scaled)
    call.inputs.emplace(port + "_scale", drawn_scales(draws, draws.one_of(parameter_shapes)));
}

void add_output_quantization(OperatorCall& call, Draws& draws) {
  if (!call.op.starts_with("ai.onnx.QLinear")) return;
  call.inputs.emplace("y_scale", tensor({}, {0.13}));
  call.inputs.emplace("y_zero_point", drawn_bytes(draws, any_byte_type(draws), {}));
}

/// A GPU also tries tiles that the default rules keep for large shapes.
Attributes drawn_dot_tile(Draws& draws) {
  if (device().profile().is_fallback_adapter || draws.between(0, 1) == 0) return {};
  return {{"DOT_TILE",
           draws.one_of<std::string>({"64x128x4/8x4x4", "64x64x4/4x4x4", "16x32x8/4x4x2"})}};
}

OperatorCall drawn_byte_matmul(Draws& draws, const std::string& op) {
  const std::int64_t rows = draws.size(70);
  const std::int64_t columns = draws.size(70);
  const std::int64_t depth = draws.size(30) * draws.one_of<std::int64_t>({1, 4, 16, 128});
  const auto batches = draws.one_of<std::pair<Shape, Shape>>(
      {{{}, {}}, {{3}, {}}, {{}, {2}}, {{2}, {2}}, {{2, 1}, {3}}, {{2}, {1, 1}}});
  const auto with = [](Shape batch, std::int64_t height, std::int64_t width) {
    batch.insert(batch.end(), {height, width});
    return batch;
  };
  OperatorCall call{.op = op, .inputs = {}, .tunables = drawn_dot_tile(draws)};
  add_operand(call, draws, "a", with(batches.first, rows, depth),
              {{}, {rows}, with(batches.first, rows, 1)});
  add_operand(call, draws, "b", with(batches.second, depth, columns),
              {{1}, {columns}, with(batches.second, 1, columns)});
  add_output_quantization(call, draws);
  return call;
}

OperatorCall drawn_byte_conv(Draws& draws, const std::string& op, std::int64_t channels) {
  const std::int64_t groups = draws.between(1, 3);
  const std::int64_t filters = groups * draws.size(20);
  Shape x{draws.between(1, 2), groups * channels};
  Shape w{filters, channels};
  Attribute::List strides;
  Attribute::List dilations;
  Attribute::List pads;
  for (std::int64_t axes = draws.between(1, 3); axes > 0; --axes) {
    x.push_back(draws.between(5, 9));
    w.push_back(draws.between(1, 3));
    strides.emplace_back(draws.between(1, 2));
    dilations.emplace_back(draws.between(1, 2));
    pads.insert(pads.end(), {draws.between(0, 2), draws.between(0, 2)});
  }
  OperatorCall call{
      .op = op,
      .inputs = {},
      .attrs = {{"group", groups}, {"strides", strides}, {"dilations", dilations}, {"pads", pads}},
      .tunables = drawn_dot_tile(draws)};
  add_operand(call, draws, "x", x, {{}});
  add_operand(call, draws, "w", w, {{1}, {filters}});
  add_output_quantization(call, draws);
  if (op == "ai.onnx.QLinearConv" && draws.between(0, 1) == 0)
    call.inputs.emplace("B", tensor({filters}, {-40'000, 7, 90'000}, DType::int32));
  return call;
}

OperatorCall uniform_byte_matmul(const Shape& a, double a_value, const Shape& b, double b_value) {
  return {"ai.onnx.MatMulInteger",
          {{"a", tensor(a, {a_value}, DType::uint8)}, {"b", tensor(b, {b_value}, DType::int8)}}};
}

TEST(MatMulInteger, MatchesTheReferenceOnRandomShapes) {
  Draws draws(31);
  for (int round = 0; round < rounds(3); ++round)
    expect_reference_output(
        drawn_byte_matmul(draws, round % 3 ? "ai.onnx.MatMulInteger" : "ai.onnx.QLinearMatMul"));
}

TEST(MatMulInteger, IsExactBeyondTheDigitsOfAFloat) {
  OperatorCall call = uniform_byte_matmul({4099}, 0, {4099}, -128);
  call.tunables = {{"DOT_TILE", "1x4x1/1x4x1"}};
  call.inputs.emplace("a_zero_point", tensor({}, {255}, DType::uint8));
  call.inputs.emplace("b_zero_point", tensor({}, {127}, DType::int8));
  expect_output(call, tensor({}, {4099.0 * 255 * 255}, DType::int32));
}

TEST(MatMulInteger, TakesEmptyTensors) {
  expect_output(uniform_byte_matmul({2, 0}, 1, {0, 3}, 1), tensor({2, 3}, {0}, DType::int32));
  expect_output(uniform_byte_matmul({0, 4}, 1, {4, 3}, 1), tensor({0, 3}, {0}, DType::int32));
  expect_output(uniform_byte_matmul({2, 4}, 1, {0, 4, 3}, 1), tensor({0, 2, 3}, {0}, DType::int32));
}

TEST(MatMulInteger, ReachesBatchesBeyond65535Workgroups) {
  OperatorCall call = uniform_byte_matmul({65537, 1, 1}, 200, {65537, 1, 1}, -3);
  call.tunables = {{"DOT_TILE", "1x4x1/1x4x1"}};
  expect_output(call, tensor({65537, 1, 1}, {-600}, DType::int32), device().profile());
}

TEST(MatMulInteger, WorksWithoutPackedDotProducts) {
  Draws draws(32);
  OperatorCall call{.op = "ai.onnx.MatMulInteger", .inputs = {}};
  add_operand(call, draws, "a", {9, 16}, {{}});
  add_operand(call, draws, "b", {16, 5}, {{}});
  plan::DeviceProfile profile = device().profile();
  profile.wgsl_language_features.clear();
  expect_output(call, reference_output(call), profile);
}

TEST(MatMulInteger, ALargeTileMatchesTheReference) {
  Draws draws(33);
  OperatorCall call{
      .op = "ai.onnx.MatMulInteger", .inputs = {}, .tunables = {{"DOT_TILE", "64x128x4/8x4x4"}}};
  add_operand(call, draws, "a", {131, 192}, {{131}});
  add_operand(call, draws, "b", {192, 135}, {{135}});
  expect_output(call, reference_output(call), device().profile());
}

TEST(MatMulInteger, RefusesZeroPointsOfAnotherShape) {
  OperatorCall call = uniform_byte_matmul({2, 4}, 1, {4, 3}, 1);
  call.inputs.emplace("b_zero_point", tensor({4}, {0}, DType::int8));
  EXPECT_THAT(error_message([&] { expect_output(call, tensor({2, 3}, {4}, DType::int32)); }),
              ::testing::HasSubstr("b_zero_point has shape [4]"));
}

TEST(ConvInteger, MatchesTheReferenceOnRandomShapes) {
  Draws draws(34);
  for (int round = 0; round < rounds(2); ++round) {
    const std::int64_t channels = round % 2 ? 16 * draws.between(1, 3) : draws.size(12);
    expect_reference_output(drawn_byte_conv(
        draws, round % 3 ? "ai.onnx.ConvInteger" : "ai.onnx.QLinearConv", channels));
  }
}

TEST(ConvInteger, GivesZerosWithoutChannels) {
  expect_output(
      {"ai.onnx.ConvInteger",
       {{"x", tensor({1, 0, 3}, {0}, DType::uint8)}, {"w", tensor({2, 0, 2}, {0}, DType::uint8)}}},
      tensor({1, 2, 2}, {0}, DType::int32));
}

}  // namespace
}  // namespace wgk::testing

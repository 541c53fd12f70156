#include <cmath>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/elements.h"
#include "harness/every_variant.h"
#include "operators/operator_test.h"
#include "operators/product_test.h"
#include "package/package.h"
#include "reference/reference.h"
#include "support/error_message.h"

namespace wgk::testing {
namespace {

using ::testing::HasSubstr;

cases::Tensors layer_outputs(const OperatorCall& call) {
  return harness::run_every_variant(device(), *package::find_builtin(call.op), device().profile(),
                                    call.inputs, {.attrs = call.attrs})
      .at(0)
      .outputs;
}

void expect_reference_layer(const OperatorCall& call) {
  const cases::Tensors got = layer_outputs(call);
  const reference::Tensors want = reference::find("ai.onnx." + call.op)({call.inputs, call.attrs});
  ASSERT_EQ(got.size(), want.size());
  for (const auto& [port, tensor] : want) EXPECT_EQ(mismatch(got.at(port), tensor), "") << port;
}

/// One unit that adds each input to its state.
OperatorCall running_sum(const HostTensor& x, std::int64_t directions = 1) {
  const HostTensor one = tensor({directions, 1, 1}, {1});
  return {"RNN",
          {{"x", x}, {"w", one}, {"r", one}},
          {{"activations", {"Affine", "Affine"}},
           {"direction", directions == 2 ? "bidirectional" : "forward"}}};
}

OperatorCall random_layer(Draws& draws, const std::string& op, std::int64_t gates,
                          std::int64_t activations) {
  const DType dtype = draws.one_of(float_types());
  const auto flip = [&] { return draws.between(0, 1) == 1; };
  const std::string direction = draws.one_of<std::string>({"forward", "reverse", "bidirectional"});
  const std::int64_t directions = direction == "bidirectional" ? 2 : 1;
  const std::int64_t steps = draws.between(2, 5);
  const std::int64_t batch = draws.size(9);
  const std::int64_t features = draws.size(40);
  const std::int64_t size = draws.size(40);
  const bool batch_first = flip();
  // Small weights keep rounding errors from growing with each step.
  const auto values = [&](const Shape& shape, double scale = 1) {
    std::vector<double> numbers = to_numbers(exact_factors(draws, dtype, shape));
    for (double& number : numbers) number *= scale;
    return tensor(shape, numbers, dtype);
  };
  OperatorCall call{
      op,
      {{"x", values(batch_first ? Shape{batch, steps, features} : Shape{steps, batch, features})},
       {"w", values({directions, gates * size, features}, 0.125)},
       {"r", values({directions, gates * size, size}, 0.0625)}},
      {{"direction", direction}, {"layout", batch_first ? 1 : 0}}};
  const Shape state = batch_first ? Shape{batch, directions, size} : Shape{directions, batch, size};
  if (flip()) call.inputs.emplace("b", values({directions, 2 * gates * size}, 0.25));
  if (flip()) call.inputs.emplace("initial_h", values(state));
  if (flip()) call.inputs.emplace("sequence_lens", tensor({batch}, {1, 9, 2, 0, -1}, DType::int32));
  if (flip()) call.attrs.emplace("clip", 0.75);
  if (op == "LSTM") {
    if (flip()) call.inputs.emplace("initial_c", values(state));
    if (flip()) call.inputs.emplace("p", values({directions, 3 * size}, 0.25));
    call.attrs.emplace("input_forget", draws.between(0, 1));
  }
  if (flip()) {
    std::vector<std::string> names(directions * activations);
    for (std::string& name : names)
      name = draws.one_of<std::string>({"HardSigmoid", "ScaledTanh", "Softsign", "Sigmoid"});
    call.attrs.insert({{"activations", names}, {"activation_alpha", {0.25, 0.5}}});
  }
  return call;
}

TEST(Recurrent, StopsEachSequenceAtItsLength) {
  OperatorCall call = running_sum(tensor({3, 2, 1}, {1, 10, 2, 20, 3, 30}), 2);
  call.inputs.emplace("sequence_lens", tensor({2}, {3, 2}, DType::int32));
  const cases::Tensors got = layer_outputs(call);
  EXPECT_EQ(mismatch(got.at("y"), tensor({3, 2, 2, 1}, {1, 10, 6, 30, 3, 30, 5, 20, 6, 0, 3, 0})),
            "");
  EXPECT_EQ(mismatch(got.at("y_h"), tensor({2, 2, 1}, {6, 30, 6, 30})), "");
  expect_reference_layer(call);
}

TEST(Recurrent, KeepsTheInitialStateIfThereIsNoStep) {
  OperatorCall call = running_sum(tensor({0, 1, 1}, {0}));
  call.inputs.emplace("initial_h", tensor({1, 1, 1}, {7}));
  EXPECT_EQ(mismatch(layer_outputs(call).at("y_h"), tensor({1, 1, 1}, {7})), "");
}

TEST(Recurrent, GivesCoefficientsOnlyToActivationsThatHaveThem) {
  OperatorCall call = running_sum(tensor({1, 2, 1}, {-2, 3}), 2);
  call.attrs.emplace("activation_alpha", Attribute::List{0.5});
  const auto expect_states = [&](const Attribute& names, const std::vector<double>& want) {
    call.attrs.insert_or_assign("activations", names);
    EXPECT_EQ(mismatch(layer_outputs(call).at("y_h"), tensor({2, 2, 1}, want)), "");
    expect_reference_layer(call);
  };
  expect_states({"Relu", "LeakyRelu"}, {0, 3, -1, 3});
  expect_states({"Elu", "ThresholdedRelu"}, {std::expm1(-2) / 2, 3, 0, 3});
  expect_states({"Softplus", "Affine"},
                {std::log1p(std::exp(-2)), std::log1p(std::exp(3)), -1, 1.5});
}

TEST(Recurrent, MatchesTheReferenceOnRandomLayers) {
  Draws draws(1);
  for (int round = 0; round < rounds(2); ++round) {
    SCOPED_TRACE(round);
    expect_reference_layer(random_layer(draws, "RNN", 1, 1));
    expect_reference_layer(random_layer(draws, "LSTM", 4, 3));
    OperatorCall gated = random_layer(draws, "GRU", 3, 2);
    gated.attrs.emplace("linear_before_reset", round % 2);
    expect_reference_layer(gated);
  }
}

TEST(Recurrent, RefusesWhatDoesNotFit) {
  const auto refusal = [](cases::Tensors inputs, Attributes attrs) {
    OperatorCall call = running_sum(tensor({2, 1, 1}, {1}));
    inputs.merge(call.inputs);
    attrs.merge(call.attrs);
    return error_message([&] { layer_outputs({call.op, inputs, attrs}); });
  };
  EXPECT_THAT(refusal({{"x", tensor({2}, {1})}}, {}), HasSubstr("rank must be 3"));
  EXPECT_THAT(refusal({{"b", tensor({1, 1}, {1})}}, {}), HasSubstr("must be [1, 2]"));
  EXPECT_THAT(refusal({}, {{"hidden_size", 2}}), HasSubstr("must be [1, 2, 2]"));
  EXPECT_THAT(refusal({}, {{"direction", "bidirectional"}}), HasSubstr("must be [2, 1, 1]"));
  EXPECT_THAT(refusal({}, {{"clip", -1}}), HasSubstr("must not be negative"));
  EXPECT_THAT(refusal({}, {{"activations", {"Cos", "Cos"}}}), HasSubstr("has Cos"));
}

}  // namespace
}  // namespace wgk::testing

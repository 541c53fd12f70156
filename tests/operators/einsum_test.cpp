#include <algorithm>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "operators/operator_test.h"
#include "operators/product_test.h"
#include "support/error_message.h"

namespace wgk::testing {
namespace {

using ::testing::HasSubstr;

OperatorCall einsum_call(const std::string& equation, const std::vector<HostTensor>& operands) {
  OperatorCall call{"Einsum", {}, {{"equation", equation}}};
  for (const HostTensor& operand : operands)
    call.inputs.emplace(std::string(1, "abcdef"[call.inputs.size()]), operand);
  return call;
}

void expect_einsum(const std::string& equation, const std::vector<HostTensor>& operands,
                   const HostTensor& want) {
  const OperatorCall call = einsum_call(equation, operands);
  EXPECT_EQ(mismatch(reference_output(call), want), "") << equation;
  expect_output(call, want, device().profile());
}

TEST(Einsum, ReadsDiagonalsAndImplicitOutputs) {
  const HostTensor matrix = tensor({2, 2}, {1, 2, 3, 4});
  expect_einsum("ii", {matrix}, tensor({}, {5}));
  expect_einsum(" ii -> i ", {matrix}, tensor({2}, {1, 4}));
  expect_einsum("aZ", {matrix}, tensor({2, 2}, {1, 3, 2, 4}));
  expect_einsum("ij,jk", {matrix, matrix}, tensor({2, 2}, {7, 10, 15, 22}));
  expect_einsum("->", {tensor({}, {5})}, tensor({}, {5}));
  expect_einsum("ij->i", {tensor({2, 0}, {0})}, tensor({2}, {0}));
}

TEST(Einsum, BroadcastsAnEllipsis) {
  expect_einsum("...i,i...", {tensor({2, 1, 2}, {1, 2, 3, 4}), tensor({2, 2}, {1, 10, 1, 100})},
                tensor({2, 2}, {3, 210, 7, 430}));
  expect_einsum("i...->...i", {tensor({2, 2}, {1, 2, 3, 4}, DType::int32)},
                tensor({2, 2}, {1, 3, 2, 4}, DType::int32));
}

TEST(Einsum, MatchesTheReferenceOnRandomEquations) {
  Draws draws(1);
  for (int round = 0; round < rounds(8); ++round) {
    const std::string labels = "iJklm";
    const Shape sizes{draws.size(40), draws.size(40), draws.size(20), draws.size(3), 2};
    const DType dtype = draws.one_of(float_types());
    std::string equation;
    std::vector<HostTensor> operands;
    for (std::int64_t count = draws.one_of<int>({1, 2, 2, 2, 3}); count > 0; --count) {
      Shape shape;
      for (std::int64_t rank = draws.between(1, 4); rank > 0; --rank) {
        const std::int64_t label = draws.between(0, 4);
        equation += labels[label];
        shape.push_back(sizes[label]);
      }
      operands.push_back(exact_factors(draws, dtype, shape));
      if (count > 1) equation += ',';
    }
    std::string output;
    for (const char label : labels) {
      if (equation.find(label) != std::string::npos && draws.between(0, 2) > 0)
        output.insert(draws.between(0, std::ssize(output)), 1, label);
    }
    equation += "->" + output;
    const OperatorCall call = einsum_call(equation, operands);
    round % 4 == 0 ? expect_reference_output(call) : expect_on_this_device(call);
  }
}

TEST(Einsum, MultipliesStacksOfMatricesWithAnyOrderOfAxes) {
  Draws draws(2);
  expect_on_this_device(
      einsum_call("bqhd,hdkb->bkhq", {exact_factors(draws, DType::float32, {2, 37, 3, 19}),
                                      exact_factors(draws, DType::float32, {3, 19, 41, 2})}));
}

TEST(Einsum, RefusesAFaultyEquation) {
  const auto refusal = [](const std::string& equation) {
    const HostTensor matrix = tensor({2, 3}, {1});
    return error_message([&] { expect_output(einsum_call(equation, {matrix, matrix}), matrix); });
  };
  EXPECT_THAT(refusal("ij"), HasSubstr("input b is given"));
  EXPECT_THAT(refusal("ij,ij,ij"), HasSubstr("input c is missing"));
  EXPECT_THAT(refusal("ij,jk"), HasSubstr("axis 0 of b has size 2"));
  EXPECT_THAT(refusal("ii,jk"), HasSubstr("axis 1 of a has size 3"));
  EXPECT_THAT(refusal("ijk,ij"), HasSubstr("does not fit a"));
  EXPECT_THAT(refusal("ij,...ijk"), HasSubstr("does not fit b"));
  EXPECT_THAT(refusal("i1,ij"), HasSubstr("not a letter"));
  EXPECT_THAT(refusal("i.,ij"), HasSubstr("not a letter"));
  EXPECT_THAT(refusal("...i...,ij"), HasSubstr("more than one ellipsis"));
  EXPECT_THAT(refusal("ij,ij->i->j"), HasSubstr("more than one ->"));
  EXPECT_THAT(refusal("ij,ij->k"), HasSubstr("label k"));
  EXPECT_THAT(refusal("ij,ij->ii"), HasSubstr("label i"));
}

}  // namespace
}  // namespace wgk::testing

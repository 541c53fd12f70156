#include <fmt/format.h>
#include <gmock/gmock.h>

#include "passes/rewriting.h"

namespace wgk::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string work_on_rows(std::string_view lines) {
  return work_after(fmt::format("input x f32[B,S,4] input z f32[B,S,4] {} output y", lines));
}

std::string work_on_images(std::string_view lines) {
  return work_after(fmt::format("input x f32[B,2,H,W] {} output y", lines), {{"H", 5}, {"W", 6}});
}

TEST(Activations, AreRecognisedHoweverTheyAreGrouped) {
  for (const char* gelu :
       {"Mul(Mul(x, Add(Erf(Div(x, 1.4142135)), 1.0)), 0.5)",
        "Mul(Add(1.0, Erf(Mul(0.70710678, x))), Mul(0.5, x))",
        "Mul(x, Add(Mul(Erf(Div(x, Sqrt(2.0))), 0.5), f32[1]{0.5}))",
        "Mul(Mul(x, 0.5), Add(Tanh(Mul(Add(x, Mul(Pow(x, 3.0), 0.044715)), 0.7978846)), 1.0))",
        R"(Mul(Mul(x, 0.5),
               Add(Tanh(Mul(Mul(x, 0.7978846), Add(1.0, Mul(Mul(x, 0.044715), x)))), 1.0)))"}) {
    EXPECT_EQ(work_on_rows(fmt::format("y = {}", gelu)), "Gelu") << gelu;
  }
  EXPECT_EQ(work_on_rows("y = Mul(Sigmoid(Mul(x, 1.702)), x)"), "Swish");
  EXPECT_EQ(work_on_rows("y = Div(Mul(x, Clip(Add(x, 3.0), 0.0, 6.0)), 6.0)"), "HardSwish");
  EXPECT_EQ(work_on_rows("y = Mul(x, HardSigmoid(x, alpha=0.16666667))"), "HardSwish");
}

TEST(Activations, NearMissesAreOnlyChained) {
  for (const char* other : {"Mul(Mul(z, Add(Erf(Div(x, 1.4142135)), 1.0)), 0.5)",
                            "Mul(Mul(x, Add(Erf(Div(x, 1.41)), 1.0)), 0.5)",
                            "Mul(Mul(x, Add(Erf(Div(x, 1.4142135)), 2.0)), 0.5)",
                            "Mul(Mul(x, Add(Erf(Div(1.4142135, x)), 1.0)), 0.5)",
                            "Mul(Mul(x, Add(Erf(Div(x, 1.4142135)), 1.0)), f32[1,1,1,1]{0.5})",
                            "Mul(x, Sigmoid(Add(x, 1.0)))", "Mul(x, HardSigmoid(x))"}) {
    EXPECT_THAT(work_on_rows(fmt::format("y = {}", other)), StartsWith("(")) << other;
  }
}

constexpr const char* layer_norm = R"(
    d = Sub(x, ReduceMean(x, [-1]))
    y = Add(Mul(Div(d, Sqrt(Add(ReduceMean(Pow(d, 2.0), [2]), 0.01))), f32[4]), f32[4]))";

TEST(Normalizations, AreRecognised) {
  EXPECT_EQ(work_on_rows(layer_norm), "LayerNormalization");
  EXPECT_EQ(work_on_rows("opset 11 " +
                         changed(changed(layer_norm, "[-1]", "axes=[1,2]"), "[2]", "axes=[-1,-2]")),
            "LayerNormalization");
  EXPECT_EQ(work_on_rows(
                "y = Mul(f32[4], Mul(x, Div(1.0, Sqrt(Add(ReduceMean(Mul(x, x), [-1]), 0.01)))))"),
            "RMSNormalization");
  EXPECT_EQ(work_on_rows(R"(
      m = ReduceMean(x, [2])
      d = Sub(x, m)
      f = Mul(Reciprocal(Sqrt(Add(ReduceMean(Mul(d, d), [2]), 0.01))), f32[4])
      y = Add(Mul(x, f), Sub(f32[4], Mul(m, f))))"),
            "LayerNormalization");
  EXPECT_EQ(work_after(R"(
      input h f16[B,4]
      x = Cast(h, to=1)
      y = Mul(f16[4], Cast(Mul(x, Pow(Add(ReduceMean(Pow(x, 2), [-1]), 0.01), -0.5)), to=10))
      output y)"),
            "RMSNormalization");
}

TEST(Normalizations, NearMissesKeepWhatDiffers) {
  EXPECT_EQ(work_on_rows(changed(layer_norm, "[-1]", "[1]")),
            "ReduceMean Sub RMSNormalization Add");
  EXPECT_THAT(work_on_rows(changed(layer_norm, "[2]", "[1]")), Not(HasSubstr("Norm")));
  EXPECT_THAT(work_on_rows(changed(layer_norm, "Pow(d, 2.0)", "Pow(d, 4.0)")),
              Not(HasSubstr("Norm")));
  EXPECT_EQ(work_on_rows(changed(layer_norm, "f32[4]), ", "f32[2,1,1,4]), ")),
            "LayerNormalization (Mul Add)");
}

TEST(Normalizations, InFloat16DoNotOverflowAtTheSquare) {
  const model::Graph graph = model::passes::optimise(GraphText::parse(R"(
      input x f16[2]
      d = Sub(x, ReduceMean(x, [-1]))
      y = Div(d, Sqrt(Add(ReduceMean(Pow(d, 2.0h), [-1]), 0.00001h)))
      output y)"),
                                                     {});
  const HostTensor x = model::passes::make_tensor(DType::float16, {2}, {800, -800});
  EXPECT_EQ(to_numbers(run_on_host(graph, {{"x", x}})[0]), (std::vector{1.0, -1.0}));
}

TEST(Normalizations, TakeInTheSumBeforeThem) {
  EXPECT_EQ(work_on_rows("y = LayerNormalization(Add(Exp(x), x), f32[4], f32[4])"),
            "Exp SkipLayerNormalization");
  EXPECT_EQ(
      work_on_rows(
          "s = Add(f32[4], x) m = Softmax(s) y = Concat(RMSNormalization(s, f32[4]), m, axis=0)"),
      "SkipSimplifiedLayerNormalization Softmax Concat");
  EXPECT_EQ(work_on_rows("y = LayerNormalization(Add(Exp(x), x), f32[4], axis=1)"),
            "(Exp Add) LayerNormalization");
}

TEST(Convolutions, TakeInPaddingAndBatchNormalization) {
  const std::string text = R"(
      c = Conv(Pad(x, [0,0,1,2,0,0,0,1]), f32[3,2,3,3], f32[3], pads=[1,0,0,0], strides=[2,2])
      y = BatchNormalization(c, f32[3], f32[3], f32[3], f32[3]{0.5,1,2}, epsilon=0.25))";
  EXPECT_EQ(work_on_images(text), "Conv");
  EXPECT_EQ(work_on_images(changed(text, "0,0,1])", "0,0,1], 1.0)")), "Pad Conv");
  EXPECT_EQ(work_on_images(changed(text, "0,0,1])", "0,0,1], mode=\"edge\")")), "Pad Conv");
  EXPECT_EQ(work_on_images(changed(text, "[0,0,1,2,", "[0,0,-1,2,")), "Pad Conv");
  EXPECT_EQ(work_on_images(changed(text, "y =", "n =") + " y = Sub(n, c)"),
            "Conv BatchNormalization Sub");
  EXPECT_EQ(work_on_images("y = Add(Mul(f32[3,1,1], Conv(x, f32[3,2,1,1])), f32[1,3,1,1])"),
            "FusedConv");
}

TEST(Epilogues, OfAResidualBlockTakeNoDispatch) {
  EXPECT_EQ(work_on_images(R"(
      a = Clip(Conv(x, f32[4,2,3,3], pads=[1,1,1,1], strides=[2,2]), 0.0, 0.5)
      y = Relu(Add(Conv(a, f32[4,4,1,1], f32[4]), Conv(x, f32[4,2,1,1], strides=[2,2]))))"),
            "FusedConv Conv FusedConv");
}

TEST(Epilogues, TakeEachActivation) {
  for (const char* activation :
       {"Relu(p)", "Clip(p, _, 0.25)", "LeakyRelu(p)", "Sigmoid(p)", "Tanh(p)",
        "HardSigmoid(p, beta=0.1)", "HardSwish(p)", "Gelu(p)", "Gelu(p, approximate=\"tanh\")",
        "com.microsoft.QuickGelu(p)", "Mul(p, Sigmoid(p))"}) {
    EXPECT_EQ(work_on_rows(
                  fmt::format("p = Add(x, Add(f32[4], MatMul(x, f32[4,4]))) y = {}", activation)),
              "FusedMatMul");
  }
}

TEST(Epilogues, LeaveWhatTheyCannotExpress) {
  EXPECT_EQ(work_on_rows("y = Add(Relu(MatMul(x, f32[4,4])), x)"), "FusedMatMul Add");
  EXPECT_EQ(work_on_rows("p = MatMul(x, f32[4,4]) y = Sub(Relu(p), p)"), "MatMul (Relu Sub)");
  EXPECT_EQ(work_on_rows("y = Add(MatMul(x, f32[4,1]), f32[4])"), "MatMul Add");
  EXPECT_EQ(work_on_rows("y = Add(MatMul(x, f32[4,4]), f32[1,1,1,4])"), "MatMul Add");
  EXPECT_EQ(work_on_rows("y = Add(MatMul(x, f32[4,4]), z)"), "MatMul Add") << "z may be broadcast";
  EXPECT_EQ(work_on_rows("y = Mul(Add(MatMul(x, f32[4,4]), f32[4]), 2.0)"), "FusedMatMul Mul");
  EXPECT_EQ(work_after("input x f32[1,2,3,3] y = Add(Conv(x, f32[3,2,1,1]), f32[3]) output y"),
            "Conv Add");
  EXPECT_EQ(work_after("input x int32[2,2] y = Relu(MatMul(x, int32[2,2])) output y"),
            "MatMul Relu");
  EXPECT_EQ(work_after("input x f32[2,2] p = MatMul(x, f32[2,2]) y = Relu(p) output y p"),
            "MatMul Relu");
}

TEST(Products, TakeInTransposesAndFactors) {
  EXPECT_EQ(work_on_rows("y = Div(MatMul(Mul(Transpose(x, perm=[0,2,1]), 3.0), Neg(z)), 8.0)"),
            "FusedMatMul");
  EXPECT_EQ(work_on_rows("y = MatMul(x, Transpose(z, perm=[0,2,1]))"), "FusedMatMul");
  EXPECT_EQ(work_on_rows("y = MatMul(Transpose(x, perm=[1,0,2]), f32[4,2])"), "Transpose MatMul");
}

TEST(Products, ReachAcrossTheReshapesAroundGemm) {
  const std::string text = R"(
      g = Gemm(Reshape(x, [-1,4]), f32[4,4], f32[1,4], alpha=0.5, transB=1)
      y = Add(x, Reshape(g, Shape(x))))";
  EXPECT_EQ(work_on_rows(text), "FusedMatMul");
  EXPECT_EQ(work_on_rows(changed(text, "alpha", "beta")), "Gemm Add");
}

TEST(Products, TakeAScaleForEachColumnIntoTheirWeights) {
  EXPECT_EQ(work_on_rows("y = Add(x, Mul(f32[4], Add(MatMul(x, f32[4,4]), f32[4])))"),
            "FusedMatMul");
  EXPECT_EQ(work_on_rows("y = Mul(MatMul(x, Transpose(f32[4,4])), f32[1,4])"), "FusedMatMul");
  EXPECT_EQ(work_on_rows("y = Mul(Add(MatMul(x, f32[4,4]), x), f32[4])"), "FusedMatMul Mul");
}

TEST(Products, ThatGateEachOtherAreMadeAsOne) {
  const std::string text =
      "g = MatMul(x, f32[4,6]) y = Mul(Mul(g, Sigmoid(g)), MatMul(x, f32[4,6]))";
  EXPECT_EQ(work_on_rows(text), "FusedMatMul (Split Swish Mul)");
  EXPECT_EQ(work_on_rows(changed(text, "g = MatMul(x", "g = MatMul(Exp(x)")),
            "Exp FusedMatMul MatMul Mul");
  EXPECT_EQ(work_on_rows("a, b = Split(x, [1,3], axis=2) y = Mul(Relu(a), b)"), "Split (Relu Mul)");
  EXPECT_EQ(work_on_rows("a, b = Split(x, [1,1], axis=0) y = Mul(Relu(a), b)"), "Split (Relu Mul)");
}

TEST(Products, OfQuantisedBlocksMergeAndTakeTheirBias) {
  const std::string product =
      "Add(com.microsoft.MatMulNBits(x, uint8[4,1,8], f32[4,1], K=16, N=4, block_size=16), f32[4])";
  EXPECT_EQ(work_after(fmt::format("input x f32[B,16] y = {} output y", product)), "MatMulNBits");
  EXPECT_EQ(work_after(fmt::format("input x f32[B,16] y = Mul(Tanh({0}), {0}) output y", product)),
            "MatMulNBits (Split Tanh Mul)");
}

TEST(ForeignFusions, JoinLargerOnes) {
  EXPECT_EQ(work_on_rows("y = com.microsoft.BiasGelu(MatMul(x, f32[4,4]), f32[4])"), "FusedMatMul");
  EXPECT_EQ(work_on_rows("y = com.microsoft.FastGelu(x, f32[4])"), "(Add Gelu)");
  EXPECT_EQ(work_on_rows("y = SimplifiedLayerNormalization(Add(x, f32[4]), f32[4], epsilon=0.5)"),
            "SkipSimplifiedLayerNormalization");
  EXPECT_EQ(
      work_on_rows("y = MatMul(Softmax(com.microsoft.FusedMatMul(x, z, alpha=0.3, transB=1)), z)"),
      "Attention");
  EXPECT_EQ(work_on_rows("y = com.microsoft.FusedMatMul(x, z, alpha=0.3, transA=1)"),
            "FusedMatMul");
}

TEST(Chains, TakeTreesAndStopAtSharedTensors) {
  EXPECT_EQ(work_on_rows("a = Exp(x) y = Where(Less(a, z), Mul(a, 2.0), Neg(z))"),
            "(Neg Exp Mul Less Where)");
  EXPECT_EQ(work_on_rows("a = Neg(Exp(x)) y = Add(Abs(a), Softmax(a))"),
            "(Exp Neg) Softmax (Abs Add)");
  EXPECT_EQ(work_on_rows("y = Mul(x, Sin(ReduceSum(z, [2])))"), "ReduceSum Sin Mul");
}

TEST(Arctangents, AreZeroAtTheOriginAndOtherwiseUnchanged) {
  const std::string text = R"(
      input x f32[5] input y f32[5]
      a = Atan(Div(y, x))
      angle = Where(Less(x, 0.0), Where(Greater(y, 0.0), Add(a, 3.1415927), Sub(a, 3.1415927)), a)
      output angle)";
  const HostTensor zeros({5}, std::vector(5, 0.F));
  const auto at_origin = [&](const std::string& graph) {
    return to_numbers(run_on_host(optimised(graph), {{"x", zeros}, {"y", zeros}}).front());
  };
  EXPECT_THAT(at_origin(text), ::testing::Each(0));
  EXPECT_THAT(at_origin(changed(text, "3.1415927", "3.0")), ::testing::Each(::testing::IsNan()));
}

TEST(Chains, KeepToTheBindingLimit) {
  std::string text = "input x f32[4] s0 = Neg(x)";
  for (int step = 0; step < 40; ++step)
    text += fmt::format(" s{} = Add(s{}, f32[4])", step + 1, step);
  const model::Graph graph = optimised(text + " output s40");
  EXPECT_EQ(graph.nodes.size(), 7);
  for (const model::Node& node : graph.nodes) EXPECT_LE(node.inputs.size(), 7);
  EXPECT_EQ(graph.nodes[2].package, graph.nodes[3].package);
}

TEST(Chains, LeaveANodeThatItsOperatorRefuses) {
  for (const char* refused : {"Sqrt(Neg(n))", "Add(Neg(n), 1.0)", "Neg(Neg(n), alpha=1.0)"}) {
    const auto graph = GraphText::parse(fmt::format("input n int32[2] y = {} output y", refused));
    EXPECT_EQ(model::passes::optimise(graph, {}).nodes.size(), 2) << refused;
  }
}

}  // namespace
}  // namespace wgk::testing

#include <gmock/gmock.h>

#include "model/passes/kit/size.h"
#include "package/package.h"
#include "passes/rewriting.h"
#include "support/random_graph.h"

namespace wgk::testing {
namespace {

using model::passes::Size;
using ::testing::HasSubstr;

// A sanitized build is many times slower.
#ifdef WGK_SANITIZED
constexpr std::uint32_t seed_divisor = 5;
#else
constexpr std::uint32_t seed_divisor = 1;
#endif

TEST(Sizes, AreEqualOnlyIfTheyAlwaysAre) {
  model::passes::Symbols symbols;
  const Size a = symbols.fresh("n");
  const Size b = symbols.fresh("n");
  EXPECT_EQ((a + 1) * (a - 1), a * a - 1);
  EXPECT_EQ((a * b * 6 + a * 2).divided_exactly_by(a * 2), b * 3 + 1);
  EXPECT_FALSE((a * 3).divided_exactly_by(2).is_known());
  EXPECT_FALSE((Size(std::int64_t{1} << 40) * (std::int64_t{1} << 40)).is_known());
  EXPECT_NE(a, b);
  EXPECT_TRUE(symbols.agree(a, b));
  EXPECT_FALSE(symbols.agree(a, symbols.fresh("m")));
  EXPECT_NE(symbols.broadcast(a, b), a);
  EXPECT_EQ(symbols.broadcast(symbols.broadcast(a, b), a), symbols.broadcast(b, a));
}

TEST(Constants, AreFoldedAndDeadNodesDropped) {
  const model::Graph graph = optimised(R"(
      input x f32[B,6]
      unused = Exp(x)
      y = Div(x, Sqrt(Cast(Gather(Shape(x), 1), to=1)))
      z = Add(Constant(value=f32[2]{1,2}), 3.0)
      output y z)");
  ASSERT_EQ(graph.nodes.size(), 1);
  EXPECT_EQ(graph.initializers.size(), 2);
  EXPECT_EQ(to_numbers(graph.initializers.at("z")), (std::vector{4.0, 5.0}));
}

TEST(Constants, WrapAroundAsTheirDtypesDo) {
  optimised(
      "a = Add(int32[]{2147483647}, int32[]{1}) b = Cast(4294967297, to=6) "
      "c = Mul(4611686018427387904, 4) d = Div(-7, 2) output a b c d");
  const model::Graph invalid = GraphText::parse("y = Neg(bool[]{1}) output y");
  EXPECT_EQ(model::passes::optimise(invalid, {}).nodes.size(), 1);
}

TEST(Constants, ThatACallerCanOverrideAreNotFolded) {
  EXPECT_EQ(work_after("input x f32[3] input w f32[] w = 1.0 y = Mul(x, Neg(w)) output y"),
            "(Neg Mul)");
}

TEST(Constants, ThatAreLargeAreLeftToTheRun) {
  const auto graph = model::passes::optimise(
      GraphText::parse("y = ConstantOfShape([1000000,1000000]) output y"), {});
  EXPECT_EQ(graph.nodes.size(), 1);
}

TEST(Identities, AreRemoved) {
  for (const char* same :
       {"Identity(x)", "Cast(x, to=1)", "CastLike(x, 1.0)", "Dropout(x)", "Mul(f32[4]{1}, x)",
        "Div(x, 1.0)", "Expand(x, [1,4])", "Slice(x, [0], [9999999999], [0])", "Pad(x, [0,0,0,0])",
        "Concat(x, axis=0)", "Reshape(Reshape(x, [-1]), Shape(x))", "Transpose(Transpose(x))",
        "Where(bool[]{0}, 1.0, x)"}) {
    const auto graph = optimised(fmt::format("input x f32[B,4] y = Softmax({}) output y", same));
    EXPECT_EQ(graph.nodes.size(), 1) << same;
  }
}

TEST(Identities, ThatOnlySeemSoStay) {
  for (const char* other :
       {"Cast(Cast(x, to=10), to=1)", "Cast(Cast(x, to=6), to=1)", "Mul(f32[1,1,1]{1}, x)",
        "Div(1.0, x)", "Expand(x, [2,1,4])", "Slice(x, [-1], [-9999999999999], [1], [-1])",
        "Slice(x, [0], [1], [0])", "Pad(x, [0,1,0,-1])", "Where(bool[]{1}, 1.0, x)",
        "Add(x, 0.0)"}) {
    const auto graph = optimised(fmt::format("input x f32[B,4] y = Softmax({}) output y", other));
    EXPECT_EQ(graph.nodes.size(), 2) << other;
  }
}

TEST(Identities, LeaveEveryOutputItsName) {
  EXPECT_EQ(work_after("input x f32[3] a = Identity(x) b = Identity(Exp(x)) c = Identity(b) "
                       "d = Softmax(c) output a b c d x"),
            "Exp Softmax");
}

TEST(Transposes, MergeOrBecomeViews) {
  EXPECT_EQ(
      work_after(
          "input x f32[2,3,4] y = Transpose(Transpose(x, perm=[1,0,2]), perm=[0,2,1]) output y"),
      "Transpose");
  EXPECT_EQ(work_after("input x f32[B,1,4] y = Transpose(x, perm=[0,2,1]) output y"), "");
  EXPECT_EQ(work_after("input x f32[B,S,4] y = Transpose(x, perm=[0,2,1]) output y"), "Transpose");
}

TEST(CommonSubexpressions, AreComputedOnce) {
  const std::string text =
      "input x f32[B,4] y = Concat(ReduceSum(x, [1]), ReduceSum(x, [1]), "
      "Softmax(x, axis=0), Softmax(x, axis=0), axis=1) output y";
  EXPECT_EQ(work_after(text), "ReduceSum Softmax Concat");
  EXPECT_EQ(work_after(changed(text, "axis=0), axis=1", "axis=1), axis=1")),
            "ReduceSum Softmax Softmax Concat");
}

TEST(ShapeArithmetic, ReadsOnlyTheInputs) {
  const std::string text = R"(
      input x f32[B,S,4] input past f32[B,P,4] input row f32[R,1,1]
      joined = Exp(Add(Concat(past, x, axis=1), row))
      sizes = Shape(joined)
      y = ConstantOfShape(Concat(Mul(Slice(sizes, [0], [2]), 2), Unsqueeze(Size(x), [0]), axis=0))
      z = Range(0, Gather(sizes, 1), 1)
      output y z)";
  EXPECT_EQ(work_after(text, {{"B", 1}, {"R", 3}}), "");
  EXPECT_EQ(work_after(text, {{"B", 3}, {"R", 1}, {"P", 0}}), "");
  EXPECT_EQ(work_after(text, {{"B", 0}, {"R", 1}}), "");
}

TEST(ShapeArithmetic, DoesNotTrustTheNamesOfSizes) {
  const model::Graph graph = model::passes::optimise(
      GraphText::parse("input a f32[n] input b f32[n] y = Neg(Expand(a, Shape(b))) output y"), {});
  const NamedTensors inputs{{"a", HostTensor({1}, std::vector{1.0F})},
                            {"b", HostTensor({3}, std::vector{0.0F, 0.0F, 0.0F})}};
  EXPECT_EQ(run_on_host(graph, inputs)[0].shape(), Shape{3});
}

TEST(ShapeArithmetic, GivesReshapesConstantTargets) {
  const auto graph = optimised(R"(
      input x f32[B,S,6]
      e = Exp(x)
      y = Reshape(e, Concat(Slice(Shape(e), [0], [2]), [2,-1], axis=0))
      output y)");
  ASSERT_EQ(graph.nodes.size(), 2);
  EXPECT_EQ(to_integers(graph.initializers.at(graph.nodes[1].inputs[1])), (Shape{0, 0, 2, 3}));
}

TEST(Subgraphs, AreOptimisedAndKeepWhatTheyRead) {
  const std::string text = R"(
      input x f32[B,4] input c bool[]
      w = f32[4,4]
      p = MatMul(x, w)
      same = Identity(p)
      r = Relu(p)
      y = If(c, then_branch={ a = Relu(Add(MatMul(r, w), same)) output a },
                else_branch={ b = Identity(same) output b })
      output y)";
  const model::Graph graph = optimised(text);
  optimised(changed(text, "If(c", "If(Not(c)"));
  EXPECT_EQ(work_of(graph), "MatMul Relu If");
  const auto& branch = graph.nodes.back().attributes.at("then_branch").graph->nodes;
  ASSERT_EQ(branch.size(), 1);
  EXPECT_EQ(branch[0].type, "FusedMatMul");
}

TEST(Subgraphs, ThatGiveANameTwoMeaningsAreLeftAlone) {
  const model::Graph graph = model::passes::optimise(GraphText::parse(R"(
      input x f32[4] input c bool[]
      y = If(c, then_branch={ a = Identity(x) x = Exp(a) output x }, else_branch={ output x })
      output y)"),
                                                     {});
  EXPECT_EQ(graph.nodes[0].attributes.at("then_branch").graph->nodes.size(), 2);
}

TEST(UsersPackages, AreNeitherMatchedNorFusedInto) {
  const std::string text = "input x f32[2,4] y = Relu(MatMul(x, f32[4,4])) output y";
  EXPECT_EQ(work_of(optimised(text, {}, {.replaced = {"com.microsoft.FusedMatMul"}})),
            "MatMul Relu");
  for (const std::size_t position : {0, 1}) {
    model::Graph graph = GraphText::parse(text);
    graph.nodes[position].package = package::find_builtin(graph.nodes[position].type);
    EXPECT_EQ(work_of(model::passes::optimise(graph, {})), "MatMul Relu");
  }
}

TEST(Float16, IsWidenedEverywhere) {
  model::Graph graph = GraphText::parse(R"(
      input x f16[2] input c bool[]
      a = Add(Mul(x, f16[2]{2,3}), ConstantOfShape([2], value=f16[1]{0.5}))
      y = If(Or(c, Not(c)), then_branch={ b = Add(Mul(a, 1000.0h), Cast(1, to=10)) output b },
                            else_branch={ output a })
      output y)");
  ASSERT_TRUE(model::passes::widen_float16(graph));
  const NamedTensors inputs{{"x", HostTensor({2}, std::vector{100.0F, 1.0F})},
                            {"c", HostTensor(Shape(), std::vector{true})}};
  EXPECT_EQ(to_numbers(run_on_host(graph, inputs)[0]), (std::vector{200501.0, 3501.0}));
}

TEST(Float16, IsKeptWhereItsBitsAreRead) {
  model::Graph graph = GraphText::parse("input x f16[2] y = BitCast(x, to=5) output y");
  EXPECT_FALSE(model::passes::widen_float16(graph));
  EXPECT_EQ(graph.inputs[0].dtype, DType::float16);
}

TEST(RandomGraphs, GiveTheSameOutputs) {
  std::string work;
  for (std::uint32_t seed = 0; seed < 150 / seed_divisor && !HasFailure(); ++seed) {
    work += work_after(random_graph_text(seed, 12), {{"B", 1 + seed % 2}, {"S", 1 + seed % 3}});
  }
  for (const char* fused :
       {"FusedMatMul", "FusedConv", "Gelu", "Swish", "Skip", "MultiHeadAttention", "("}) {
    EXPECT_THAT(work, HasSubstr(fused));
  }
}

/// Changes one node's arity, attributes or operands.
void damage(model::Graph& graph, std::mt19937& engine) {
  model::Node& node = graph.nodes[engine() % graph.nodes.size()];
  const Shape odd{-9,
                  -1,
                  0,
                  1,
                  3,
                  std::numeric_limits<std::int64_t>::min(),
                  std::numeric_limits<std::int64_t>::max()};
  Shape values(engine() % 5);
  for (std::int64_t& value : values) value = odd[engine() % odd.size()];
  const std::string name = "odd" + std::to_string(graph.initializers.size());
  graph.initializers.emplace(name, HostTensor({std::ssize(values)}, values));
  const auto choice = engine() % 4;
  if (choice == 0 || node.inputs.empty()) {
    node.inputs.resize(engine() % 4);
  } else if (choice == 1) {
    node.inputs[engine() % node.inputs.size()] = name;
  } else if (choice == 2) {
    node.attributes[engine() % 2 == 0 ? "axis" : "perm"] = model::passes::integers(values);
  } else {
    node.type = graph.nodes[engine() % graph.nodes.size()].type;
  }
}

TEST(RandomGraphs, ThatAreMalformedAreLeftForTheRunToRefuse) {
  std::mt19937 engine(5);
  for (std::uint32_t seed = 0; seed < 400 / seed_divisor; ++seed) {
    model::Graph graph = GraphText::parse(random_graph_text(seed, 6));
    for (int fault = 0; fault < 3; ++fault) damage(graph, engine);
    EXPECT_EQ(model::passes::optimise(graph, {}).outputs, graph.outputs) << "seed " << seed;
  }
}

}  // namespace
}  // namespace wgk::testing

#include <memory>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "model/engine.h"
#include "model/passes/optimise.h"
#include "support/graph_on_host.h"
#include "support/random_graph.h"

// Optimised graphs on the device, judged by the reference on the nodes as they were written.
namespace wgk::testing {
namespace {

std::shared_ptr<runtime::Session> shared_session() {
  static const auto session = std::make_shared<runtime::Session>(
      DeviceOptions(), gpu::ContextOptions{.default_limits = true});
  return session;
}

std::vector<HostTensor> run_on_device(
    const model::Graph& graph, const NamedTensors& inputs,
    std::shared_ptr<runtime::Session> session = shared_session()) {
  model::Engine engine(std::move(session), model::check_graph("graph", graph));
  const Outputs outputs = engine.run({inputs.begin(), inputs.end()});
  std::vector<HostTensor> results;
  results.reserve(outputs.size());
  for (const std::string& name : graph.outputs) results.push_back(outputs.at(name).to_host());
  return results;
}

void expect_reference(std::string_view text, const NamedSizes& sizes = {}) {
  SCOPED_TRACE(text);
  const model::Graph graph = GraphText::parse(text);
  const NamedTensors inputs = seeded_inputs(graph, sizes);
  const std::vector<HostTensor> want = run_on_host(graph, inputs);
  const std::vector<HostTensor> got = run_on_device(graph, inputs);
  for (std::size_t position = 0; position < want.size(); ++position) {
    expect_close(got[position], want[position]);
  }
}

void expect_one_kernel(std::string_view text, const NamedSizes& sizes = {}) {
  const model::Graph graph = model::passes::optimise(GraphText::parse(text), {});
  ASSERT_EQ(graph.nodes.size(), 1) << text;
  ASSERT_TRUE(graph.nodes[0].package) << text;
  expect_reference(text, sizes);
}

bool has_f16() {
  return shared_session()->context().profile().features.contains("shader-f16");
}

TEST(FusedKernels, HoldAnyFloatOperatorsSideBySide) {
  // Each is applied to numbers from 0 to 1, and only the sum is stored.
  const std::vector<std::vector<const char*>> groups{
      {"Abs(p)", "Acos(p)", "Acosh(Add(p, 1.5))", "Asin(p)", "Asinh(p)", "Atan(p)", "Atanh(p)",
       "Ceil(p)", "Cos(p)", "Cosh(p)", "Erf(p)", "Exp(p)", "Floor(p)"},
      {"Log(p)", "Reciprocal(p)", "Round(p)", "Sign(p)", "Sin(p)", "Sinh(p)", "Sqrt(p)", "Tan(p)",
       "Pow(p, x)", "Pow(p, 3)", "Mod(x, p, fmod=1)", "Mean(p, x, 2.0)", "Div(x, p)"},
      {"Celu(x, alpha=2.0)", "Clip(x, _, 0.5)", "Clip(x, -0.1)", "Elu(x)",
       "Gelu(x, approximate=\"tanh\")", "HardSigmoid(x, alpha=1e-7)", "HardSwish(x)",
       "LeakyRelu(x)", "Mish(x)", "PRelu(x, p)", "Relu(x)", "Selu(x)"},
      {"Shrink(x)", "Sigmoid(x)", "Softplus(x)", "Softsign(x)", "Swish(x)", "Tanh(x)",
       "ThresholdedRelu(x, alpha=0.2)", "com.microsoft.Gelu(x)", "com.microsoft.QuickGelu(x)",
       "Max(x, p, 0.5)", "Min(x, 0.0)", "Sum(x, p, p)"}};
  for (const auto& group : groups) {
    std::string sum = "Neg(x)";
    for (const char* term : group) sum = fmt::format("Add({}, {})", sum, term);
    expect_one_kernel(fmt::format("input x f32[31] p = Abs(x) y = {} output y", sum));
  }
}

TEST(FusedKernels, MixDtypes) {
  expect_one_kernel(R"(
      input x f32[3,4] input n int64[3,4] input c bool[4]
      m = Add(Mul(n, 4294967297), -4294967296)
      low = Or(Xor(Less(m, 1), c), And(GreaterOrEqual(x, 0.5), Not(Equal(n, 2))))
      y = Where(low, Where(IsNaN(x), x, -inf), Cast(Sub(m, Mul(n, 4294967296)), to=1))
      output y)");
  expect_one_kernel(R"(
      input a uint8[7] input b uint8[7]
      wrapped = BitShift(Sub(a, b), uint8[]{1}, direction="RIGHT")
      y = Div(Mul(Cast(BitwiseXor(wrapped, a), to=3), int8[]{-77}), int8[]{3})
      output y)");
}

TEST(FusedKernels, BroadcastOnRaggedAndEmptyShapes) {
  for (const NamedSizes& sizes :
       std::vector<NamedSizes>{{{"B", 3}, {"N", 8}}, {{"B", 67}, {"N", 5}}, {{"B", 0}}}) {
    expect_one_kernel(
        "input x f32[B,N] input r f32[N] input c f32[B,1] y = Mul(Relu(Add(x, r)), Exp(c)) output "
        "y",
        sizes);
  }
}

TEST(FusedKernels, ReadTheHalvesOfEachRow) {
  for (const int half : {3, 6, 300}) {
    expect_one_kernel(fmt::format(
        "input x f32[B,S,{}] a, b = Split(x, axis=-1, num_outputs=2) y = Sub(Exp(b), a) output y",
        2 * half));
  }
  if (has_f16())
    expect_one_kernel("input x f16[3,6] a, b = Split(x, [3,3], axis=1) y = Mul(a, b) output y");
}

TEST(FusedKernels, KeepFloat16IntermediatesInFloat32) {
  if (!has_f16()) GTEST_SKIP() << "the device has no float16";
  const model::Graph graph = GraphText::parse(R"(
      input x f16[3]
      y = Div(Mul(x, x), 1000.0h)
      z = Cast(Cast(Add(Cast(x, to=1), 0.125), to=10), to=1)
      output y z)");
  const NamedTensors inputs{
      {"x", model::passes::make_tensor(DType::float16, {3}, {800, -1000, 2})}};
  for (const auto& outputs :
       {run_on_device(graph, inputs), run_on_host(model::passes::optimise(graph, {}), inputs)}) {
    EXPECT_EQ(to_numbers(outputs[0]),
              (std::vector<double>{640, 1000, to_float(to_float16(0.004))}));
    EXPECT_EQ(to_numbers(outputs[1]), (std::vector<double>{800, -1000, 2.125})) << "a Cast rounds";
  }
}

TEST(FusedKernels, TakeMoreInputsThanOneShaderBinds) {
  std::string text = "input s0 f32[4]";
  for (int step = 0; step < 20; ++step)
    text += fmt::format(" s{} = Add(s{}, f32[4])", step + 1, step);
  expect_reference(text + " output s20");
}

TEST(OptimisedGraphs, InFloat16RunOnADeviceWithoutIt) {
  model::Graph graph =
      GraphText::parse("input x f16[B,3] y = Exp(Neg(MatMul(x, f16[3,3]))) output y");
  graph.declared_types["y"].dtype = DType::float16;
  const NamedTensors inputs = seeded_inputs(graph, {{"B", 3}});
  const auto session = std::make_shared<runtime::Session>(
      DeviceOptions(), gpu::ContextOptions{.disabled_features = {"shader-f16"}});
  expect_close(run_on_device(graph, inputs, session)[0], run_on_host(graph, inputs)[0]);
}

TEST(OptimisedGraphs, RepeatAMaskOfOneColumn) {
  expect_reference(R"(
      input x f32[B,S,4] input mask f32[B,1,1,T] input old f32[B,1,P,4]
      h = Transpose(Reshape(x, [0,0,1,4]), perm=[0,2,1,3])
      k = Concat(old, h, axis=2)
      v = Concat(Neg(old), h, axis=2)
      y = MatMul(Softmax(Add(MatMul(h, Transpose(k, perm=[0,1,3,2])), mask)), v)
      output y k v)",
                   {{"T", 1}});
}

TEST(OptimisedGraphs, OfRandomPatternsGiveTheSameOutputs) {
  for (std::uint32_t seed = 1000; seed < 1008 && !HasFailure(); ++seed) {
    expect_reference(random_graph_text(seed, 10));
  }
}

}  // namespace
}  // namespace wgk::testing

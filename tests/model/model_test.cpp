#include <limits>

#include <gmock/gmock.h>

#include "lang/attributes.h"
#include "lang/json.h"
#include "model/load.h"
#include "model/node_call.h"
#include "model/session/routine.h"
#include "package/rules.h"
#include "support/error_message.h"

namespace wgk::model {
namespace {

HostTensor integers(const Shape& shape, const std::vector<std::int64_t>& values) {
  return {shape, values};
}

Node make_node(const std::string& type, std::vector<std::string> inputs,
               std::vector<std::string> outputs) {
  return {.domain = "ai.onnx",
          .type = type,
          .opset = 21,
          .inputs = std::move(inputs),
          .outputs = std::move(outputs)};
}

/// From x, a float32 [batch, 3], to y.
Graph graph_of(std::vector<Node> nodes) {
  const std::vector<Dimension> shape{{.symbol = "batch"}, {.size = 3}};
  return {.inputs = {{"x", DType::float32, shape}}, .outputs = {"y"}, .nodes = std::move(nodes)};
}

std::string refusal_of(std::vector<Node> nodes) {
  const std::string message =
      testing::error_message([&] { return check_graph("m", graph_of(std::move(nodes))); });
  return message.substr(std::string_view("m: ").size());
}

TEST(Model, ListsAllThatItLacksAtOnce) {
  Node cast = make_node("Cast", {"b"}, {"y"});
  cast.attributes["to"] = {.tensor = integers({}, {11})};
  EXPECT_EQ(refusal_of({make_node("Warp", {"x"}, {"a"}), make_node("Blur", {"a"}, {"b"}), cast}),
            "the model needs what wgk lacks\n"
            "  operators: ai.onnx.Blur, ai.onnx.Warp\n"
            "  types: float64");
}

TEST(Model, RefusesAMalformedGraph) {
  using ::testing::StartsWith;
  EXPECT_THAT(refusal_of({make_node("Identity", {"y"}, {"y"})}),
              StartsWith("node 0: it reads \"y\""));
  EXPECT_THAT(refusal_of({make_node("Identity", {"x"}, {"y"}), make_node("Size", {"x"}, {"y"})}),
              StartsWith("node 1: it writes \"y\""));
  EXPECT_THAT(refusal_of({make_node("Identity", {"x", "x"}, {"y"})}),
              StartsWith("node 0: it has 2 inputs"));
  EXPECT_THAT(refusal_of({make_node("Identity", {"x"}, {"y", "z"})}),
              StartsWith("node 0: it has 2 outputs"));
  EXPECT_THAT(refusal_of({make_node("Constant", {}, {"y"})}),
              StartsWith("node 0: ai.onnx.Constant must have one attribute"));
  EXPECT_EQ(refusal_of({}), "nothing makes the output \"y\"");
}

TEST(Routine, HoldsAConstantNodeExactlyAndRunsNothingForIt) {
  constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();
  Node constant = make_node("Constant", {}, {"y"});
  constant.attributes["value_ints"] = {.tensor = integers({1}, {largest})};

  const Routine routine = make_routine(graph_of({constant}));

  EXPECT_TRUE(routine.instructions.empty());
  const Value& y = *routine.constants.at(routine.outputs.front());
  EXPECT_EQ(y.on_host().elements<std::int64_t>().front(), largest);
}

TEST(Routine, KnowsEachTensorsLastReader) {
  const Routine routine = make_routine(
      graph_of({make_node("Identity", {"x"}, {"a"}), make_node("Size", {"a"}, {"unread"}),
                make_node("Add", {"a", "x"}, {"y"})}));
  EXPECT_THAT(routine.needed_until, ::testing::ElementsAre(3, 3, 0, 4));
}

TEST(Model, HoldsInputsToTheirDeclarations) {
  const CheckedGraph model = check_graph("m", graph_of({make_node("Identity", {"x"}, {"y"})}));
  const auto complaint = [&](const Inputs& inputs) {
    return testing::error_message([&] { check_inputs(model.inputs, inputs); });
  };
  EXPECT_NO_THROW(check_inputs(model.inputs, {{"x", HostTensor(DType::float32, {7, 3})}}));
  EXPECT_EQ(complaint({{"x", HostTensor(DType::float32, {3})}}),
            "input x is float32 [3], but the model takes float32 [batch, 3]");
  EXPECT_EQ(complaint({{"x", HostTensor(DType::int8, {1, 3})}}),
            "input x is int8 [1, 3], but the model takes float32 [batch, 3]");
  EXPECT_EQ(complaint({}), "input x is missing\n  the model takes it as float32 [batch, 3]");
}

/// `node` on a package with the inputs x and b, the outputs y and z, and this key "onnx".
Step step_with(const std::string& onnx, Node node) {
  const package::Files files{{"manifest.json", R"({"name": "Op",
          "inputs": {"x": {"dtype": "float32"}, "b": {"dtype": "int64", "optional": true}},
          "outputs": {"y": {"dtype": "float32"}, "z": {"dtype": "float32", "optional": true}},
          "variants": [{"passes": [{"shader": "a.jinja", "dispatch": {"x": 1}}]}]})"},
                             {"wgk.json", R"({"version": 1, "onnx": )" + onnx + "}"}};
  const package::PackagePtr package = package::open_source(package::memory_source("Op", files));
  const package::NodeMapping& mapping = package->rules().onnx.for_opset(node.opset);
  return {.node = std::move(node), .package = package, .mapping = &mapping};
}

Value floats(const Shape& shape) {
  return Value(HostTensor(DType::float32, shape));
}

std::string attrs_of(const NodeCall& call) {
  return lang::to_json(lang::to_object(call.options.attrs));
}

TEST(NodeMapping, PassesInputsAsAttributesAndClampsThem) {
  const Step step = step_with(R"({"inputs": ["x", "@ends", "", "@k", "@absent"]})",
                              make_node("Op", {"x", "e", "i", "k", ""}, {"y"}));
  const HostTensor ends = integers({1, 2}, {-3, std::numeric_limits<std::int64_t>::max()});

  const NodeCall call =
      map_node(step, {floats({2}), Value(ends), floats({}), Value(integers({}, {5})), {}});

  EXPECT_EQ(attrs_of(call), R"({"ends": [-3, 9007199254740992], "k": 5})");
  EXPECT_EQ(call.inputs.size(), 1);
}

TEST(NodeMapping, RefusesATensorAttributeThatItWouldRound) {
  Node node = make_node("Op", {"x"}, {"y"});
  node.attributes["value"] = {NodeAttribute::Kind::tensor, integers({1}, {9007199254740993}), {}};
  EXPECT_THAT(testing::error_message([&] { return map_node(step_with("{}", node), {floats({})}); }),
              ::testing::StartsWith("attribute value: it holds 9007199254740993"));
}

TEST(NodeMapping, ComputesAttributesInOrderAndThenShapes) {
  Node node = make_node("Op", {"x"}, {"", "z"});
  node.attributes["old"] = {.tensor = integers({}, {2})};
  const Step step = step_with(R"json({
      "attrs": {"rows": "attrs.old + 1", "old": "none", "seen": "[outputCount, present.z, present.b]"},
      "reshape": {"x": ["attrs.rows", "numel(shapes.x) / attrs.rows"], "z": "shapes.x"}})json",
                              node);

  const NodeCall call = map_node(step, {floats({6})});

  EXPECT_EQ(attrs_of(call), R"({"rows": 3, "seen": [2, true, false]})");
  EXPECT_EQ(call.inputs.at("x").shape(), (Shape{3, 2}));
  EXPECT_EQ(call.output_views.at("z"), Shape{6});
}

TEST(NodeMapping, UsesOnlyTheLowestBoundThatApplies) {
  const std::string onnx = R"({"attrs": {"era": 3},
      "before": {"13": {"attrs": {"era": 2}}, "9": {"inputs": ["x"]}, "7": {"attrs": {"era": 1}}}})";
  for (const auto& [opset, era] : {std::pair{6, 1}, {7, 3}, {9, 2}, {12, 2}, {13, 3}}) {
    Node node = make_node("Op", {"x"}, {"y"});
    node.opset = opset;
    EXPECT_EQ(attrs_of(map_node(step_with(onnx, node), {floats({})})),
              R"({"era": )" + std::to_string(era) + "}")
        << "opset " << opset;
  }
}

TEST(NodeMapping, IsHeldToTheManifest) {
  const std::vector<std::pair<std::string, std::string>> table{
      {R"({"inputs": ["y"]})", "onnx.inputs[0]: the manifest has no input \"y\""},
      {R"({"inputs": ["x", "x"]})", "onnx.inputs[1]: \"x\" is listed twice"},
      {R"({"inputs": ["@"]})", "onnx.inputs[0]: the name of an attribute must follow"},
      {R"({"outputs": ["x"]})", "onnx.outputs[0]: the manifest has no output \"x\""},
      {R"({"reshape": {"w": []}})", "onnx.reshape: the manifest has no port \"w\""},
      {R"({"view": {"y": "z"}})", "onnx.view.y: the manifest has no input \"z\""},
      {R"({"before": {"old": {}}})", "onnx.before.old: the key must be an opset"}};
  for (const auto& row : table) {
    EXPECT_THAT(testing::error_message([&] { return step_with(row.first, {}); }),
                ::testing::HasSubstr(row.second));
  }
}

}  // namespace
}  // namespace wgk::model

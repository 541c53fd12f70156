#include <gmock/gmock.h>

#include "core/elements.h"
#include "session/graph_maker.h"
#include "support/error_message.h"

namespace wgk::model::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using wgk::testing::error_message;

Graph branch_applying(const std::string& type, const std::string& outer_tensor) {
  GraphMaker branch(type);
  branch.output(type + " result", branch(type, {outer_tensor, outer_tensor}));
  return branch.graph;
}

/// Adds the outer `step` to a sum while that is below `limit`, and scans the sums.
GraphMaker make_loop(bool has_trips, bool has_condition) {
  GraphMaker body("b");
  for (const char* name : {"trip", "again", "sum"}) body.input(name);
  const std::string sum = body("Add", {"sum", "step"});
  body.output("go on", body("Less", {sum, "limit"}));
  body.output("next", sum);
  body.output("each", sum);
  body.graph.declared_types["each"] = {DType::float32, std::vector<Dimension>{}};

  GraphMaker g;
  g.input("step");
  g.input("limit");
  g.input("trips", DType::int64);
  const std::vector<std::string> made =
      g.node("Loop",
             {has_trips ? "trips" : "", has_condition ? g.constant(scalar(true)) : "",
              g.constant(scalar(0.F))},
             {{"body", subgraph(body.graph)}}, 2);
  g.output("total", made[0]);
  g.output("y", made[1]);
  return g;
}

Inputs loop_inputs(std::int64_t trips, float limit) {
  return {{"step", scalar(2.F)}, {"limit", scalar(limit)}, {"trips", scalar(trips)}};
}

TEST(If, RunsTheBranchThatAComputedConditionChooses) {
  GraphMaker inner("i");
  inner.output("chosen", inner("If", {"positive"},
                               {{"then_branch", subgraph(branch_applying("Add", "negated"))},
                                {"else_branch", subgraph(branch_applying("Sub", "x"))}}));
  GraphMaker g;
  g.output("negated", g("Neg", {g.input("x")}));
  g.output("positive", g("Less", {"negated", g.constant(scalar(0.F))}));
  g.output("y", g("If", {g.input("outer", DType::boolean)},
                  {{"then_branch", subgraph(inner.graph)},
                   {"else_branch", subgraph(branch_applying("Mul", "x"))}}));
  g.graph.outputs = {"y"};
  const auto engine = load(g);
  const auto y_for = [&](float x, bool outer) {
    return run_for_y(*engine, {{"x", scalar(x)}, {"outer", scalar(outer)}}).front();
  };

  EXPECT_EQ(y_for(3, true), -6);
  EXPECT_EQ(y_for(-3, true), 0);
  EXPECT_EQ(y_for(3, false), 9);
}

TEST(Loop, StopsAtItsTripCountOrItsCondition) {
  const auto both = load(make_loop(true, true));
  EXPECT_THAT(run_for_y(*both, loop_inputs(2, 5)), ElementsAre(2, 4));
  EXPECT_THAT(run_for_y(*both, loop_inputs(9, 5)), ElementsAre(2, 4, 6));
  EXPECT_THAT(run_for_y(*load(make_loop(false, true)), loop_inputs(1, 5)), ElementsAre(2, 4, 6));
  EXPECT_THAT(run_for_y(*load(make_loop(true, false)), loop_inputs(3, 1)), ElementsAre(2, 4, 6));
}

TEST(Loop, PlansItsBodyOnce) {
  const auto engine = load(make_loop(true, true));
  EXPECT_THAT(engine->run(loop_inputs(50, 1000)).at("total").to_vector<float>(), ElementsAre(100));
  EXPECT_EQ(engine->plans_made(), 2);  // The body, and what follows the loop.
}

TEST(Loop, GivesItsInitialValuesIfItNeverRuns) {
  const Outputs outputs = load(make_loop(true, true))->run(loop_inputs(0, 5));
  EXPECT_THAT(outputs.at("total").to_vector<float>(), ElementsAre(0));
  EXPECT_EQ(outputs.at("y").shape(), Shape{0});
}

TEST(Loop, CanBeCancelledThoughItNeverEnds) {
  int asked = 0;
  EXPECT_THROW(std::ignore = load(make_loop(true, false))
                                 ->run(loop_inputs(std::int64_t{1} << 60, 0),
                                       {.is_cancelled = [&] { return ++asked > 100; }}),
               Cancelled);
}

TEST(Scan, FollowsAxesAndDirections) {
  // Three float16 are not whole words, so their slices take another path.
  for (const DType dtype : {DType::float32, DType::float16}) {
    const bool has_f16 = shared_session()->context().profile().features.contains("shader-f16");
    if (dtype == DType::float16 && !has_f16) continue;
    GraphMaker body("b");
    const std::string sum = body("Add", {body.input("sum"), body.input("column")});
    body.output("next", sum);
    body.output("each", sum);
    GraphMaker g;
    const NodeAttribute backwards{.tensor = integers({1})};
    const NodeAttribute last_axis{.tensor = integers({-1})};
    g.output("y", g.node("Scan", {g.input("start", dtype), g.input("x", dtype)},
                         {{"body", subgraph(body.graph)},
                          {"num_scan_inputs", integer(1)},
                          {"scan_input_axes", last_axis},
                          {"scan_input_directions", backwards},
                          {"scan_output_axes", last_axis},
                          {"scan_output_directions", backwards}},
                         2)[1]);
    HostTensor start(dtype, {3});
    write_elements(start, 0, std::vector<double>{0, 10, 20});
    HostTensor x(dtype, {3, 2});
    write_elements(x, 0, std::vector<double>{1, 2, 3, 4, 5, 6});

    const HostTensor y = load(g)->run({{"start", start}, {"x", x}}).at("y").to_host();

    EXPECT_EQ(y.shape(), (Shape{3, 2}));
    EXPECT_THAT(to_numbers(y), ElementsAre(3, 2, 17, 14, 31, 26)) << to_string(dtype);
  }
}

TEST(ControlFlow, IsRefusedWithTheCauseIfItIsMalformed) {
  const auto refusal = [](const std::function<void(Node&, Graph & body)>& damage) {
    GraphMaker g = make_loop(true, true);
    Node& loop = g.graph.nodes.front();
    Graph body = *loop.attributes.at("body").graph;
    damage(loop, body);
    loop.attributes["body"] = subgraph(body);
    return error_message([&] { return load(g)->run(loop_inputs(2, 5)); });
  };
  EXPECT_EQ(refusal([](Node& loop, Graph&) { loop.inputs.pop_back(); }),
            "model: node 0: ai.onnx.Loop: body: it has 3 inputs, but may have only 2");
  EXPECT_EQ(refusal([](Node&, Graph& body) { body.outputs.pop_back(); }),
            "model: node 0: ai.onnx.Loop: body: it has 2 outputs, but needs 3");
  EXPECT_THAT(refusal([](Node&, Graph& body) { body.nodes.front().inputs.back() = "y"; }),
              HasSubstr("node 0: body: node 0: it reads \"y\""));
  EXPECT_THAT(refusal([](Node&, Graph& body) { body.nodes.front().type = "Warp"; }),
              HasSubstr("operators: ai.onnx.Warp"));
  EXPECT_EQ(refusal([](Node& loop, Graph&) { loop.inputs.front() = "step"; }),
            "model: node 0: the trip count is float32 [], but must be one int64");
  EXPECT_THAT(refusal([](Node& loop, Graph&) { loop.type = "Scan"; }),
              HasSubstr("attribute num_scan_inputs must be"));
  EXPECT_THAT(refusal([](Node& loop, Graph&) { loop.type = "If"; }),
              HasSubstr("it has 3 inputs, but may have only 1"));
}

}  // namespace
}  // namespace wgk::model::testing

#include <algorithm>
#include <thread>

#include <gmock/gmock.h>

#include "model/host_evaluation.h"
#include "session/graph_maker.h"
#include "support/error_message.h"

namespace wgk::model::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// y = x + 1, `length` times over.
GraphMaker make_counter(int length) {
  GraphMaker g;
  std::string value = g.input("x");
  for (int step = 0; step < length; ++step) value = g("Add", {value, g.constant(scalar(1.F))});
  g.output("y", value);
  return g;
}

Inputs x_full_of(float value, std::int64_t count) {
  return {{"x", HostTensor({count}, std::vector(count, value))}};
}

TEST(Replay, CreatesNothingForShapesThatItHasSeen) {
  const auto engine = load(make_counter(100));
  for (const std::int64_t count : {8, 1024, 8, 1024}) run_for_y(*engine, x_full_of(0, count));
  const gpu::Counters before = counters();

  EXPECT_THAT(run_for_y(*engine, x_full_of(1, 8)), Each(101));
  EXPECT_THAT(run_for_y(*engine, x_full_of(2, 1024)), Each(102));

  EXPECT_EQ(engine->plans_made(), 2);
  EXPECT_EQ(counters().buffers_created, before.buffers_created);
  EXPECT_EQ(counters().bind_groups_created, before.bind_groups_created);
}

TEST(Replay, PlansIdenticalLayersOnceAndReusesPipelinesForANewLength) {
  const auto engine = load(make_counter(100));
  run_for_y(*engine, x_full_of(0, 64));
  const gpu::Counters before = counters();

  EXPECT_THAT(run_for_y(*engine, x_full_of(0, 48)), Each(100));

  EXPECT_EQ(counters().pipelines_compiled, before.pipelines_compiled);
  // One of uniforms for all the layers, one for x and one for y.
  EXPECT_LE(counters().buffers_created, before.buffers_created + 3);
}

TEST(Replay, LeavesEarlierOutputsAloneAndTakesThemAsInputs) {
  const auto engine = load(make_counter(3));
  const Tensor first = engine->run(x_full_of(0, 8)).at("y");
  const Tensor second = engine->run({{"x", first}}).at("y");
  const Tensor third = engine->run({{"x", second}}).at("y");

  EXPECT_THAT(first.to_vector<float>(), Each(3));
  EXPECT_THAT(second.to_vector<float>(), Each(6));
  EXPECT_THAT(third.to_vector<float>(), Each(9));
}

TEST(Replay, RefusesATensorOfAnotherDevice) {
  const Tensor stranger = Device().upload(random_floats({4}, 0));
  EXPECT_THAT(
      wgk::testing::error_message([&] { return load(make_counter(1))->run({{"x", stranger}}); }),
      HasSubstr("model: x: the tensor is on another Device"));
}

TEST(Replay, ServesSeveralThreads) {
  const auto engine = load(make_counter(40));
  std::vector<std::jthread> threads(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads[thread] = std::jthread([&, thread] {
      for (int run = 0; run < 10; ++run) {
        const auto start = static_cast<float>(100 * thread + run);
        EXPECT_THAT(run_for_y(*engine, x_full_of(start, 8 + 8 * (run % 2))), Each(start + 40));
      }
    });
  }
}

TEST(Replay, CanBeCancelledAtEveryCheckpointAndRunAgain) {
  const auto engine = load(make_counter(200));
  int cancelled_runs = 0;
  for (const std::int64_t count : {8, 8, 16}) {  // The first and the last also plan.
    for (int patience = 0;; ++patience) {
      int asked = 0;
      try {
        const Outputs outputs =
            Model({engine.get(), [](Engine*) {}}).run(x_full_of(0, count), {[&] {
                                                        return asked++ == patience;
                                                      }});
        EXPECT_THAT(outputs.at("y").to_vector<float>(), Each(200));
        break;
      } catch (const Cancelled&) {
        ++cancelled_runs;
      }
    }
  }
  EXPECT_GE(cancelled_runs, 3 * 200 / 64);
}

TEST(Folding, LeavesNoKernelForShapesViewsOrUnreadNodes) {
  GraphMaker g;
  const std::string twice = g("Add", {g.input("x"), "x"});
  const std::string last = g("Shape", {g("Neg", {twice})}, {{"start", integer(-1)}});
  const std::string half = g("Div", {last, g.constant(integers({2}))});
  const std::string sizes = g("Concat", {g.constant(integers({-1})), half}, {{"axis", integer(0)}});
  g.output("y", g("Reshape", {twice, sizes}));
  const auto engine = load(g);
  const Inputs inputs{{"x", random_floats({3, 8}, 0)}};

  EXPECT_EQ(engine->run(inputs).at("y").shape(), (Shape{6, 4}));
  EXPECT_THAT(calls_of(*engine, inputs), ElementsAre("Add"));
  EXPECT_EQ(engine->plans_made(), 1);
}

TEST(Folding, MakesALargeMaskOnceForEachPlan) {
  GraphMaker g;
  const std::string ones = g("Expand", {g.constant(scalar(1.F)), g("Shape", {g.input("x")})});
  g.output("y", g("Add", {"x", g("Trilu", {ones})}));
  const auto engine = load(g);

  for (const std::int64_t size : {80, 96, 80}) {
    const Inputs inputs{{"x", HostTensor({size, size}, std::vector<float>(size * size))}};
    EXPECT_EQ(std::ranges::count(run_for_y(*engine, inputs), 1.F), size * (size + 1) / 2);
    EXPECT_THAT(calls_of(*engine, inputs), ElementsAre("Add"));
  }
}

TEST(Folding, SurvivesAVeryLongChainOfConstants) {
  GraphMaker g;
  std::string value = g.constant(HostTensor({8192}, std::vector(8192, 1.F)));
  for (int step = 0; step < 301; ++step) value = g("Neg", {value});
  g.output("y", value);
  EXPECT_THAT(run_for_y(*load(g), {}), Each(-1));
}

TEST(Segments, EndWhereAShapeDependsOnElements) {
  GraphMaker g;
  const std::string places = g("NonZero", {g.input("x")});
  const std::string sum =
      g("ReduceSum", {places, g.constant(integers({1}))}, {{"keepdims", integer(0)}});
  g.output("y", g("Expand", {g.constant(scalar(7.F)), sum}));
  g.output("found", g("Size", {places}));
  const auto engine = load(g);

  for (const std::vector<float>& x : {std::vector<float>{0, 1, 0, 1}, {0, 1, 1, 0}, {0, 0, 0, 0}}) {
    const Outputs outputs = engine->run({{"x", HostTensor({4}, x)}});
    const auto size = static_cast<std::size_t>(x[1] + 2 * x[2] + 3 * x[3]);
    EXPECT_EQ(outputs.at("y").to_vector<float>(), std::vector(size, 7.F));
    EXPECT_THAT(outputs.at("found").to_vector<std::int64_t>(), ElementsAre(size > 0 ? 2 : 0));
  }
}

TEST(Segments, EndWhereAKernelHoldsInt64InFewerBits) {
  GraphMaker g;
  const std::string indices =
      g.node("MaxPool", {g.input("x")}, {{"kernel_shape", {.tensor = integers({2})}}}, 2).back();
  g.output("y", g("Add", {indices, g.constant(scalar(std::int64_t{1} << 32))}));
  const Outputs outputs = load(g)->run({{"x", HostTensor({1, 1, 3}, std::vector{1.F, 2.F, 3.F})}});
  EXPECT_THAT(outputs.at("y").to_vector<std::int64_t>(), ElementsAre(4294967297, 4294967298));
}

TEST(BufferSharing, ChangesNoResultOfARandomGraphWithViews) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    GraphMaker g;
    std::vector<std::string> tensors{g.input("x"), g.constant(random_floats({8192}, seed))};
    const auto pick = [&] {
      return tensors[tensors.size() - 1 - random() % std::min<std::size_t>(tensors.size(), 6)];
    };
    const auto zero = integer(0);
    for (int step = 0; step < 30; ++step) {
      const std::string first = pick();
      const std::string second = pick();
      if (const auto choice = random() % 4; choice == 0) {
        tensors.push_back(g("Squeeze", {g("Flatten", {first}, {{"axis", zero}})}));
      } else if (choice == 1) {
        const std::string both = g("Concat", {first, second}, {{"axis", zero}});
        const auto halves = g.node("Split", {g("Neg", {both})}, {{"num_outputs", integer(2)}}, 2);
        tensors.insert(tensors.end(), halves.begin(), halves.end());
      } else {
        tensors.push_back(g(choice == 2 ? "Add" : "Sub", {first, second}));
      }
    }
    for (const char* name : {"a", "b", "c"}) g.output(name, tensors[random() % tensors.size()]);
    g.output("y", tensors.back());
    const HostTensor x = random_floats({8192}, seed + 100);
    const Node whole{.inputs = {"x"},
                     .outputs = g.graph.outputs,
                     .fused_from = std::make_shared<Graph>(g.graph)};
    const HostValues expected = evaluate_on_host(whole, {x});

    const Outputs outputs = load(g)->run({{"x", x}});

    for (std::size_t index = 0; index < expected.size(); ++index) {
      ASSERT_TRUE(outputs.at(whole.outputs[index]).to_vector<float>() ==
                  floats_in(*expected[index]))
          << "output " << whole.outputs[index] << ", seed " << seed;
    }
  }
}

}  // namespace
}  // namespace wgk::model::testing

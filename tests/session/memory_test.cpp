#include <algorithm>

#include <gmock/gmock.h>

#include "model/session/buffer_reuse.h"
#include "model/session/weight_folding.h"
#include "session/graph_maker.h"

namespace wgk::model::testing {
namespace {

using ::testing::ElementsAre;

std::uint64_t held_bytes() {
  return counters().live_bytes + counters().pooled_bytes;
}

/// Residual blocks on rows of `width` elements, each with a weight of its own.
GraphMaker make_blocks(int count, std::int64_t width) {
  GraphMaker g;
  std::string value = g.input("x");
  for (int block = 0; block < count; ++block) {
    const std::string weight = g.constant(random_floats({width}, block));
    value = g("Sub", {value, g("Neg", {g("Add", {value, weight})})});
  }
  g.output("y", value);
  return g;
}

TEST(BufferReuse, NeverSharesABufferBetweenLifetimesThatMeet) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    std::vector<Lifetime> lifetimes(40);
    for (Lifetime& lifetime : lifetimes) {
      const std::size_t first = random() % 30;
      lifetime = {4 + random() % 100, first, first + random() % 6};
    }

    const BufferReuse reuse = reuse_buffers(lifetimes);

    EXPECT_LT(reuse.sizes_bytes.size(), lifetimes.size() / 2) << "seed " << seed;
    for (std::size_t a = 0; a < lifetimes.size(); ++a) {
      ASSERT_GE(reuse.sizes_bytes[reuse.buffers[a]], lifetimes[a].size_bytes) << "seed " << seed;
      for (std::size_t b = 0; b < a; ++b) {
        const bool meet =
            lifetimes[a].first <= lifetimes[b].last && lifetimes[b].first <= lifetimes[a].last;
        ASSERT_FALSE(meet && reuse.buffers[a] == reuse.buffers[b]) << "seed " << seed;
      }
    }
  }
}

TEST(BufferReuse, FitsAsWellBackwardsAsForwards) {
  std::vector<Lifetime> lifetimes{{4, 0, 1}, {4, 2, 3}, {8, 0, 0}, {4, 1, 2}};
  EXPECT_THAT(reuse_buffers(lifetimes).sizes_bytes, ElementsAre(8, 4));
  for (Lifetime& span : lifetimes) span = {span.size_bytes, 6 - span.last, 6 - span.first};
  EXPECT_THAT(reuse_buffers(lifetimes).sizes_bytes, ElementsAre(8, 4));
}

TEST(Memory, PeaksNearTheWeightsAndTheLargestLiveSet) {
  constexpr std::int64_t width = 1 << 14;
  constexpr std::uint64_t row_bytes = 4 * width;
  const auto engine = load(make_blocks(3, width));
  for (const std::int64_t rows : {64, 80}) {
    // The input's and the output's buffers are large enough to hold other tensors too.
    const HostTensor x = random_floats({rows, width}, 0);
    std::vector<float> expected = floats_in(x);
    for (int block = 0; block < 3; ++block) {
      const std::vector<float> weight = floats_in(random_floats({width}, block));
      for (std::size_t i = 0; i < expected.size(); ++i)
        expected[i] += expected[i] + weight[i % width];
    }
    EXPECT_TRUE(run_for_y(*engine, {{"x", x}}) == expected) << rows << " rows";
  }

  const ModelMemory memory = engine->memory();

  EXPECT_EQ(memory.weights_bytes, 3 * row_bytes);
  EXPECT_EQ(memory.largest_live_set_bytes, 3 * row_bytes * 80);
  EXPECT_GE(memory.peak_bytes, memory.weights_bytes + memory.largest_live_set_bytes);
  EXPECT_LE(memory.peak_bytes, (memory.weights_bytes + memory.largest_live_set_bytes) * 6 / 5);
}

TEST(Memory, NeverBorrowsTheBufferOfACallersTensor) {
  const auto engine = load(make_blocks(2, 1 << 14));
  const HostTensor x = random_floats({64, 1 << 14}, 0);
  const Tensor resident = shared_session()->upload(x);

  EXPECT_TRUE(run_for_y(*engine, {{"x", x}}) == run_for_y(*engine, {{"x", resident}}));
  EXPECT_TRUE(resident.to_vector<float>() == floats_in(x));
}

TEST(Memory, StaysFlatOverAThousandCallsWithVaryingShapes) {
  constexpr std::int64_t width = 64;
  GraphMaker g = make_blocks(1, width);
  const std::string ones = g("Expand", {g.constant(scalar(1.F)), g("Shape", {"x"})});
  g.output("z", g("Add", {"y", ones}));
  const auto engine = load(g);
  // There are more shapes than plans are kept, and each plan has a constant of its own.
  constexpr std::int64_t shapes = 100;
  static_assert(shapes > Executor::max_plans);
  std::vector<std::uint64_t> after_each_round;
  for (int round = 0; round < 10; ++round) {
    for (std::int64_t rows = 0; rows < shapes; ++rows) {
      std::ignore = engine->run({{"x", random_floats({100 + rows * 37 % shapes, width}, 0)}});
    }
    shared_session()->context().wait();
    after_each_round.push_back(held_bytes());
  }
  EXPECT_EQ(after_each_round.back(), after_each_round[1]);
}

TEST(Memory, IsAllReturnedWhenAModelCloses) {
  shared_session()->context().release_idle_buffers();
  const std::uint64_t before = held_bytes();
  const Inputs inputs{{"x", random_floats({2, 8192}, 0)}};

  const std::vector<float> first = run_for_y(*load(make_blocks(2, 8192)), inputs);

  EXPECT_EQ(held_bytes(), before);
  EXPECT_EQ(run_for_y(*load(make_blocks(2, 8192)), inputs), first);
}

TEST(Memory, LetsGoOfTheSourcesOfAMergedWeight) {
  GraphMaker g;
  const HostTensor half({4096}, std::vector(4096, 2.F));
  const std::string merged =
      g("Concat", {g.constant(half), g.constant(half)}, {{"axis", integer(0)}});
  g.output("y", g("Add", {g.input("x"), g("Neg", {merged})}));
  Routine routine = make_routine(g.graph);
  const std::weak_ptr<Constant> source =
      routine.constants[*routine.instructions[0].inputs[0]]->constant();
  fold_weights(routine, *shared_session());
  Executor executor(shared_session());
  EXPECT_FALSE(source.expired());

  for (const Shape& shape : {Shape{}, Shape{1, 1}}) {
    const Value y = executor.run(routine, {Value(HostTensor(shape, std::vector{5.F}))}, {}).front();
    EXPECT_EQ(floats_in(y.on_host()), std::vector(8192, 3.F));
    EXPECT_TRUE(source.expired());
  }
}

TEST(Memory, HoldsAWeightOverTheBindingLimit) {
  constexpr std::int64_t words = 50257;
  constexpr std::int64_t width = 768;
  HostTensor table(DType::float32, {words, width});
  std::ranges::fill(table.elements<float>(), 0.F);
  table.elements<float>()[0] = 2;
  table.elements<float>()[(words - 1) * width] = 3;
  GraphMaker g;
  const std::string weight = g.constant(table);
  const std::string rows = g("Gather", {weight, g.input("ids", DType::int64)});
  g.output("y", g("Gemm", {rows, weight}, {{"transB", integer(1)}}));

  const std::vector<float> y = run_for_y(*load(g), {{"ids", integers({0, words - 1})}});

  EXPECT_THAT((std::vector{y[0], y[words - 1], y[words], y.back()}), ElementsAre(4, 6, 6, 9));
  EXPECT_EQ(std::ranges::count(y, 0.F), 2 * words - 4);
}

}  // namespace
}  // namespace wgk::model::testing

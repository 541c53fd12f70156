#include <algorithm>
#include <map>
#include <numeric>

#include <gmock/gmock.h>

#include "session/graph_maker.h"

namespace wgk::model::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

constexpr std::int64_t sequences = 2;
constexpr std::int64_t head_size = 8;

/// How a decoder of one layer and one head is written.
struct Style {
  bool group_query = false;
  bool uses_mask = true;
  bool has_mask = true;
  bool is_fused = false;  ///< Whether the Concats feed an Attention node.
  enum class Position { given, length, range, slice, size } position = Position::given;
  std::int64_t window = 0;
  bool merged = false;
};

using Position = Style::Position;

void add_decoder_nodes(GraphMaker& g, const Style& style, const std::string& suffix) {
  const auto size_of = [&](const std::string& tensor, std::int64_t axis) {
    return g("Gather", {g("Shape", {tensor}), g.constant(scalar(axis))});
  };
  const auto as_float = [&](const std::string& tensor) {
    return g("Cast", {tensor}, {{"to", integer(1)}});
  };
  const std::string one = g.constant(scalar<std::int64_t>(1));
  const std::string axis_one = g.constant(integers({1}));
  const std::string past = size_of("past.key", 2);
  const std::string total = g("Add", {past, size_of("x", 1)});

  std::vector<std::int64_t> counted(300);
  std::iota(counted.begin(), counted.end(), 0);
  const auto listed = [&](const std::string& size) {
    return g("Unsqueeze", {size, g.constant(integers({0}))});
  };
  const std::map<Position, std::string> positions{
      {Position::given, "position"},
      {Position::length, past},
      {Position::range, g("Range", {past, total, one})},
      {Position::slice, g("Slice", {g.constant(integers(counted)), listed(past), listed(total),
                                    g.constant(integers({-1}))})},
      {Position::size, g("Size", {"past.key"})}};
  const std::string& position = positions.at(style.position);
  const std::string shift = g("Mul", {as_float(position), g.constant(scalar(1.F / 128))});
  const std::string query = g("Add", {"x", shift});
  const std::string key = g("Neg", {query});

  std::string visible = style.uses_mask ? as_float("attention_mask") : g.constant(scalar(1.F));
  if (style.window > 0) {
    const std::string keys = g("Range", {g.constant(scalar<std::int64_t>(0)), total, one});
    const std::string first = g("Sub", {total, g.constant(scalar(style.window))});
    visible = g("Mul", {visible, as_float(g("GreaterOrEqual", {keys, first}))});
  }
  std::string bias =
      g("Mul", {g("Sub", {visible, g.constant(scalar(1.F))}), g.constant(scalar(1e30F))});
  if (style.uses_mask) bias = g("Unsqueeze", {bias, g.constant(integers({1, 2}))});
  if (!style.has_mask && style.window == 0) bias.clear();

  std::vector<std::string> made;
  if (style.group_query) {
    const std::string last = g("Cast", {g("Sub", {total, one})}, {{"to", integer(6)}});
    const std::string lengths = g("Expand", {last, g.constant(integers({sequences}))});
    made = g.node("com.microsoft.GroupQueryAttention",
                  {query, key, "x", "past.key", "past.value", lengths, "", "", "", "", bias},
                  {{"num_heads", integer(1)}, {"kv_num_heads", integer(1)}}, 3);
  } else {
    const auto extended = [&](const std::string& old, const std::string& added) {
      return g("Concat", {old, g("Unsqueeze", {added, axis_one})}, {{"axis", integer(-2)}});
    };
    const std::string keys = extended("past.key", key);
    const std::string values = extended("past.value", "x");
    const std::string queries = g("Unsqueeze", {query, axis_one});
    if (style.is_fused) {
      made = {g("Attention", {queries, keys, values, bias}), keys, values};
      g.graph.nodes.back().opset = 23;
    } else {
      const std::string scores =
          g("MatMul",
            {queries, g("Transpose", {keys}, {{"perm", {.tensor = integers({0, 1, 3, 2})}}})});
      made = {g("MatMul", {g("Softmax", {g("Add", {scores, bias})}), values}), keys, values};
    }
  }
  g.output("y" + suffix, made[0]);
  g.output("present.key" + suffix, made[1]);
  g.output("present.value" + suffix, made[2]);
}

GraphMaker make_decoder(const Style& style) {
  GraphMaker g;
  g.input("x", DType::float32, 3);
  g.input("position", DType::int64);
  g.input(style.has_mask ? "attention_mask" : "unused", DType::int64, 2);
  g.input("past.key", DType::float32, 4);
  g.input("past.value", DType::float32, 4);
  if (!style.merged) {
    add_decoder_nodes(g, style, "");
    return g;
  }
  GraphMaker branch("b");
  add_decoder_nodes(branch, style, " of branch");
  g.graph.initializers.emplace(g.input("use_cache_branch", DType::boolean), scalar(true));
  g.node("If", {"use_cache_branch"},
         {{"then_branch", subgraph(branch.graph)}, {"else_branch", subgraph(branch.graph)}}, 3);
  g.graph.outputs = g.graph.nodes.back().outputs = {"y", "present.key", "present.value"};
  return g;
}

/// A step on a random past, in which the second sequence starts with two tokens of padding.
Inputs step_on(std::int64_t past, unsigned seed = 0) {
  HostTensor mask(DType::int64, {sequences, past + 1});
  std::ranges::fill(mask.elements<std::int64_t>(), 1);
  std::ranges::fill(mask.elements<std::int64_t>().subspan(past + 1, 2), 0);
  return {{"x", random_floats({sequences, 1, head_size}, seed + static_cast<unsigned>(past))},
          {"position", scalar(past)},
          {"attention_mask", mask},
          {"past.key", random_floats({sequences, 1, past, head_size}, 1)},
          {"past.value", random_floats({sequences, 1, past, head_size}, 2)}};
}

Inputs step_after(const Outputs& previous, unsigned seed = 0) {
  Inputs inputs = step_on(previous.at("present.key").shape()[2], seed);
  inputs.insert_or_assign("past.key", previous.at("present.key"));
  inputs.insert_or_assign("past.value", previous.at("present.value"));
  return inputs;
}

Inputs in_style(const Style& style, Inputs inputs) {
  if (!style.has_mask) inputs.emplace("unused", HostTensor(DType::int64, {0, 0}));
  if (!style.has_mask) inputs.erase("attention_mask");
  return inputs;
}

/// Watching each node makes a run take its inputs as they are, without padding.
void expect_as_without_padding(const Outputs& outputs, const Style& style, const Inputs& inputs) {
  const Outputs expected = load(make_decoder(style))->run(inputs, {.on_node = [](auto&&...) {}});
  for (const auto& [name, tensor] : expected) {
    ASSERT_EQ(outputs.at(name).shape(), tensor.shape()) << name;
    EXPECT_THAT(outputs.at(name).to_vector<float>(),
                Pointwise(FloatNear(name == "y" ? 1e-5F : 0), tensor.to_vector<float>()))
        << name;
  }
}

TEST(Decoding, PlansOnlyWhenTheCacheGrows) {
  const std::vector<Style> styles{
      {},
      {.group_query = true},
      {.merged = true},
      {.position = Position::length},
      {.position = Position::slice, .window = 5},
      {.group_query = true, .uses_mask = false, .has_mask = false, .position = Position::range},
      {.uses_mask = false, .has_mask = false, .is_fused = true, .position = Position::slice}};
  for (const Style& style : styles) {
    SCOPED_TRACE(&style - styles.data());
    warnings().clear();
    const auto engine = load(make_decoder(style));
    Outputs outputs = engine->run(in_style(style, step_on(120)));
    std::vector<std::int64_t> planned_at;
    for (std::int64_t past = 121; past < 132; ++past) {
      const std::uint64_t plans = engine->plans_made();
      const Inputs inputs = in_style(style, step_after(outputs));
      outputs = engine->run(inputs);
      if (engine->plans_made() > plans) planned_at.push_back(past);
      if (past == 127 || past == 130) expect_as_without_padding(outputs, style, inputs);
    }
    EXPECT_THAT(planned_at, ElementsAre(128));
    EXPECT_THAT(warnings(), ElementsAre());
  }
}

TEST(Decoding, KeepsEarlierOutputsWhenAPastIsContinuedTwice) {
  const auto engine = load(make_decoder({}));
  const Outputs root = engine->run(step_on(125));
  const Outputs left = engine->run(step_after(root, 10));
  const Outputs right = engine->run(step_after(root, 20));
  const Outputs later = engine->run(step_after(left));

  expect_as_without_padding(root, {}, step_on(125));
  expect_as_without_padding(left, {}, step_after(root, 10));
  expect_as_without_padding(right, {}, step_after(root, 20));
  expect_as_without_padding(later, {}, step_after(left));
}

TEST(Decoding, DoesNotPadAModelThatPaddingWouldChange) {
  const std::vector<std::pair<Style, std::string>> table{
      {{.position = Position::size}, "uses the length of its past"},
      {{.uses_mask = false}, "depend on the unused rows"}};
  for (const auto& [style, cause] : table) {
    warnings().clear();
    const auto engine = load(make_decoder(style));
    const Outputs first = engine->run(step_on(120));
    expect_as_without_padding(first, style, step_on(120));
    expect_as_without_padding(engine->run(step_after(first)), style, step_after(first));
    EXPECT_THAT(warnings(), ElementsAre(HasSubstr(cause)));
  }
}

TEST(Decoding, TakesSeveralTokensAtOnceWithoutAMask) {
  const Style style{.uses_mask = false, .has_mask = false, .is_fused = true};
  Inputs inputs = in_style(style, step_on(120));
  inputs.insert_or_assign("x", random_floats({sequences, 3, head_size}, 0));
  warnings().clear();

  expect_as_without_padding(load(make_decoder(style))->run(inputs), style, inputs);
  EXPECT_THAT(warnings(), ElementsAre());
}

TEST(Decoding, KeepsMemoryFlatOverAThousandSteps) {
  const auto engine = load(make_decoder({.group_query = true}));
  std::vector<std::uint64_t> held_bytes;
  for (int generation = 0; generation < 10; ++generation) {
    Outputs outputs = engine->run(step_on(20));
    for (int step = 1; step < 100; ++step) outputs = engine->run(step_after(outputs));
    std::ignore = outputs.at("y").to_host();
    held_bytes.push_back(counters().live_bytes + counters().pooled_bytes);
  }
  EXPECT_EQ(held_bytes.back(), held_bytes[1]);
}

}  // namespace
}  // namespace wgk::model::testing

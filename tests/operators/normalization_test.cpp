#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/elements.h"
#include "core/shape.h"
#include "harness/every_variant.h"
#include "operators/operator_test.h"
#include "package/package.h"
#include "reference/reference.h"
#include "support/error_message.h"

namespace wgk::testing {
namespace {
namespace normalization {

using ::testing::HasSubstr;
using Names = std::vector<std::string>;

plan::DeviceProfile plain_profile() {
  plan::DeviceProfile plain = plan::without_subgroups(device().profile());
  plain.limits = {};
  return plain;
}

/// These make a line of a few hundred elements take the paths of a long one.
Attributes small_teams() {
  return {{"WORKGROUP_SIZE", 8}, {"TEAM_THREADS", 8}, {"LANE_BYTES", 32}, {"REGISTER_ELEMENTS", 8}};
}

/// Every output of every variant must match the reference, the `optional` ones included.
void expect_reference_outputs(const OperatorCall& call, const Names& optional,
                              const plan::DeviceProfile& profile) {
  std::string description = call.op;
  for (const auto& [port, input] : call.inputs) {
    description +=
        ' ' + port + '=' + std::string(to_string(input.dtype())) + format_shape(input.shape());
  }
  SCOPED_TRACE(description);
  const package::PackagePtr package = package::find_builtin(call.op);
  const auto want = reference::find(package->id())({.inputs = call.inputs, .attrs = call.attrs});
  CallOptions options{.attrs = call.attrs, .tunables = call.tunables};
  for (const std::string& port : optional) options.outputs[port] = {};

  const auto runs = harness::run_every_variant(device(), *package, profile, call.inputs, options);

  ASSERT_FALSE(runs.empty());
  for (const harness::VariantRun& run : runs) {
    EXPECT_EQ(run.outputs.size(), 1 + optional.size());
    for (const auto& [port, got] : run.outputs) {
      EXPECT_EQ(mismatch(got, want.at(port)), "") << port << " of variant " << run.variant_id;
    }
  }
}

/// A call with random inputs, optional ports and tunables, on a device with or without subgroups.
class RandomCall {
 public:
  RandomCall(Draws& draws, std::string op, Attributes attrs = {})
      : draws_(draws),
        call_{std::move(op), {}, std::move(attrs)},
        dtype_(draws.one_of(float_types())) {
    // A software adapter is slow to compile the shaders of large teams.
    const int odds = device().profile().is_fallback_adapter ? 7 : 1;
    if (draws.between(0, odds) > 0) call_.tunables = small_teams();
  }

  RandomCall& input(const std::string& port, const Shape& shape) {
    return input(port, draws_.values(dtype_, shape));
  }
  RandomCall& input(const std::string& port, const HostTensor& values) {
    call_.inputs.emplace(port, values);
    return *this;
  }
  RandomCall& maybe_input(const std::string& port, const Shape& shape) {
    return toss() ? input(port, shape) : *this;
  }
  RandomCall& maybe_outputs(const Names& ports) {
    for (const std::string& port : ports) {
      if (toss()) optional_.push_back(port);
    }
    return *this;
  }
  RandomCall& tunable(const std::string& name, double value) {
    call_.tunables.emplace(name, value);
    return *this;
  }
  bool toss() { return draws_.between(0, 1) == 1; }
  void expect_reference() {
    expect_reference_outputs(call_, optional_, toss() ? device().profile() : plain_profile());
  }

 private:
  Draws& draws_;
  OperatorCall call_;
  DType dtype_;
  Names optional_;
};

/// Sizes of which half are whole vectors.
std::int64_t often_aligned(Draws& draws, std::int64_t most) {
  return draws.between(0, 1) == 0 ? draws.size(most) : 4 * draws.size(most / 4);
}

HostTensor ids_below(Draws& draws, std::int64_t stop, const Shape& shape, DType dtype) {
  std::vector<double> ids(element_count(shape));
  for (double& id : ids) id = static_cast<double>(draws.between(0, stop - 1));
  return tensor(shape, ids, dtype);
}

/// Each operator that subtracts a mean, set to normalise all of `x`, whose shape is [1, 1, 1, n].
std::vector<OperatorCall> centering_calls(const HostTensor& x) {
  const Shape row{x.shape().back()};
  const auto filled = [&](const Shape& shape, double value) {
    return tensor(shape, {value}, x.dtype());
  };
  const HostTensor one = filled({1}, 1);
  const HostTensor zero = filled({1}, 0);
  const Attribute epsilon = 1e-9;
  return {
      {"LayerNormalization", {{"x", x}, {"scale", filled(row, 1)}}, {{"epsilon", epsilon}}},
      {"SkipLayerNormalization",
       {{"inputT", x}, {"skipT", filled(row, 0)}, {"gammaT", filled(row, 1)}}},
      {"InstanceNormalization",
       {{"input", x}, {"scale", one}, {"b", zero}},
       {{"epsilon", epsilon}}},
      {"GroupNormalization",
       {{"x", x}, {"scale", one}, {"bias", zero}},
       {{"epsilon", epsilon}, {"num_groups", 1}}},
      {"GroupNorm",
       {{"X", x}, {"gamma", filled(row, 1)}, {"beta", filled(row, 0)}},
       {{"epsilon", epsilon}, {"groups", 1}, {"activation", 0}}},
      {"BatchNormalization",
       {{"x", x}, {"scale", one}, {"b", zero}, {"inputMean", zero}, {"inputVar", one}},
       {{"epsilon", epsilon}, {"training_mode", 1}}},
      {"MeanVarianceNormalization", {{"x", x}}},
  };
}

/// Both are repeated along a line that is read a tile at a time, and can be split.
void expect_centered(const std::vector<double>& x, const std::vector<double>& y,
                     DType dtype = DType::float32) {
  const Shape shape{1, 1, 1, 180};
  std::vector<OperatorCall> calls = centering_calls(tensor(shape, x, dtype));
  // They share their arithmetic, and a software adapter is slow to compile it.
  if (device().profile().is_fallback_adapter) calls.erase(calls.begin() + 1, calls.end() - 1);
  for (OperatorCall& call : calls) {
    call.tunables = small_teams();
    expect_output(call, tensor(shape, y, dtype), device().profile());
  }
}

TEST(Normalization, KeepsTheVarianceOfValuesFarFromZero) {
  const double unit = 1 / std::sqrt(5.0);
  expect_centered({40000, 40001, 40002, 40003}, {-3 * unit, -unit, unit, 3 * unit});
  // Their mean is no float32.
  expect_centered({0x1p24, 0x1p24 + 2}, {-1, 1});
}

TEST(Normalization, GivesZeroForEqualValues) {
  expect_centered({1000.1}, {0});
}

TEST(Normalization, SpreadsANaNOrAnInfinityOverItsLine) {
  expect_centered({1, 2, nan}, {nan});
  expect_centered({1, 2, inf}, {nan});
}

TEST(Normalization, HoldsFloat16StatisticsInFloat32) {
  if (float_types().size() < 2) GTEST_SKIP() << "the device lacks float16";
  expect_centered({60000, 58400}, {1, -1}, DType::float16);

  const auto halves = [](const std::vector<double>& values) {
    return tensor({1, 256}, values, DType::float16);
  };
  const HostTensor x = halves({800, -800});
  expect_output({"RMSNormalization", {{"x", x}, {"scale", halves({1})}}}, halves({1, -1}));
  expect_output({"LpNormalization", {{"input", x}}}, halves({0.0625, -0.0625}));
  expect_output({"LRN", {{"x", x}}, {{"size", 1}, {"alpha", 1}, {"beta", 0.5}}}, halves({1, -1}));
}

TEST(Normalization, KeepsANaNInItsOwnRow) {
  const HostTensor x = tensor({3, 3}, {1, 1, 1, 1, nan, 1, 1, 1, 1});
  const HostTensor ones = tensor({3}, {1});
  for (const OperatorCall& call :
       std::vector<OperatorCall>{{"LayerNormalization", {{"x", x}, {"scale", ones}}},
                                 {"RMSNormalization", {{"x", x}, {"scale", ones}}},
                                 {"LpNormalization", {{"input", x}}},
                                 {"LpNormalization", {{"input", x}}, {{"axis", 0}, {"p", 1}}}}) {
    expect_reference_outputs(call, {}, device().profile());
  }
}

TEST(Normalization, TakesEmptyTensors) {
  for (const Shape& shape : {Shape{0, 1, 1, 4}, Shape{1, 1, 1, 0}}) {
    const HostTensor x = tensor(shape, {0});
    for (const OperatorCall& call : centering_calls(x)) expect_output(call, x);
    expect_output({"LpNormalization", {{"input", x}}}, x);
    expect_output({"LRN", {{"x", x}}, {{"size", 3}}}, x);
  }
}

TEST(Normalization, ReachesLinesBeyond65535Workgroups) {
  const HostTensor x = Draws(1).values(DType::float32, {65537, 1, 16});
  const HostTensor one = tensor({1}, {1});
  for (const OperatorCall& call :
       std::vector<OperatorCall>{{"InstanceNormalization",
                                  {{"input", x}, {"scale", one}, {"b", one}},
                                  {},
                                  {{"WORKGROUP_SIZE", 2}, {"LANE_BYTES", 16}}},
                                 {"LRN", {{"x", x}}, {{"size", 3}}, {{"WORKGROUP_SIZE", 4}}}}) {
    expect_reference_outputs(call, {}, device().profile());
  }
}

TEST(Normalization, SplitsACallThatIsTooLargeToBind) {
  plan::DeviceProfile profile = device().profile();
  profile.limits.max_storage_buffer_binding_size = 8192;
  Draws draws(2);
  const auto values = [&](const Shape& shape) { return draws.values(DType::float32, shape); };
  const HostTensor x = values({6, 8, 64});
  expect_reference_outputs(
      {"LayerNormalization", {{"x", x}, {"scale", values({6, 1, 64})}, {"b", values({64})}}},
      {"mean"}, profile);
  expect_reference_outputs({"SkipSimplifiedLayerNormalization",
                            {{"inputT", x}, {"skipT", values({8, 64})}, {"gammaT", values({64})}}},
                           {"residualT"}, profile);
  expect_reference_outputs({"LpNormalization", {{"input", x}}, {{"axis", 0}}}, {}, profile);
}

TEST(Normalization, NamesWhatIsWrongWithACall) {
  const HostTensor x = tensor({2, 6, 4}, {0});
  const HostTensor five = tensor({5}, {0});
  const HostTensor six = tensor({6}, {0});
  const std::vector<std::pair<OperatorCall, std::string>> refusals{
      {{"LayerNormalization", {{"x", x}, {"scale", five}}}, "scale has shape [5]"},
      {{"RMSNormalization", {{"x", x}, {"scale", x}}, {{"axis", 3}}}, "attribute axis is 3"},
      {{"SkipLayerNormalization", {{"inputT", x}, {"skipT", x}, {"gammaT", five}}},
       "gammaT has shape [5]"},
      {{"GatedRMSNorm", {{"xT", x}, {"scaleT", five}, {"gateT", x}}}, "scaleT has 5 elements"},
      {{"InstanceNormalization", {{"input", x}, {"scale", six}, {"b", five}}}, "b has shape [5]"},
      {{"GroupNormalization", {{"x", x}, {"scale", six}, {"bias", six}}, {{"num_groups", 4}}},
       "attribute num_groups is 4"},
      {{"MeanVarianceNormalization", {{"x", x}}}, "attribute axes is [0, 2, 3]"},
      {{"LRN", {{"x", x}}, {{"size", 0}}}, "attribute size is 0"},
  };
  for (const auto& refusal : refusals) {
    EXPECT_THAT(error_message([&] { expect_output(refusal.first, x); }), HasSubstr(refusal.second));
  }
}

TEST(RowNormalization, MatchesTheReferenceOnRandomShapes) {
  Draws draws(3);
  for (int round = 0; round < rounds(3); ++round) {
    const std::int64_t length = often_aligned(draws, 6000);
    const Shape shape{draws.size(4), draws.size(20'000 / length), length};
    const std::vector<Shape> operands{{length}, {length}, {shape[0], 1, length}, {shape[1], 1}, {}};
    RandomCall(draws, "LayerNormalization", {{"axis", draws.between(-3, 2)}})
        .input("x", shape)
        .input("scale", draws.one_of(operands))
        .maybe_input("b", draws.one_of(operands))
        .maybe_outputs({"mean", "invStdDev"})
        .expect_reference();
    RandomCall(draws, round % 2 == 0 ? "RMSNormalization" : "SimplifiedLayerNormalization")
        .input("x", shape)
        .input("scale", draws.values(draws.one_of(float_types()), draws.one_of(operands)))
        .maybe_outputs(round % 2 == 0 ? Names{} : Names{"invStdVar"})
        .expect_reference();
  }
}

TEST(FusedRowNormalization, MatchesTheReferenceOnRandomShapes) {
  Draws draws(4);
  for (int round = 0; round < rounds(2); ++round) {
    const std::int64_t length = often_aligned(draws, 3000);
    const Shape shape{draws.size(4), draws.size(10'000 / length), length};
    for (const std::string op : {"SkipLayerNormalization", "SkipSimplifiedLayerNormalization"}) {
      RandomCall call(draws, op, {{"epsilon", 0.01}});
      if (op == "SkipLayerNormalization") call.maybe_input("betaT", {length});
      call.input("inputT", shape)
          .input("skipT", call.toss() ? shape : Shape{shape[1], length})
          .input("gammaT", Shape{length})
          .maybe_input("biasT", {length})
          .maybe_outputs({"meanT", "invStdT", "residualT"})
          .expect_reference();
    }
    const Shape heads{shape[1], shape[0] * length};
    RandomCall(draws, "GatedRMSNorm")
        .input("xT", heads)
        .input("gateT", heads)
        .input("scaleT", Shape{length})
        .expect_reference();
  }
}

TEST(EmbedLayerNormalization, MatchesTheReferenceOnRandomShapes) {
  Draws draws(5);
  for (int round = 0; round < rounds(3); ++round) {
    const std::int64_t hidden = often_aligned(draws, 400);
    const Shape tokens{draws.size(4), draws.size(300)};
    const auto ids = [&](std::int64_t stop, const Shape& shape) {
      return ids_below(draws, stop, shape, DType::int32);
    };
    RandomCall call(draws, "EmbedLayerNormalization", {{"epsilon", 0.01}});
    if (call.toss()) {
      call.input("segmentEmbeddingT", {3, hidden});
      if (call.toss()) call.input("segmentIdsT", ids(3, tokens));
    }
    if (call.toss()) call.input("maskT", ids(tokens[1] + 1, tokens));
    if (call.toss()) {
      const Shape shape{call.toss() ? 1 : tokens[0], tokens[1]};
      call.input("positionIdsT", ids(300, shape));
    }
    call.input("inputIdsT", ids(50, tokens))
        .input("wordEmbeddingT", {50, hidden})
        .input("positionEmbeddingT", {300, hidden})
        .input("gammaT", Shape{hidden})
        .input("betaT", Shape{hidden})
        .maybe_outputs({"maskIndexT", "embeddingSumT"})
        .expect_reference();
  }
}

TEST(ChannelNormalization, MatchesTheReferenceOnRandomShapes) {
  Draws draws(6);
  for (int round = 0; round < rounds(2); ++round) {
    const std::int64_t groups = draws.size(6);
    const Shape channels{groups * draws.size(8)};
    const Shape shape{draws.size(5), channels[0], round % 8 == 7 ? 1 : often_aligned(draws, 2000)};
    RandomCall(draws, "InstanceNormalization")
        .input("input", shape)
        .input("scale", channels)
        .input("b", channels)
        .expect_reference();
    const Shape scales = round % 3 == 1 ? Shape{groups} : channels;
    RandomCall(draws, "GroupNormalization", {{"num_groups", groups}})
        .input("x", shape)
        .input("scale", scales)
        .input("bias", scales)
        .expect_reference();
  }
}

TEST(BatchNormalization, MatchesTheReferenceOnRandomShapes) {
  Draws draws(7);
  for (int round = 0; round < rounds(4); ++round) {
    const bool training = round % 2 == 1;
    const Shape channels{often_aligned(draws, 40)};
    const Shape shape = round % 3 == 0
                            ? Shape{draws.size(2000), channels[0]}
                            : Shape{draws.size(6), channels[0], often_aligned(draws, 2000)};
    const DType statistics = draws.one_of(float_types());
    RandomCall(draws, "BatchNormalization", {{"training_mode", training ? 1 : 0}})
        .input("x", shape)
        .input("scale", channels)
        .input("b", channels)
        .input("inputMean", draws.values(statistics, channels))
        .input("inputVar", tensor(channels, {0.5, 3, 1.25}, statistics))
        .maybe_outputs(training ? Names{"runningMean", "runningVar"} : Names{})
        .expect_reference();
  }
}

TEST(GroupNorm, MatchesTheReferenceOnRandomShapes) {
  Draws draws(8);
  for (int round = 0; round < rounds(3); ++round) {
    const bool last = round % 3 != 0;
    const bool skips = round % 2 == 0;
    const std::int64_t groups = draws.size(8);
    const Shape channels{groups * often_aligned(draws, 20)};
    Shape shape{draws.size(3), draws.size(30), often_aligned(draws, 24)};
    shape.insert(last ? shape.end() : shape.begin() + 1, channels[0]);
    const DType weights = draws.one_of(float_types());
    RandomCall call(
        draws, skips ? "SkipGroupNorm" : "GroupNorm",
        {{"groups", groups}, {"activation", draws.between(0, 1)}, {"channels_last", last ? 1 : 0}});
    if (round % 3 == 2) call.tunable("GROUP_ELEMENTS", 0);
    if (skips) {
      call.input("skip", call.toss() ? shape : Shape{shape[0], channels[0]})
          .maybe_input("bias", channels)
          .maybe_outputs({"S"});
    }
    call.input("X", shape)
        .input("gamma", draws.values(weights, channels))
        .input("beta", draws.values(weights, channels))
        .expect_reference();
  }
}

TEST(AxisNormalization, MatchesTheReferenceOnRandomShapes) {
  Draws draws(9);
  for (int round = 0; round < rounds(3); ++round) {
    Shape shape{often_aligned(draws, 300)};
    std::vector<std::int64_t> axes;
    for (std::int64_t more = draws.between(0, 7); more > 0; --more) {
      shape.insert(shape.begin(),
                   draws.size(std::min<std::int64_t>(200, 60'000 / element_count(shape))));
    }
    const std::int64_t rank = std::ssize(shape);
    for (std::int64_t axis = 0; axis < rank; ++axis) {
      if (draws.between(0, 1) == 0) axes.push_back(round % 2 == 0 ? axis : axis - rank);
    }
    RandomCall(draws, "MeanVarianceNormalization", {{"axes", axes}})
        .input("x", shape)
        .expect_reference();
    RandomCall(draws, "LpNormalization",
               {{"axis", draws.between(-rank, rank - 1)}, {"p", draws.between(1, 2)}})
        .input("input", shape)
        .expect_reference();
  }
}

TEST(LRN, MatchesTheReferenceOnRandomShapes) {
  Draws draws(10);
  for (int round = 0; round < rounds(4); ++round) {
    const Shape shape{draws.size(3), draws.size(50), often_aligned(draws, 200)};
    expect_reference_outputs({"LRN",
                              {{"x", draws.values(draws.one_of(float_types()), shape)}},
                              {{"size", draws.size(24)}, {"alpha", 0.7}, {"bias", 2}}},
                             {}, device().profile());
  }
}

}  // namespace normalization
}  // namespace
}  // namespace wgk::testing

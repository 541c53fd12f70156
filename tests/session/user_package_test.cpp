#include <algorithm>

#include <gmock/gmock.h>

#include "session/graph_maker.h"
#include "support/error_message.h"

namespace wgk::model::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Packages package_from(const std::string& manifest, const std::string& statement) {
  const std::string shader = R"({{ env.wgsl.resourceDeclarations }}
      @compute @workgroup_size(1)
      fn main(@builtin(workgroup_id) id: vec3u) { let i = id.x; )" +
                             statement + " }";
  const package::PackagePtr package = package::open_source(
      package::memory_source("mine", {{"manifest.json", manifest}, {"main.jinja", shader}}));
  return {{package->id(), package}};
}

/// y = x + 2 w[0], by way of a doubled copy of w if that is a constant. A matrix's copy is larger.
Packages prepacking_package() {
  return package_from(R"json({"domain": "my", "name": "Shift",
      "inputs": {"x": {"dtype": "float32"}, "w": {"dtype": "float32"}},
      "outputs": {"y": {"dtype": "float32", "shape": "shapes.x"}},
      "tunables": {"CONSTANT_WEIGHTS": {"default": false}},
      "variants": [
        {"id": "packed", "priority": 1, "when": ["tunables.CONSTANT_WEIGHTS"],
         "intermediates": [{"id": "doubled", "dtype": "float32",
                            "shape": "[numel(shapes.w) * (32 if ranks.w == 2 else 1)]"}],
         "passes": [
           {"shader": "main.jinja", "derive": {"stage": 0}, "bindings": ["w", "doubled"],
            "dispatch": {"x": "numel(shapes.w)"}},
           {"shader": "main.jinja", "derive": {"stage": 1}, "dispatch": {"x": "numel(shapes.x)"},
            "bindings": ["x", {"name": "doubled", "buffer": "read-only-storage"}, "y"]}]},
        {"id": "plain", "passes": [{"shader": "main.jinja", "derive": {"stage": 2},
           "bindings": ["x", "w", "y"], "dispatch": {"x": "numel(shapes.x)"}}]}]})json",
                      R"({{ ["doubled[i] = 2 * w[i];", "y[i] = x[i] + doubled[0];",
                             "y[i] = x[i] + 2 * w[0];"][stage] }})");
}

std::string variant_of(Engine& engine, const Inputs& inputs) {
  std::string variant;
  std::ignore = engine.run(inputs, {.on_call = [&](const Step&, const plan::Plan& plan, double) {
                             variant = plan.variant_id;
                           }});
  return variant;
}

TEST(UserPackage, PacksAConstantWeightOnceForAllPlans) {
  constexpr std::int64_t count = 1 << 14;
  GraphMaker g;
  g.graph.initializers.emplace(g.input("w"), HostTensor({count}, std::vector(count, 5.F)));
  g.output("y", g("my.Shift", {g.input("x"), "w"}));
  const std::uint64_t before = counters().live_bytes;
  const auto engine = load(g, prepacking_package());

  for (const std::int64_t size : {3, 4}) {
    const Inputs inputs{{"x", HostTensor({size}, std::vector(size, 1.F))}};
    EXPECT_THAT(run_for_y(*engine, inputs), Each(11));
    EXPECT_EQ(variant_of(*engine, inputs), "packed");
    EXPECT_THAT(calls_of(*engine, inputs), ElementsAre("Shift"));
    EXPECT_EQ(counters().live_bytes - before, 4 * count) << "only one packed copy stays";
  }
  const Inputs overridden{{"x", scalar(1.F)}, {"w", scalar(7.F)}};
  EXPECT_THAT(run_for_y(*engine, overridden), Each(15));
  EXPECT_EQ(variant_of(*engine, overridden), "plain");
}

TEST(UserPackage, PacksAWeightInEachRunIfThatMakesItMuchLarger) {
  GraphMaker g;
  const std::string weight = g.constant(HostTensor({128, 128}, std::vector(128 * 128, 5.F)));
  g.output("y", g("my.Shift", {g.input("x"), weight}));
  const auto engine = load(g, prepacking_package());
  const Inputs inputs{{"x", scalar(1.F)}};

  EXPECT_THAT(run_for_y(*engine, inputs), ElementsAre(11));
  EXPECT_THAT(calls_of(*engine, inputs), ElementsAre("Shift", "Shift"));
}

TEST(UserPackage, SharesBuffersBetweenThePassesOfACall) {
  const Packages relay = package_from(R"json({"domain": "my", "name": "Relay",
      "inputs": {"x": {"dtype": "float32"}},
      "outputs": {"y": {"dtype": "float32", "shape": "shapes.x"}},
      "variants": [{
        "intermediates": [{"id": "a", "dtype": "float32", "shape": "shapes.x"},
                          {"id": "b", "dtype": "float32", "shape": "shapes.x"}],
        "passes": [{"$for leg, i in [['x', 'a'], ['a', 'b'], ['b', 'y']]": {
          "shader": "main.jinja", "derive": {"stage": "${i}"}, "dispatch": {"x": "numel(shapes.x)"},
          "bindings": ["${leg[0]}", "${leg[1]}"]}}]}]})json",
                                      R"({{ ["a[i] = x[i] + 1;", "b[i] = 2 * a[1023 - i];",
                                             "y[i] = b[i] + 3;"][stage] }})");
  GraphMaker g;
  g.output("y", g("my.Relay", {g("Neg", {g.input("x")})}));
  const HostTensor x = random_floats({1024}, 0);
  std::vector<float> expected = floats_in(x);
  std::ranges::reverse(expected);
  for (float& value : expected) value = 5 - 2 * value;
  const std::uint64_t before = counters().live_bytes;
  const auto engine = load(g, relay);

  EXPECT_EQ(run_for_y(*engine, {{"x", x}}), expected);
  EXPECT_EQ(counters().live_bytes - before, 2 * x.bytes().size())
      << "for the Neg's output, a and b";
}

TEST(UserPackage, ReplacesABuiltInThatWouldBeFusedOrFolded) {
  const Packages not_relu = package_from(R"json({"name": "Relu",
      "inputs": {"x": {"dtype": "float32"}},
      "outputs": {"y": {"dtype": "float32", "shape": "shapes.x"}},
      "variants": [{"passes": [{"shader": "main.jinja", "bindings": ["x", "y"],
                                "dispatch": {"x": "numel(shapes.x)"}}]}]})json",
                                         "y[i] = x[i] + 100;");
  GraphMaker g;
  const std::string weight = g.constant(HostTensor({1, 1}, std::vector{2.F}));
  const std::string product = g("MatMul", {g.input("x", DType::float32, 2), weight});
  g.output("y", g("Add", {g("Relu", {product}), g("Relu", {weight})}));

  const auto engine = load(g, not_relu, Optimisation::full);

  EXPECT_THAT(run_for_y(*engine, {{"x", HostTensor({1, 1}, std::vector{3.F})}}), ElementsAre(208));
}

TEST(UserPackage, ChangesOnlyItsOwnCopyOfAnInputInPlace) {
  const Packages increment = package_from(R"json({"domain": "my", "name": "Increment",
      "inputs": {"x": {"dtype": "float32"}}, "outputs": {"x": {"dtype": "float32"}},
      "variants": [{"passes": [{"shader": "main.jinja", "dispatch": {"x": "numel(shapes.x)"},
                                "bindings": [{"name": "x", "buffer": "storage"}]}]}]})json",
                                          "x[i] += 1;");
  GraphMaker g;
  const std::string weight = g.constant(scalar(10.F));
  g.output("y", g("Sum", {g("my.Increment", {g.input("x")}), "x", g("my.Increment", {weight})}));
  const auto engine = load(g, increment);
  const Inputs inputs{{"x", shared_session()->upload(scalar(100.F))}};

  EXPECT_THAT(run_for_y(*engine, inputs), ElementsAre(212));
  EXPECT_THAT(run_for_y(*engine, inputs), ElementsAre(212));
}

TEST(UserPackage, IsBlamedWithItsNodeForAShaderThatDoesNotCompile) {
  const Packages broken = package_from(R"json({"domain": "my", "name": "Broken",
      "inputs": {"x": {"dtype": "float32"}},
      "outputs": {"y": {"dtype": "float32", "shape": "shapes.x"}},
      "variants": [{"passes": [{"shader": "main.jinja", "bindings": ["x", "y"],
                                "dispatch": {"x": 1}}]}]})json",
                                       "y[i] = nothing;");
  GraphMaker g;
  g.output("y", g("my.Broken", {g("Neg", {g.input("x")})}));
  const auto engine = load(g, broken);
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT(wgk::testing::error_message([&] { return engine->run({{"x", scalar(1.F)}}); }),
                HasSubstr("model: node 1: mine/main.jinja:3"));
  }
}

}  // namespace
}  // namespace wgk::model::testing

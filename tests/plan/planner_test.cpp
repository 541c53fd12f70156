#include "plan/planner.h"

#include <cstring>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "package/manifest.h"
#include "plan/enable_lines.h"
#include "support/error_message.h"
#include "support/test_package.h"

namespace wgk::plan {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using testing::error_message;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::test_package;
using Standing = Verdict::Standing;

DeviceProfile full() {
  return simulated_device("full");
}

Request on_x(Shape shape = {8}, CallOptions options = {}, DType dtype = DType::float32) {
  return {.inputs = {{"x", {.dtype = dtype, .shape = std::move(shape)}}},
          .options = std::move(options)};
}

/// A variant with the JSON members `keys`, if any, and one pass that has `pass_keys`.
std::string variant(const std::string& keys,
                    const std::string& pass_keys = R"("dispatch": {"x": 1})") {
  return "{" + keys + (keys.empty() ? "" : ",") + R"("passes": [{"shader": "a.jinja", )" +
         pass_keys + "}]}";
}

std::string with_pass(const std::string& pass_keys) {
  return R"({"variants": [)" + variant("", pass_keys) + "]}";
}

std::string failure(const package::PackagePtr& package, const Request& request = on_x(),
                    const DeviceProfile& device = full()) {
  return error_message([&] { return make_plan(*package, request, device); });
}

std::vector<std::string> shaders(const Plan& plan) {
  std::vector<std::string> texts;
  texts.reserve(plan.passes.size());
  for (const Pass& pass : plan.passes) texts.push_back(pass.shader->wgsl);
  return texts;
}

std::vector<std::uint32_t> words(const Binding& binding) {
  std::vector<std::uint32_t> result(binding.uniform_bytes.size() / 4);
  std::memcpy(result.data(), binding.uniform_bytes.data(), binding.uniform_bytes.size());
  return result;
}

TEST(Contract, EachBreachHasOneClearMessage) {
  const auto package = test_package(R"({
    "inputs": {"x": {"dtype": "T", "rank": 1}, "bias": {"dtype": "T", "optional": true}},
    "attributes": {"axis": {"default": 0}, "mode": {"default": "a"}, "gain": {}},
    "attributeConstraints": {"mode": {"values": ["a", "b"]}, "gain": {"values": [0.1]}},
    "args": {"n": {"kind": "u32", "required": false}},
    "tunables": {"SIZE": {"default": 1}},
    "when": ["ranks.x == 1", "attrs.axis < 1"]})");
  const std::vector<std::pair<Request, std::string>> table{
      {{}, "input x is missing"},
      {{.inputs = {{"data", {}}}}, "unknown input \"data\"\n  the inputs are x, bias"},
      {{.inputs = {{"x", {.dtype = DType::int32, .origin = "in.npy"}}}},
       "x (in.npy) is int32, expected float32 or float16"},
      {{.inputs = {{"x", {}}, {"bias", {.dtype = DType::float16}}}},
       "bias is float16, but x is float32\n  they must have the same dtype"},
      {on_x({2, 3}), "x has shape [2, 3], expected rank 1"},
      {on_x({-1}), "x: shape [-1] has a negative size"},
      {on_x({8}, {.attrs = {{"axes", 1}}}), "unknown attribute \"axes\"\n  did you mean \"axis\"?"},
      {on_x({8}, {.attrs = {{"axis", "last"}}}), "attribute axis is \"last\", expected a number"},
      {on_x({8}, {.attrs = {{"mode", "c"}}}),
       "attribute mode is \"c\", expected one of \"a\", \"b\""},
      {on_x({8}, {.args = {{"n", -1}}}), "argument n is -1, expected a value of type u32"},
      {on_x({8}, {.tunables = {{"size", 2}}}),
       "unknown tunable \"size\"\n  did you mean \"SIZE\"?"},
      {on_x({8}, {.variant = "fastest"}), "unknown variant \"fastest\"\n  the variants are only"},
      {on_x({8}, {.outputs = {{"y", {.shape = Shape{4}}}}}),
       "output y is given the shape [4], but this request makes it [8]"},
  };
  for (const auto& [request, expected] : table) {
    EXPECT_EQ(failure(package, request), "my.Op: " + expected);
  }
  EXPECT_NO_THROW(
      static_cast<void>(make_plan(*package, on_x({8}, {.attrs = {{"gain", 0.1F}}}), full())));
}

TEST(Contract, Float16NeedsTheFeatureWhetherOrNotTheManifestAsks) {
  for (const char* changes : {"{}", R"j({"when": ["f16Ok(dtypes.T)"]})j"}) {
    EXPECT_THAT(
        failure(test_package(changes), on_x({8}, {}, DType::float16), simulated_device("no-f16")),
        HasSubstr("x is float16, but the device \"no-f16\" lacks the feature shader-f16"));
  }
}

TEST(Slots, FollowNarrowedPackedInPlaceAndOptionalPorts) {
  const auto package =
      test_package(R"({
    "inputs": {"x": {"dtype": "T"}, "w": {"dtype": "uint8", "layout": "packed"},
               "i": {"dtype": "I", "storage": "int32", "narrowing": "saturating"},
               "cache": {"dtype": "int64"}, "absent": {"dtype": "T", "optional": true}},
    "outputs": {"y": {"dtype": "T", "shape": [0, "ranks.x"]}, "cache": {"dtype": "int64"},
                "mask": {"dtype": "M", "optional": true, "shape": "shapes.x"},
                "unasked": {"dtype": "T", "optional": true}},
    "typeConstraints": {"T": ["float16"], "I": ["int64"], "M": ["bool"]}})",
                   {{"a.jinja",
                     "{{ dtypes.I }} {{ logicalDtypes.I }} {{ tensorDtypes.i }} {{ dtypes.int64 }} "
                     "{{ M }} {{ present.absent }}"}});

  for (const DType index_dtype : {DType::int64, DType::int32}) {
    const Plan plan = make_plan(*package,
                                {.inputs = {{"x", {DType::float16, {3}}},
                                            {"w", {DType::uint8, {9}}},
                                            {"i", {index_dtype, {2}}},
                                            {"cache", {DType::int64, {2}}}},
                                 .options = {.outputs = {{"mask", {}}}}},
                                full());
    std::vector<std::uint64_t> sizes;
    sizes.reserve(plan.slots.size());
    for (const Slot& slot : plan.slots) sizes.push_back(slot.size_bytes);
    EXPECT_THAT(package::names_of(plan.slots), ElementsAre("x", "w", "i", "cache", "y", "mask"));
    EXPECT_THAT(sizes, ElementsAre(8, 12, 8, 16, 4, 12));
    EXPECT_EQ(plan.slots[2].dtype, DType::int64);
    EXPECT_EQ(plan.slots[2].storage, (Storage{.dtype = DType::int32, .saturating = true}));
    EXPECT_EQ(plan.slots[3].role, Slot::Role::in_place);
    EXPECT_FALSE(plan.slots[3].zero_init);
    EXPECT_TRUE(plan.slots[5].zero_init);
    EXPECT_THAT(shaders(plan), ElementsAre("i32 int64 int32 vec2<u32> u32 false"));
  }
}

TEST(Outputs, DtypeComesFromTheCallerThenToThenAnInput) {
  const std::string ports = R"("outputs": {"y": {"dtype": "U", "shape": "shapes.x"}},
    "typeConstraints": {"T": ["float32"], "U": ["int32", "float32", "bool"]})";
  const auto dtype = [](const std::string& changes, const CallOptions& options) {
    return make_plan(*test_package("{" + changes + "}"), on_x({8}, options), full()).slots[1].dtype;
  };
  EXPECT_EQ(dtype(ports, {}), DType::float32);
  EXPECT_EQ(dtype(ports, {.outputs = {{"y", {.dtype = DType::int32}}}}), DType::int32);
  EXPECT_EQ(dtype(ports + R"(, "domain": "ai.onnx", "attributes": {"to": {}},
                              "attributeConstraints": {"to": {"required": true}})",
                  {.attrs = {{"to", 9}}}),
            DType::boolean);
  EXPECT_EQ(
      dtype(ports + R"(, "domain": "ai.onnx", "attributes": {"output_dtype": {"default": 6}})", {}),
      DType::int32);
}

TEST(Outputs, ShapesReachDerivesAndIgnoreThoseThatNeedOutputs) {
  const auto package = test_package(R"j({
    "outputs": {"y": {"dtype": "T", "shape": ["twice", "1 if true else late"]}},
    "derive": {"n": "numel(shapes.x)", "late": "numel(shapes.y)", "twice": "2 * derive.n"}})j");
  EXPECT_THAT(make_plan(*package, on_x({3}), full()).slots[1].shape, ElementsAre(6, 1));
}

TEST(Outputs, RulesCheckTheRequestAndReadSmallInputs) {
  const char* shapeless = R"({"outputs": {"y": {"dtype": "T", "rank": 2}}})";
  const auto package = test_package(shapeless, {{"wgk.json", R"({"version": 1,
    "readInputs": ["x"], "skipBoundsChecks": true,
    "checks": [{"require": "values.x[0] > 0", "message": "{{ origins.x }} holds {{ values.x }}"}],
    "shapes": {"y": {"rank": "values.x | length", "size": "values.x[axis] + axis"}}})"}});
  Request request = on_x({2});
  EXPECT_THAT(inputs_read_by_planner(*package), ElementsAre("x"));
  EXPECT_THAT(failure(package, request), HasSubstr("follows from the elements of x"));

  request.inputs["x"] = {.shape = {2}, .values = {{0, 5}}, .origin = "in.npy"};
  EXPECT_EQ(failure(package, request), "my.Op: x (in.npy) holds [0, 5]");

  request.inputs["x"].values = {4, 5};
  const Plan plan = make_plan(*package, request, full());
  EXPECT_THAT(plan.slots[1].shape, ElementsAre(4, 6));
  EXPECT_FALSE(plan.skip_bounds_checks) << "the package is not built in";

  EXPECT_THAT(failure(test_package(shapeless)), HasSubstr("give the shape of y"));
  const Request described = on_x({8}, {.outputs = {{"y", {.shape = Shape{2, 2}}}}});
  EXPECT_THAT(make_plan(*test_package(shapeless), described, full()).slots[1].shape,
              ElementsAre(2, 2));
}

TEST(Outputs, ARuleMayLeaveTheShapeToTheCaller) {
  const auto package =
      test_package(R"({"outputs": {"y": {"dtype": "T"}}})", {{"wgk.json", R"({"version": 1,
    "shapes": {"y": {"when": "ranks.x == 1", "rank": 1, "size": 7}}})"}});
  EXPECT_THAT(make_plan(*package, on_x({3}), full()).slots[1].shape, ElementsAre(7));

  const Request described = on_x({3, 3}, {.outputs = {{"y", {.shape = Shape{2}}}}});
  EXPECT_THAT(make_plan(*package, described, full()).slots[1].shape, ElementsAre(2));
}

TEST(Outputs, AForeignPackageBorrowsTheShapeRuleOfTheBuiltinWithItsId) {
  const auto package = test_package(
      R"({"domain": "ai.onnx", "name": "GlobalMaxPool", "outputs": {"y": {"dtype": "T"}}})");
  EXPECT_THAT(make_plan(*package, on_x({2, 3, 4, 5}), full()).slots[1].shape,
              ElementsAre(2, 3, 1, 1));
}

TEST(Variants, AreJudgedInOrder) {
  const auto package = test_package(
      R"({"variants": [)" +
      variant(R"("id": "feature", "requires": {"features": ["unheard-of"]})") + "," +
      variant(R"("id": "limit", "requires": {"limits": {"maxComputeWorkgroupSizeZ": 65}})") + "," +
      variant(R"("id": "wide", "requires": {"subgroupMinSize": 64})") + "," +
      variant(R"("id": "truthy", "when": [true, "1"])") + "," +
      variant(R"j("id": "broken", "when": ["numel(shapes.z) > 0"])j") + "," +
      variant(R"("id": "slow", "demoteWhen": ["false", "ranks.x == 1"])") + "," +
      variant(R"("id": "best", "supersededBy": ["slow"])") + "," +
      variant(R"("id": "beaten", "supersededBy": ["best"])") + "," + variant(R"("id": "spare")") +
      "]}");
  const auto is = [](Standing standing, const std::string& reason) {
    return AllOf(::testing::Field(&Verdict::standing, standing),
                 ::testing::Field(&Verdict::reason, HasSubstr(reason)));
  };
  EXPECT_THAT(
      judge_variants(*package, on_x(), full()),
      ElementsAre(is(Standing::rejected, "unheard-of"), is(Standing::rejected, "is 64"),
                  is(Standing::rejected, "subgroupMinSize"), is(Standing::rejected, "1"),
                  is(Standing::rejected, "variants[4].when[0]"),
                  is(Standing::demoted, "ranks.x == 1"), is(Standing::chosen, ""),
                  is(Standing::rejected, "superseded by best"), is(Standing::eligible, "")));
  EXPECT_EQ(make_plan(*package, on_x(), full()).variant_id, "best");
  EXPECT_EQ(make_plan(*package, on_x({8}, {.variant = "slow"}), full()).variant_id, "slow");
  EXPECT_THAT(failure(package, on_x({8}, {.variant = "beaten"})), HasSubstr("superseded by best"));
}

TEST(Variants, MayNeedASubgroupMatrixThatTheAdapterLists) {
  const auto is_met = [](const std::string& condition, const std::string& device) {
    const auto package = test_package(R"({"variants": [)" + variant(condition) + "]}");
    return judge_variants(*package, on_x(), simulated_device(device))[0].standing ==
           Standing::chosen;
  };
  const auto requiring = [](const std::string& patterns) {
    return R"("requires": {"subgroupMatrixConfigs": [)" + patterns + "]}";
  };
  const std::string listing = "subgroup-matrix";
  EXPECT_TRUE(is_met(requiring(R"({"M": 8}, {"resultComponentType": "f32", "K": 16})"), listing));
  for (const char* lacking : {R"({"componentType": "f32"})", R"({"resultComponentType": "i32"})",
                              R"({"M": 8})", R"({"N": 8})", R"({"M": 16, "K": 8})"}) {
    EXPECT_FALSE(is_met(requiring(lacking), listing)) << lacking;
    EXPECT_TRUE(is_met(requiring(lacking), "full")) << lacking;
  }

  const auto when = [](const std::string& clause) { return R"("when": [")" + clause + "\"]"; };
  EXPECT_TRUE(is_met(when("subgroupMatrixConfigAvailable('f16', none, 16, 16, 16)"), listing));
  EXPECT_FALSE(is_met(when("subgroupMatrixConfigAvailable('f16', 'f32', 8, 8, 8)"), listing));
  EXPECT_TRUE(is_met(when("device.adapterInfo.subgroupMatrixConfigs[1].K == 16"), listing));
  EXPECT_TRUE(is_met(when("device.adapterInfo.subgroupMatrixConfigs is undefined"), "full"));
}

TEST(Variants, ADemotedOneIsTheLastResortAndFailureListsEveryClause) {
  const auto package = test_package(
      R"({"derive": {"flat": "ranks.x == 1"}, "variants": [)" +
      variant(R"("id": "a", "when": ["flat"], "demoteWhen": [true])") + "," +
      variant(R"("id": "b", "when": ["flat"], "demoteWhen": [true])") + "," +
      variant(R"("id": "c")", R"("bindings": ["x", "y"], "dispatch": {"x": 1})") + "]}");
  DeviceProfile device = full();
  device.limits.max_storage_buffers_per_shader_stage = 1;
  EXPECT_EQ(make_plan(*package, on_x(), device).variant_id, "a");
  EXPECT_EQ(failure(package, on_x({2, 2}), device),
            "my.Op: no variant takes x float32 [2, 2], y float32 [2, 2]\n"
            "  a, b: flat, which is ranks.x == 1\n"
            "  c: pass pass_0 binds 2 storage buffers; the device allows 1");
}

TEST(Variants, TunablesAreLayeredAndManifestDerivesStay) {
  const auto package = test_package(
      R"({"tunables": {"A": {"default": 1}, "B": {"default": 1}},
          "derive": {"early": "tunables.A", "n": "8 / 2"}, "variants": [)" +
          variant(R"("when": ["tunables.A == 1"], "derive": {"n": "n + 1"},
                     "tunables": {"A": {"default": 2}, "B": {"default": 2}})") +
          "]}",
      {{"a.jinja", "{{ early }} {{ tunables.A }} {{ tunables.B }} {{ n }} {{ derive.n }}"}});
  EXPECT_THAT(shaders(make_plan(*package, on_x({8}, {.tunables = {{"B", 3}}}), full())),
              ElementsAre("1 2 3 5 5"));
}

TEST(Bindings, EveryFormIsDeclaredAndPacked) {
  const auto package = test_package(
      R"({"args": {"seed": {"kind": "i32"}},
          "bindings": {"src": {"arg": "x", "elementType": "$vector", "length": "$n"},
                       "params": {"struct": [
                         {"name": "n", "type": "u32", "value": "n"}, {"name": "seed", "type": "i32"},
                         {"name": "gain", "type": "f32", "default": 0.5},
                         {"name": "top", "type": "f32", "value": "1 / 0"},
                         {"name": "spare", "type": "u32", "internal": true}]}},
          "variants": [)" +
      variant(R"("derive": {"n": 2, "vector": "'vec4<' ~ dtypes.T ~ '>'"},
                 "intermediates": [{"id": "sums", "dtype": "T", "shape": "n", "zeroInit": true},
                                   {"id": "flags", "dtype": "uint32", "shape": [2, 3]}])",
              R"("dispatch": {"x": 1}, "bindings": [
                   "src", "x", {"arg": "y", "elementType": "$T"},
                   {"scratch": "sums", "name": "in", "buffer": "read-only-storage"},
                   {"name": "flags", "elementType": "atomic<u32>"}, "params"])") +
      "]}");
  const Plan plan = make_plan(*package, on_x({8}, {.args = {{"seed", -1}}}), full());

  EXPECT_THAT(
      shaders(plan),
      ElementsAre("struct Params { n: u32, seed: i32, gain: f32, top: f32, spare: u32, _pad0: u32, "
                  "_pad1: u32, "
                  "_pad2: u32 };\n"
                  "@group(0) @binding(0) var<storage, read> src: array<vec4<f32>, 2u>;\n"
                  "@group(0) @binding(1) var<storage, read> x: array<f32>;\n"
                  "@group(0) @binding(2) var<storage, read_write> y: array<f32>;\n"
                  "@group(0) @binding(3) var<storage, read> in: array<f32>;\n"
                  "@group(0) @binding(4) var<storage, read_write> flags: array<atomic<u32>>;\n"
                  "@group(0) @binding(5) var<uniform> params: Params;"));
  const auto& bindings = plan.passes.at(0).bindings;
  EXPECT_THAT(words(bindings[5]), ElementsAre(2, 0xffffffff, 0x3f000000, 0x7f800000, 0, 0, 0, 0));
  EXPECT_EQ(bindings[4].slot, 3);
  EXPECT_EQ(bindings[4].size_bytes, 24);
  EXPECT_TRUE(plan.slots[2].zero_init);
  EXPECT_FALSE(plan.slots[3].zero_init);
}

TEST(Bindings, PaddingNeverRepeatsTheNameOfAField) {
  const auto package = test_package(with_pass(R"("dispatch": {"x": 1}, "bindings": [{"name": "p",
    "struct": [{"name": "n", "type": "u32", "value": 1},
               {"name": "_pad0", "type": "u32", "internal": true}]}])"));
  EXPECT_THAT(shaders(make_plan(*package, on_x(), full())),
              ElementsAre(HasSubstr("{ n: u32, _pad0: u32, _pad1: u32, _pad2: u32 };")));
}

TEST(Derives, TakeWhatPublishedManifestsWrite) {
  const Attribute table = Attribute::object({{"shape", {2, 1}}, {"values", {5, 6}}});
  const std::vector<std::pair<std::string, std::string>> rows{
      {"attrs.table.values | length", "2"},
      {"sameShape(attrs.table.shape, [2, 1])", "true"},
      {"unset is defined", "false"},
      {"unset if unset else [7]", "[7]"},
      {"pick([[has(attrs, 'order'), attrs.order]], reversedAxes(3) | reverse)", "[0, 1, 2]"},
      {"tunables.EXTRA if tunables.EXTRA is defined else 3", "3"},
      {"max(1, device.adapterInfo.missing) > 0", "false"},
      {"tensorDtypes.bias == 'bool'", "false"},
      {"-340282346638528859811704183484516925440", "-3.4028234663852886e+38"},
      {"shapes.x[:-1] + [ranks.x]", "[1]"},
      {"device.wgslLanguageFeatures.has('subgroup_id')", "true"},
  };
  for (const auto& [expression, expected] : rows) {
    const auto package = test_package(
        R"({"inputs": {"x": {"dtype": "T"}, "bias": {"dtype": "T", "optional": true, "shape": []}},
            "attributes": {"table": {}, "order": {}},
            "derive": {"unset": "attrs.order", "result": ")" +
            expression + "\"}}",
        {{"a.jinja", "{{ result }}"}});
    EXPECT_THAT(shaders(make_plan(*package, on_x({8}, {.attrs = {{"table", table}}}), full())),
                ElementsAre(expected))
        << expression;
  }
}

TEST(Bindings, WhatWebGpuWouldRefuseIsRefusedFirst) {
  const auto field = [](const std::string& keys) {
    return R"([{"name": "p", "struct": [{"name": "n", )" + keys + "}]}]";
  };
  const std::vector<std::pair<std::string, std::string>> table{
      {R"(["y", {"arg": "y", "name": "z", "buffer": "read-only-storage"}])", "y and z both bind y"},
      {R"(["y", {"arg": "y", "name": "z"}])", "y and z both bind y"},
      {R"([{"arg": "x", "length": 9}])", "array<f32, 9> takes 36 bytes, but x has only 32"},
      {R"([{"arg": "x", "elementType": "$none"}])", "gives $none a value"},
      {field(R"("type": "u32", "value": -1)"), "struct[0]: n is -1, which does not fit"},
      {field(R"("type": "u32", "value": 4294967296)"), "does not fit the type u32"},
      {field(R"("type": "i32", "value": 0.5)"), "does not fit the type i32"},
      {field(R"("type": "u32", "value": true)"), "does not fit the type u32"},
      {field(R"("type": "f32", "value": "0 / 0")"), "does not fit the type f32"},
      {field(R"("type": "f32")"), "n is undefined"},
  };
  for (const auto& [bindings, expected] : table) {
    EXPECT_THAT(
        failure(test_package(with_pass(R"("dispatch": {"x": 1}, "bindings": )" + bindings))),
        HasSubstr(expected));
  }
}

TEST(Dispatch, HasThreeForms) {
  const auto with = [](const std::string& dispatch) {
    return test_package(with_pass(R"("dispatch": )" + dispatch));
  };
  const auto grid = [&](const std::string& dispatch) {
    return make_plan(*with(dispatch), on_x(), full()).passes.at(0).workgroups;
  };
  EXPECT_THAT(grid(R"({"x": "6 / 2", "z": 5})"), ElementsAre(3, 1, 5));
  EXPECT_THAT(grid(R"({"workgroups": 65535})"), ElementsAre(65535, 1, 1));
  EXPECT_THAT(grid(R"({"workgroups": 65536})"), ElementsAre(65535, 2, 1));
  EXPECT_THAT(grid(R"({"threads": 65, "workgroupSize": 64})"), ElementsAre(2, 1, 1));
  EXPECT_THAT(failure(with(R"({"x": 65536})")), HasSubstr("x: found 65536, expected 0 to 65535"));
  EXPECT_THAT(failure(with(R"({"threads": 1, "workgroupSize": 0})")), HasSubstr("found 0"));
}

TEST(Passes, AreLeftOutWhenTheyHaveNothingToDo) {
  const auto passes = [](const std::string& pass_keys, const Shape& shape) {
    return make_plan(*test_package(with_pass(pass_keys)), on_x(shape), full()).passes;
  };
  const std::string aliased = R"("dispatch": {"x": 1}, "viewAlias": [{"input": "a", "output": "y"}],
    "bindings": ["y", {"name": "a", "buffer": "read-only-storage", "arg": )";
  EXPECT_THAT(passes(R"("dispatch": {"x": 1, "y": 0})", {8}), IsEmpty());
  EXPECT_THAT(passes(R"("dispatch": {"x": "1 / 0"})", {0, 8}), IsEmpty());
  EXPECT_THAT(passes(aliased + R"("y"}])", {8}), IsEmpty());
  EXPECT_EQ(passes(aliased + R"("x"}])", {8}).size(), 1);
}

std::string nested_repeats(int outer, int inner) {
  return R"({"variants": [{"passes": [{"repeat": {"count": )" + std::to_string(outer) +
         R"(, "index": "row"}, "passes": [{"repeat": {"count": )" + std::to_string(inner) +
         R"(}, "passes": [{"shader": "a.jinja", "dispatch": {"x": "repeat.index + 1"}}]}]}]}]})";
}

TEST(Passes, RepeatGroupsNestAndShareEqualShaders) {
  const auto package =
      test_package(nested_repeats(2, 3),
                   {{"a.jinja", "{{ repeat.row }}/{{ repeat.row_count }} of {{ repeat.count }}"}});
  const Plan plan = make_plan(*package, on_x(), full());
  ASSERT_EQ(plan.passes.size(), 6);
  EXPECT_EQ(plan.passes[5].shader->wgsl, "1/2 of 3");
  EXPECT_EQ(plan.passes[5].workgroups[0], 3);
  EXPECT_EQ(plan.passes[0].shader, plan.passes[2].shader);
}

TEST(Passes, AllTheWorkOfAPlanHasOneLimit) {
  const auto looping = [](const std::string& body) {
    return test_package(nested_repeats(1, 4096),
                        {{"a.jinja", "{% for i in range(10000) %}" + body + "{% endfor %}"}});
  };
  EXPECT_THAT(failure(test_package(nested_repeats(65535, 65535))), HasSubstr("limit"));
  EXPECT_THAT(failure(looping("{{ repeat.index }}")), HasSubstr("limit"));
  EXPECT_EQ(make_plan(*looping("same"), on_x(), full()).passes.size(), 4096);
}

TEST(EnableLines, AreAddedWhenNeededAndMissing) {
  const std::vector<std::pair<std::string, std::string>> table{
      {"var a: f16;", "enable f16;\n"},
      {"let a = 1.0h;", "enable f16;\n"},
      {"let a = 1.h;", "enable f16;\n"},
      {"var a: vec4h;", "enable f16;\n"},
      {"// f16\n/* /* */ subgroupAdd(1) */ let buf16 = size.h + width;", ""},
      {"enable subgroups, f16; var a: f16 = subgroupAdd(b);", ""},
      {"let a = quadSwapX (2h);", "enable f16;\nenable subgroups;\n"},
      {"fn main(@builtin( subgroup_size ) n: u32)", "enable subgroups;\n"},
      {"let subgroup_size = subgroupCount(1);", ""},
      {"@subgroup_size(32)", "enable subgroup_size_control;\n"},
  };
  for (const auto& [text, added] : table) {
    Shader shader{.wgsl = text};
    add_enable_lines(shader);
    EXPECT_EQ(shader.wgsl, added + text);
    EXPECT_EQ(shader.origins.size(), std::ranges::count(added, '\n'));
  }
  EXPECT_THAT(failure(test_package("{}", {{"a.jinja", "subgroupAdd(1)"}}), on_x(),
                      simulated_device("no-subgroups")),
              HasSubstr("my.Op/a.jinja needs the feature subgroups"));
}

package::PackagePtr splittable(const std::string& independent, const std::string& changes = "{}") {
  return test_package(changes, {{"wgk.json", R"({"version": 1, "split": {"ports": ["x", "y"],
                                                  "independent": ")" +
                                                 independent + "\"}}"}});
}

DeviceProfile binding_at_most(std::uint64_t bytes) {
  DeviceProfile device = full();
  device.limits.max_storage_buffer_binding_size = bytes;
  return device;
}

TEST(Split, PrefersEqualPiecesThatAreBoundWhereTheyLie) {
  // Rows are 96 bytes, so every eighth one starts at a multiple of 256.
  const Plan plan = make_plan(*splittable("true"), on_x({50, 24}), binding_at_most(4096));
  ASSERT_EQ(plan.passes.size(), 2);
  EXPECT_EQ(plan.piece_count, 2);
  EXPECT_EQ(plan.slots.size(), 2);
  EXPECT_EQ(plan.passes[1].bindings[1].offset_bytes, 32 * 96);
  EXPECT_EQ(plan.passes[1].bindings[1].size_bytes, 18 * 96);
}

TEST(Split, AlsoServesScratchThatIsTooLarge) {
  const auto package = splittable(
      "true",
      R"({"variants": [)" +
          variant(
              R"j("intermediates": [{"id": "s", "dtype": "T", "shape": "4 * numel(shapes.x)"}])j",
              R"("bindings": ["x", "y", "s"], "dispatch": {"x": 1})") +
          "]}");
  const Plan plan = make_plan(*package, on_x({1024}), binding_at_most(4096));
  EXPECT_EQ(plan.piece_count, 4);
  ASSERT_EQ(plan.slots.size(), 3);
  EXPECT_EQ(plan.slots[2].size_bytes, 4096);
}

TEST(Split, AForcedVariantMustTakeEveryPiece) {
  const auto package = splittable(
      "true", R"({"variants": [)" + variant(R"("id": "even", "when": ["shapes.x[0] % 2 == 0"])") +
                  "," + variant(R"("id": "any")") + "]}");
  const DeviceProfile device = binding_at_most(4096);
  const auto verdicts = judge_variants(*package, on_x({1025}), device);
  EXPECT_EQ(verdicts[0].standing, Standing::rejected);
  EXPECT_THAT(verdicts[0].reason, HasSubstr("shapes.x[0] % 2 == 0"));
  EXPECT_NE(verdicts[1].standing, Standing::rejected);
  EXPECT_THAT(failure(package, on_x({1025}, {.variant = "even"}), device), HasSubstr("% 2 == 0"));
  EXPECT_EQ(make_plan(*package, on_x({1025}), device).variant_id, "even");
}

TEST(Split, RefusalsNameBothSizes) {
  const DeviceProfile device = simulated_device("webgpu-default");
  const auto too_large_to_bind = AllOf(HasSubstr("x takes 160 MiB"), HasSubstr("at most 128 MiB"));
  EXPECT_THAT(failure(test_package(), on_x({2, 20 << 20}), device), too_large_to_bind);
  EXPECT_THAT(failure(splittable("axis == 0"), on_x({1, 40 << 20}), device), too_large_to_bind);
  EXPECT_THAT(failure(splittable("true"), on_x({80 << 20}), device),
              AllOf(HasSubstr("x takes 320 MiB"), HasSubstr("largest buffer is 256 MiB")));
  EXPECT_THAT(failure(test_package(), on_x({1 << 30}), binding_at_most(1ULL << 40)),
              HasSubstr("at most 2 GiB"));
}

}  // namespace
}  // namespace wgk::plan

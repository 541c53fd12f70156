#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "cases/case_file.h"
#include "core/elements.h"
#include "lang/attributes.h"
#include "lang/json.h"
#include "support/error_message.h"
#include "support/shared_data.h"

namespace wgk::cases {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;
using wgk::testing::error_message;

constexpr float inf = std::numeric_limits<float>::infinity();
constexpr float nan = std::numeric_limits<float>::quiet_NaN();

/// The only case of a file, given the members that follow its name.
Case parse_case(const std::string& members, FileKind kind = FileKind::test) {
  const std::string text =
      R"({"fixtureArrays": {"ramp": [1, 2, 3]}, "cases": [{"name": "c", )" + members + "}]}";
  return parse_case_file(lang::parse_json(text), "test.json", kind).cases.at(0);
}

Case case_with_input(const std::string& dtype, int length, const std::string& members) {
  return parse_case(fmt::format(R"("inputs": {{"x": {{"dtype": "{}", "shape": [{}]{}{}}}}})", dtype,
                                length, members.empty() ? "" : ", ", members));
}

std::vector<double> values_of(const HostTensor& tensor) {
  std::vector<double> values(tensor.element_count());
  read_elements(tensor, 0, values);
  return values;
}

std::vector<double> generated(const std::string& dtype, int length, const std::string& members) {
  return values_of(generate_inputs(case_with_input(dtype, length, members)).at("x"));
}

TEST(CaseData, FollowsEachFormula) {
  const struct {
    const char* dtype;
    const char* members;
    std::vector<double> expected;
  } rows[] = {
      {"float32", R"("data": {"kind": "values", "values": [1.5, "-Infinity"]})", {1.5, -HUGE_VAL}},
      {"int8",
       R"("data": {"kind": "values", "values": {"$ref": "#/fixtureArrays/ramp"}})",
       {1, 2, 3}},
      {"bool", R"("data": {"kind": "cycle", "values": [1, 0]})", {1, 0, 1, 0, 1}},
      {"int32", R"("data": {"kind": "cycle", "values": [7, 8, 9]})", {7, 8}},
      {"float16", R"("data": {"kind": "constant", "value": 2049})", {2048, 2048}},
      {"float32", R"("data": {"kind": "linspace", "start": -1, "end": 1})", {-1, 0, 1}},
      {"float32", R"("data": {"kind": "linspace", "start": 4, "end": 9})", {4}},
      {"uint32", R"("data": {"kind": "linspace", "start": 0, "end": 5})", {0, 1, 3, 5}},
      {"float32",
       R"("data": {"kind": "fillFloat32", "sinStep": 0, "cosStep": 0, "scale": 4, "offset": 1})",
       {3, 3}},
      {"int32", R"("dist": "linearMod", "mod": 5, "step": 3)", {0, 3, 1, 4}},
      {"float32", R"("min": 7, "max": 8)", {7, 7}},
      {"int32", R"("dist": "constant", "value": -5)", {-5, -5}},
      {"float16", R"("value": "Infinity")", {HUGE_VAL}},
      {"int32", "", {0, 0}},
      {"float32", R"("data": {"kind": "values", "values": []})", {}},
  };
  for (const auto& [dtype, members, expected] : rows) {
    EXPECT_EQ(generated(dtype, static_cast<int>(expected.size()), members), expected) << members;
  }
}

TEST(CaseData, KeepsEveryBitOfAnInt64) {
  const Case item =
      case_with_input("int64", 1, R"("data": {"kind": "values", "values": ["9007199254740993"]})");
  EXPECT_THAT(to_integers(generate_inputs(item).at("x")), ElementsAre(9007199254740993));
}

TEST(CaseData, RandomValuesFillTheirRange) {
  const struct {
    const char* dtype;
    const char* members;
    double low;
    double high;
    double slack;
  } rows[] = {
      {"float32", R"("dist": "uniform", "scale": 2, "offset": 10)", 8, 12, 0.01},
      {"float32", R"("dist": "uniform", "signed": false)", 0, 1, 0.01},
      {"int32", R"("dist": "randint", "min": -3, "max": 4)", -3, 3, 0},
      {"int8", R"("dist": "uniform", "min": 2, "max": 6)", 2, 5, 0},
      {"float32", R"("dist": "uniform", "min": 0.5, "max": 3)", 0.5, 3, 0.01},
      {"bool", R"("dist": "uniform")", 0, 1, 0},
      {"uint8", R"("dist": "normal", "scale": 200)", 0, 255, 0},
      {"int8", R"("dist": "uniformBits")", -128, 127, 0},
      {"uint32", R"("dist": "uniformBits")", 0, 0x1p32, 0x1p22},
      {"uint8", R"("dist": "q4pair", "seed": 5)", 0, 255, 0},
  };
  for (const auto& [dtype, members, low, high, slack] : rows) {
    const auto [least, most] = std::ranges::minmax(generated(dtype, 5000, members));
    EXPECT_NEAR(least, low + slack, slack) << members;
    EXPECT_NEAR(most, high - slack, slack) << members;
  }
}

TEST(CaseData, NormalValuesHaveTheNormalDistribution) {
  constexpr int count = 600'000;  // More than one thread's share.
  const std::vector<double> values = generated("float32", count, R"("dist": "normal", "scale": 2)");
  for (const double z : {-3.0, -2.0, -1.0, -0.3, 0.0, 0.5, 1.5, 2.5}) {
    const auto below = std::ranges::count_if(values, [&](double value) { return value < 2 * z; });
    EXPECT_NEAR(static_cast<double>(below) / count, std::erfc(-z / std::sqrt(2.0)) / 2, 0.003) << z;
  }
}

TEST(CaseData, IsTheSameOnEveryPlatform) {
  // SplitMix64's published sequence for the seed 0 starts e220a8397b1dcdaf, 6e789e6aa1b965f4.
  EXPECT_THAT(generated("uint32", 2, R"("min": 0, "max": 4294967296)"),
              ElementsAre(0x7b1dcdaf, 0xa1b965f4));
  // The first of those has 33 bits set.
  const double normal = (0x6e789e6a * 0x1p-32 + 0xa1b965f4 * 0x1p-32) / std::sqrt(16 + 1 / 6.0);
  EXPECT_THAT(generated("float32", 1, ""), ElementsAre(static_cast<float>(normal)));
}

TEST(CaseData, InputsWithoutASeedDiffer) {
  const Tensors inputs = generate_inputs(parse_case(R"("inputs": {
      "a": {"dtype": "float32", "shape": [4]}, "b": {"dtype": "float32", "shape": [4]}})"));
  EXPECT_NE(values_of(inputs.at("a")), values_of(inputs.at("b")));
}

TEST(CaseFile, ErrorsNameTheFileAndThePath) {
  const struct {
    const char* dtype;
    int length;
    const char* members;
    const char* message;
  } rows[] = {
      {"float64", 1, "", "dtype: "},
      {"float32", -1, "", "shape: "},
      {"float32", 2, R"("data": {"kind": "values", "values": [1]})", "data.values: has 1 values"},
      {"float32", 2, R"("data": {"kind": "cycle", "values": []})", "data.values: has 0 values"},
      {"uint8", 2, R"("data": {"kind": "values", "values": [1, 256]})", "data.values[1]: 256 is"},
      {"int64", 1, R"("data": {"kind": "constant", "value": "1x"})", "data.value: expected an"},
      {"float32", 1, R"("data": {"kind": "linspace", "start": 0})", "data.end: "},
      {"float32", 1, R"("data": {"kind": "cycle", "values": {"$ref": "#/fixtureArrays/rmap"}})",
       "data.values.$ref: fixtureArrays has no \"rmap\""},
      {"int32", 1, R"("min": 3, "max": 3)", "max: is 3, but must be more than 3"},
      {"int32", 1, R"("dist": "linearMod", "mod": 0)", "mod: is 0"},
  };
  for (const auto& row : rows) {
    EXPECT_THAT(error_message([&] { return case_with_input(row.dtype, row.length, row.members); }),
                HasSubstr(std::string("test.json: cases[0].inputs.x.") + row.message));
  }
}

TEST(CaseFile, WhatIsUnknownIsNamedInItsCase) {
  EXPECT_THAT(case_with_input("float32", 1, R"("data": {"kind": "spiral"})").unknown_part,
              HasSubstr("inputs.x.data.kind: unknown kind \"spiral\""));
  EXPECT_THAT(case_with_input("float32", 1, R"("dist": "zipf")").unknown_part,
              HasSubstr("unknown dist \"zipf\""));
  EXPECT_THAT(parse_case(R"("tolerence": 1)").unknown_part,
              HasSubstr("did you mean \"tolerance\""));
  EXPECT_THAT(parse_case(R"("skipGpu": {"category": "c", "reason": "subnormals"})").skip_gpu_reason,
              HasSubstr("subnormals"));
  EXPECT_EQ(parse_case(R"("$comment": "", "attrs": {"$comment": {}})").unknown_part, "");
}

TEST(CaseFile, AttributesMayBeTensorsAndNotFinite) {
  const Case item = parse_case(R"("attrs": {"top": "Infinity", "mode": "edge",
      "table": {"dtype": "float32", "values": ["NaN", "-Infinity", -0, 0]}})");
  const lang::Value attrs = lang::to_object(item.attrs);
  EXPECT_EQ(attrs["top"].as_number(), inf);
  EXPECT_EQ(attrs["mode"].as_string(), "edge");
  EXPECT_EQ(attrs["table"]["dtype"].as_string(), "float32");
  const lang::List& values = attrs["table"]["values"].as_list();
  EXPECT_TRUE(std::isnan(values.at(0).as_number()));
  EXPECT_EQ(values.at(1).as_number(), -inf);
  EXPECT_TRUE(std::signbit(values.at(2).as_number()));
  EXPECT_FALSE(std::signbit(values.at(3).as_number()));
}

TEST(CaseFile, ACaseMayHaveItsOwnTunableSpace) {
  const TunableSpace space = parse_case(R"("tunableSpace": {"TILE": [4, 8]})").tunable_space;
  ASSERT_EQ(space.size(), 1);
  EXPECT_EQ(space[0].first, "TILE");
  EXPECT_EQ(space[0].second.size(), 2);
}

TEST(CaseFile, TolerancesComeFromTheOutputThenTheCaseThenTheKindOfFile) {
  const struct {
    FileKind kind;
    const char* on_case;
    const char* on_output;
    double absolute;
    double relative;
  } rows[] = {
      {FileKind::test, "", R"("float32")", 1e-5, 0},
      {FileKind::test, "", R"("float16")", 1e-3, 0},
      {FileKind::test, R"("tolerance": 2, "relTolerance": 3,)", R"("float32", "tolerance": 0)", 0,
       3},
      {FileKind::bench, "", R"("float32")", 1e-5, 0x1p-23},
      {FileKind::bench, "", R"("float16")", 1e-3, 0x1p-10},
      {FileKind::bench, R"("tolerance": 2,)", R"("float16")", 2, 0},
  };
  for (const auto& [kind, on_case, on_output, absolute, relative] : rows) {
    const std::string members =
        fmt::format(R"({} "outputs": {{"y": {{"shape": [], "dtype": {}}}}})", on_case, on_output);
    const Tolerance tolerance = parse_case(members, kind).outputs.at(0).tolerance;
    EXPECT_EQ(tolerance.absolute, absolute) << members;
    EXPECT_EQ(tolerance.relative, relative) << members;
  }
}

TEST(CaseFile, StoredValuesNeverJudgeAGuessedFormula) {
  const auto has_expected = [](const std::string& input_data) {
    return parse_case(R"("inputs": {"x": {"dtype": "float32", "shape": [], "data": )" + input_data +
                      R"(}}, "outputs": {"y": {"dtype": "float32", "shape": [],
                         "data": {"kind": "constant", "value": 1}}})")
        .outputs.at(0)
        .expected.has_value();
  };
  EXPECT_TRUE(has_expected(R"({"kind": "constant", "value": 1})"));
  EXPECT_FALSE(has_expected(R"({"kind": "fillFloat32"})"));
}

TEST(CaseFile, AMetricSeesVarsShapesAndAttributes) {
  const Case item = parse_case(R"json("vars": {"type": "float16"}, "attrs": {"k": 5},
      "inputs": {"x": {"dtype": "float32", "shape": [3, 7]}}, "bench": {"metrics": [
      {"type": "bandwidth", "value": "numel(shapes.x) * dtypeBytes(args.type) * attrs.k"}]})json");
  EXPECT_EQ(evaluate(item.metrics.at(0), item), 210);
  EXPECT_TRUE(item.args.empty());
}

TEST(CaseFile, PublishedFilesHaveNothingUnknown) {
  WGK_SKIP_WITHOUT_SHARED_DATA();
  std::size_t count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(testing::shared_data())) {
    const std::string path = entry.path().string();
    if (!path.ends_with("test.json") && !path.ends_with("bench.json")) continue;
    for (const Case& item : read_case_file(path).cases) {
      EXPECT_EQ(item.unknown_part, "");
      ++count;
    }
  }
  EXPECT_GE(count, 49U);
}

TEST(Compare, AppliesTheToleranceRule) {
  const struct {
    float got;
    float want;
    Tolerance tolerance;
    bool passes;
  } rows[] = {
      {1.5F, 1, {.absolute = 0.5}, true},
      {1.625F, 1, {.absolute = 0.5}, false},
      {-11, -8, {1, 0.25}, true},
      {-11.5F, -8, {1, 0.25}, false},
      {inf, inf, {}, true},
      {-inf, inf, {1, 1}, false},
      {3e38F, inf, {1, 1}, false},
      {nan, nan, {1, 1}, false},
      {nan, nan, {.allow_nan = true}, true},
      {nan, 0, {1, 1, true}, false},
      {0, nan, {1, 1, true}, false},
  };
  for (const auto& [got, want, tolerance, passes] : rows) {
    const auto mismatch = find_mismatch({{}, std::vector{got}}, {{}, std::vector{want}}, tolerance);
    EXPECT_EQ(!mismatch, passes) << got << " against " << want;
  }
}

TEST(Compare, IntegersAreExactWhateverTheirWidth) {
  const auto one = [](auto value) { return HostTensor({1}, std::vector{value}); };
  constexpr std::int64_t large = std::int64_t{1} << 60;
  EXPECT_FALSE(find_mismatch(one(7U), one(std::int64_t{7}), {}));
  EXPECT_TRUE(find_mismatch(one(7), one(8), {.absolute = 5}));
  EXPECT_TRUE(find_mismatch(one(large), one(large + 1), {}));
  EXPECT_THAT(find_mismatch(one(7), one(7.0F), {}),
              Optional(HasSubstr("got int32 [1], expected float32 [1]")));
}

TEST(Compare, ReportsTheFirstAndTheWorstMismatch) {
  const Shape shape{3, 200'000};
  const HostTensor want = generate(Linspace{1, 1}, DType::float32, shape);
  HostTensor got = generate(Linspace{1, 1}, DType::float32, shape);
  got.elements<float>()[200'005] = 2;
  got.elements<float>()[400'001] = 9;
  got.elements<float>().back() = 3;
  EXPECT_THAT(find_mismatch(got, want, {}),
              Optional(HasSubstr("3 of 600000 elements differ; first at [1, 5]: got 2, expected 1; "
                                 "worst at [2, 1]: got 9, expected 1")));
}

}  // namespace
}  // namespace wgk::cases

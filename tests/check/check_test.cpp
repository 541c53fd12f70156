#include "check/check.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/fail.h"
#include "support/builtin_sample.h"
#include "support/test_package.h"

namespace wgk::check {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::test_package;
using Kind = Finding::Kind;

constexpr const char* one_case = R"({"cases": [{"name": "eight",
  "inputs": {"x": {"dtype": "float32", "shape": [8]}},
  "outputs": {"y": {"dtype": "float32", "shape": [8]}}}]})";

std::vector<plan::DeviceProfile> all_devices() {
  std::vector<plan::DeviceProfile> devices;
  for (const std::string& name : plan::simulated_device_names()) {
    devices.push_back(plan::simulated_device(name));
  }
  return devices;
}

/// Each finding as "kind: message".
std::vector<std::string> findings(const Report& report) {
  std::vector<std::string> lines;
  for (const Finding& finding : report.findings.all()) {
    const char* kind = finding.kind == Kind::warning   ? "warning: "
                       : finding.kind == Kind::failure ? "failure: "
                                                       : "malformed: ";
    lines.push_back(kind + finding.message);
  }
  return lines;
}

std::vector<std::string> findings(const std::string& changes, package::Files files = {}) {
  files.try_emplace("test.json", one_case);
  return findings(check_package(*test_package(changes, files), all_devices()));
}

std::string with_variants(const std::vector<std::string>& each_ones_keys) {
  std::string list;
  for (const std::string& keys : each_ones_keys) {
    list += (list.empty() ? "{" : ",{") + keys +
            R"(, "passes": [{"shader": "a.jinja", "dispatch": {"x": 1}}]})";
  }
  return R"({"tunables": {"WORKGROUP_SIZE": {"default": 1}}, "variants": [)" + list + "]}";
}

TEST(Check, EveryBuiltinIsClean) {
  ASSERT_THAT(package::builtin_ids(), ::testing::Not(IsEmpty()));
  for (const std::string& id : testing::builtins_to_test()) {
    const Report report = check_package(*package::find_builtin(id), all_devices());
    EXPECT_THAT(findings(report), IsEmpty()) << id;
    EXPECT_GT(report.case_count, 0) << id;
  }
}

TEST(Check, FindsUndefinedNamesEvenWhereNoCaseGoes) {
  EXPECT_THAT(findings("{}"), IsEmpty());
  EXPECT_THAT(
      findings(with_variants({R"("when": ["true or tunables.WORKGRUP_SIZE"])"})),
      ElementsAre("malformed: my.Op/manifest.json: variants[0].when[0]: unknown name "
                  "\"tunables.WORKGRUP_SIZE\"\n  did you mean \"tunables.WORKGROUP_SIZE\"?"));

  const std::vector<std::pair<std::string, std::string>> table{
      {R"({"derive": {"a": "b", "b": 1}})", "derive.a: unknown name \"b\""},
      {R"({"when": ["ranks.z == 1"]})", "when[0]: unknown name \"ranks.z\""},
      {R"({"when": ["attrs.axis == 1"]})", "when[0]: unknown name \"attrs.axis\""},
      {R"({"when": ["derive.a"]})", "when[0]: unknown name \"derive.a\""},
      {with_variants({R"("when": ["own"], "derive": {"own": true})"}), "unknown name \"own\""},
      {with_variants({R"("derive": {"a": "repeat.index"})"}), "unknown name \"repeat.index\""},
      {R"({"bindings": {"x": {"elementType": "$vector"}}})", "bindings.x: unknown name \"vector\""},
  };
  for (const auto& [changes, expected] : table) {
    EXPECT_THAT(findings(changes), ElementsAre(AllOf(HasSubstr("malformed"), HasSubstr(expected))));
  }
  EXPECT_THAT(findings(R"({"when": ["attrs.axis is undefined"]})"), IsEmpty());
  EXPECT_THAT(
      findings("{}", {{"wgk.json", R"({"version": 1,
                  "checks": [{"require": "true", "message": "{{ origins.z }}"}]})"}}),
      ElementsAre(HasSubstr("checks[0].require: in its message: unknown name \"origins.z\"")));
}

TEST(Check, ATestExcusesAMemberButNotABareName) {
  EXPECT_THAT(findings(R"({"derive": {"a": "tunables.N if tunables.N is defined else 1"}})"),
              IsEmpty());
  EXPECT_THAT(findings(R"({"derive": {"a": "n if n is defined else 1"}})"),
              ElementsAre(HasSubstr("derive.a: unknown name \"n\"")));
}

TEST(Check, FollowsTheNamesOfAShapeRule) {
  const auto with_rule = [](const std::string& rule) {
    return findings(R"({"outputs": {"y": {"dtype": "T"}}})",
                    {{"wgk.json", R"({"version": 1, "shapes": {"y": {)" + rule + "}}}"}});
  };
  const std::string sound = R"("derive": {"n": "shapes.x[axis]"}, "size": "n", )";
  EXPECT_THAT(
      with_rule(sound + R"("rank": 1, "checks": [{"require": "n > 0", "message": "{{ n }}"}])"),
      IsEmpty());
  EXPECT_THAT(with_rule(sound + R"("rank": 1, "checks": [{"require": "m > 0", "message": ""}])"),
              ElementsAre(HasSubstr("shapes.y.checks[0].require: unknown name \"m\"")));
  EXPECT_THAT(with_rule(sound + R"("rank": "axis")"),
              ElementsAre(HasSubstr("shapes.y.rank: unknown name \"axis\"")));
}

TEST(Check, PointsIntoTemplates) {
  EXPECT_THAT(
      findings("{}", {{"a.jinja", "{% include \"b.jinja\" %}"}, {"b.jinja", "\n {{ lanes }}"}}),
      ElementsAre(HasSubstr("warning: my.Op: b.jinja:2:5: unknown name \"lanes\"")));
  EXPECT_THAT(findings("{}", {{"a.jinja", "{% if lanes is defined %}{{ lanes }}{% endif %}"}}),
              IsEmpty());
  EXPECT_THAT(findings("{}", {{"a.jinja", "\n{{ 1 + }}"}}),
              ElementsAre(HasSubstr("malformed: my.Op: a.jinja:2:")));
  EXPECT_THAT(
      findings(R"({"variants": [{"passes": [{"shader": "b.jinja", "dispatch": {"x": 1}}]}]})"),
      ElementsAre(AllOf(HasSubstr("malformed"), HasSubstr("b.jinja: no such template"))));
}

TEST(Check, FindsUnreachableVariants) {
  EXPECT_THAT(findings(with_variants({R"("id": "never", "when": ["1 > 2"])",
                                      R"("id": "unseen", "when": ["ranks.x == 9"])",
                                      R"("id": "first", "when": ["ranks.x < 9"])",
                                      R"("id": "late", "when": ["ranks.x == 1", "ranks.x < 9"])"})),
              ElementsAre(HasSubstr("never is unreachable: \"1 > 2\" is never true"),
                          HasSubstr("late is unreachable: first comes first"),
                          AllOf(HasSubstr("variant unseen takes no case"),
                                HasSubstr("fails at: ranks.x == 9"))));
}

TEST(Check, FindsAMisspeltRequirement) {
  EXPECT_THAT(findings(with_variants({R"("requires": {"features": ["subgroup"]})",
                                      R"("requires": {"limits": {"maxBuferSize": 1}})",
                                      R"("requires": {"features": ["subgroup-size-control"]})",
                                      R"("requires": {"limits": {"maxBufferSize": 1}})"})),
              ElementsAre(HasSubstr("unknown feature \"subgroup\"\n  did you mean \"subgroups\"?"),
                          HasSubstr("variant_1 is unreachable: it requires the unknown limit")));
}

TEST(Check, SaysWhenItHadNoCaseToPlan) {
  EXPECT_THAT(findings("{}", {{"test.json", R"({"cases": []})"}}),
              ElementsAre("warning: my.Op: there are no cases, so no request was planned"));
}

TEST(Check, FindsRequestsThatNoVariantTakes) {
  EXPECT_THAT(
      findings(with_variants({R"("requires": {"features": ["subgroups"]})"})),
      ElementsAre(AllOf(HasSubstr("failure: my.Op/test.json: case eight, on webgpu-default"),
                        HasSubstr("requires the feature subgroups"))));
  EXPECT_THAT(
      findings(with_variants({R"j("when": ["numel(shapes.x) % 4 == 0"])j"})),
      ElementsAre(AllOf(HasSubstr("warning"), HasSubstr("no variant takes x float32 [9]"))));
  EXPECT_THAT(
      findings(with_variants({R"("when": ["dtypes.T == 'f32'"])"})),
      ElementsAre(AllOf(HasSubstr("warning"), HasSubstr("no variant takes x float16 [8]"))));
}

TEST(Check, HoldsShadersToEachProfilesLimits) {
  const auto with_shader = [](const std::string& memory, const std::string& size) {
    return findings("{}",
                    {{"a.jinja", "var<workgroup> a: array<f32, " + memory + ">;\n@compute " +
                                     "@workgroup_size(" + size + ") fn main() { a[0] = 1; }"}});
  };
  EXPECT_THAT(with_shader("4096", "16, 16"), IsEmpty());
  EXPECT_THAT(with_shader("4097", "1"),
              ElementsAre(AllOf(HasSubstr("on webgpu-default"), HasSubstr("allows 16384"))));
  EXPECT_THAT(with_shader("1", "16, 17"), ElementsAre(HasSubstr("size is 16 x 17 x 1")));
  EXPECT_THAT(with_shader("1", "{{ (device.adapterInfo.subgroupMinSize or 1) * 16 }}"),
              ElementsAre(HasSubstr("on subgroups-128")));
}

TEST(Check, CompilesEachDistinctShaderOnce) {
  const Compiler compiler{plan::simulated_device("full"), [](const plan::Plan& plan) {
                            if (!plan.passes.empty()) fail(Error::Kind::shader, "a.jinja:1: bad");
                          }};
  const auto package = test_package(
      with_variants({R"("when": ["ranks.x > 0"])", R"("id": "other")"}), {{"test.json", one_case}});
  const Report report = check_package(*package, all_devices(), compiler);
  EXPECT_THAT(findings(report), ElementsAre("malformed: a.jinja:1: bad"));
  EXPECT_EQ(report.shaders_compiled, 1);
}

}  // namespace
}  // namespace wgk::check

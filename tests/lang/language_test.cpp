#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/fail.h"
#include "lang/attributes.h"
#include "lang/expression.h"
#include "lang/json.h"
#include "lang/template.h"
#include "support/error_message.h"

// tests/jinja compares the language at large with its reference engine. These tests cover what
// that engine cannot judge: JSON, helpers, includes, messages, origins and names.
namespace wgk::lang {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using wgk::testing::error_message;
using Table = std::vector<std::pair<std::string, std::string>>;
using Files = std::map<std::string, std::string>;

Scope example_scope() {
  Scope scope(&helper_scope());
  scope.set("tunables", Object{{"WORKGROUP_SIZE", 64}});
  scope.set("shapes", Object{{"x", List{2, 3, 4}}});
  const Function has{
      [](const List& names, const Object&) { return names[0].as_string() == "f16"; }};
  scope.set("device", Object{{"features", Object{{"has", has}}}});
  return scope;
}

Value evaluate(const std::string& source) {
  return Expression(source).evaluate(example_scope());
}

Template parse(const Files& files) {
  return {"main", [&](const std::string& path) {
            if (!files.contains(path)) fail("there is no {}", path);
            return files.at(path);
          }};
}

Rendered render(const Files& files) {
  return parse(files).render(example_scope());
}

std::vector<std::string> spell(const std::vector<NameUse>& uses) {
  std::vector<std::string> spelled;
  spelled.reserve(uses.size());
  for (const auto& [name, member, only_tested, position] : uses) {
    spelled.push_back(fmt::format("{}.{}{}", name, member, only_tested ? "?" : ""));
  }
  return spelled;
}

TEST(Object, KeepsOrderAndFindsEveryMemberAtAnySize) {
  Object object;
  for (int i = 200; i > 0; --i) {
    object.set(std::to_string(i), 0);
    object.set(std::to_string(i), i);
    ASSERT_EQ(object.find("200")->as_integer(), 200);
    ASSERT_EQ(object.find(std::to_string(i))->as_integer(), i);
    ASSERT_FALSE(object.contains("0"));
  }
  EXPECT_EQ(object.size(), 200);
  EXPECT_EQ(object.keys().front(), "200");
  EXPECT_EQ(object.keys().back(), "1");
}

TEST(Value, SaysWhatItFoundInsteadOfTheExpectedKind) {
  EXPECT_EQ(error_message([] { return Value("abc").as_list(); }), "expected a list, found \"abc\"");
  EXPECT_EQ(error_message([] { return Value(1.5).as_integer(); }),
            "expected an integer, found 1.5");
  EXPECT_THAT(error_message([] { return Value(1e300).as_integer(); }), HasSubstr("2^53"));
  EXPECT_THAT(describe(List(1000, 7)), ::testing::EndsWith("7, 7, ...]"));
  EXPECT_LT(describe(std::string(1000, 'a')).size(), 100);
}

TEST(Json, RoundTripsInOrder) {
  const std::string text = R"({"z": [1, -2.5, 1e-7, 1e+21, true, null], "a": {"é\n\u0001": ""}})";
  EXPECT_EQ(to_json(parse_json(text)), text);
  EXPECT_EQ(to_json(parse_json("\xef\xbb\xbf[2.0,\r\n3]")), "[2, 3]");
  EXPECT_TRUE(parse_json("2.0").is_integer());
}

TEST(Json, WritesOnlyWhatJsonCanHold) {
  const Value value = Object{{"gone", {}}, {"list", List{NAN, Value(), "\xff"}}, {"none", List{}}};
  EXPECT_EQ(to_json(value, 1),
            "{\n \"list\": [\n  null,\n  null,\n  \"\\ufffd\"\n ],\n \"none\": []\n}");
}

TEST(Json, NamesThePlaceOfAFault) {
  for (const auto& [text, message] : Table{
           {"{\"a\": 1,\n \"a\": 2}", "line 2, column 4: the key \"a\" appears twice"},
           {"[1,\n 2,]", "line 2, column 4: invalid JSON: unexpected ']'"},
           {"{\"a\": 1, }", "remove the comma before it"},
           {"[-Infinity]", "\"-Infinity\" in quotes"},
           {"[NaN]", "in quotes"},
           {"// A note.\n[]", "JSON has no comments"},
           {"[1] x", "line 1, column 5: invalid JSON: invalid literal"},
           {"", "line 1, column 1: invalid JSON: unexpected end of input"},
           {"[1e999]", "invalid JSON: number overflow"},
           {std::string("[]\0]", 4), "line 1, column 3: invalid JSON: unexpected zero byte"},
       }) {
    EXPECT_THAT(error_message([&] { return parse_json(text); }), HasSubstr(message));
  }
  EXPECT_THAT(error_message([] { return parse_json({}); }), HasSubstr("end of input"));
}

TEST(Attributes, RoundTripAndRefuseWhatTheyCannotHold) {
  const std::string text = R"({"axes": [1, [true]], "axis": 1, "mode": "edge", "one": [1]})";
  EXPECT_EQ(to_json(to_object(to_attributes(parse_json(text).as_object()))), text);
  EXPECT_THAT(error_message([] { return to_attributes({{"pads", List{Value::none()}}}); }),
              ::testing::StartsWith("pads: expected a boolean"));
}

TEST(Scope, HidesItsParentsNames) {
  Scope outer;
  outer.set("a", 1);
  outer.set("b", 2);
  Scope inner(&outer);
  inner.set("b", 3);
  EXPECT_EQ(inner.find("a")->as_integer(), 1);
  EXPECT_EQ(inner.find("b")->as_integer(), 3);
  EXPECT_EQ(inner.find("c"), nullptr);
  EXPECT_THAT(inner.names(), ElementsAre("b", "a"));
}

TEST(Expression, GivesEachHelpersResult) {
  for (const auto& [source, expected] : Table{
           {"[ceil(1.2), floor(-1.2), pow(2, 10), ceilDiv(9, 4), ceilDiv(0, 4)]",
            "[2, -2, 1024, 3, 0]"},
           {"[min(3, 1, 2), max(3, true), max(), min(0 / 0, 1), max(none, -1)]",
            "[1, 3, -Infinity, NaN, 0]"},
           {"[log2ceil(0), log2ceil(1), log2ceil(8), log2ceil(9), pow2ceil(0), pow2ceil(33)]",
            "[0, 0, 3, 4, 1, 64]"},
           {"[numel(shapes.x), numel([]), dim(shapes.x, -1), dim(shapes.x, 4), dim([], 0)]",
            "[24, 1, 4, 3, null]"},
           {"[outer(shapes.x, 2), inner(shapes.x, 0), rows(shapes.x, -2), rows([], 3)]",
            "[6, 12, 8, 1]"},
           {"[prefix(shapes.x, 2), prefix(shapes.x, -1), prefix([1], 5)]", "[[2, 3], [], [1]]"},
           {"[suffix(shapes.x, 2), suffix(shapes.x, -1)]", "[[4], [2, 3, 4]]"},
           {"[fill(1, 2), fill(1, 0), reversedAxes(3)]", "[[1, 1], [], [2, 1, 0]]"},
           {"[moveAxis(shapes.x, 0, -1), moveAxis(shapes.x, -1, 0)]", "[[3, 4, 2], [4, 2, 3]]"},
           {"permuteShape(shapes.x, [-1, 0, 1])", "[4, 2, 3]"},
           {"[broadcastShape([3, 1], [2, 1, 4]), broadcastShape([0], [1])]", "[[2, 3, 4], [0]]"},
           {"[matmulShape([5, 1, 2, 3], [7, 3, 4]), matmulShape([3], [3])]", "[[5, 7, 2, 4], []]"},
           {"[matmulShape([3], [7, 3, 4]), matmulShape([7, 2, 3], [3])]", "[[7, 4], [7, 2]]"},
           {"[broadcastable([1, 4], shapes.x), broadcastable([4], [1]), broadcastable([1], [])]",
            "[true, false, false]"},
           {"[sameShape([2, 3, 4], shapes.x), sameShape([2], [2, 1])]", "[true, false]"},
           {"[hasAxis([-1], 2, 3), hasAxis([0], -1, 3), hasAxis([0], 0, 0)]",
            "[true, false, false]"},
           {"[axisValue([7, 8], [0, -1], 2, 3, 9), axisValue([7], [0], 1, 3, 9)]", "[8, 9]"},
           {"[isUniqueIntList([-1, 2], -3, 3), isUniqueIntList([-1, 2], -3, 3, 3)]",
            "[true, false]"},
           {"[isUniqueIntList([3], 0, 3), isUniqueIntList([0.5], 0, 3), isUniqueIntList(1, 0, 3)]",
            "[false, false, false]"},
           {"[has(shapes, 'x'), has(shapes, 'y'), has(shapes.y, 'x')]", "[true, false, false]"},
           {"[pick([[false, 1], [true, 2], [true, 3]], 4), pick([[false, 1]], 4)]", "[2, 4]"},
           {"[dtypeBytes('int8'), dtypeBytes('f16'), dtypeBytes('vec2<u32>'), "
            "onnxDtypeCode('bool')]",
            "[4, 2, 8, 9]"},
           {"[device.features.has('f16'), device.features.has('x')]", "[true, false]"},
       }) {
    EXPECT_EQ(describe(evaluate(source)), expected) << source;
  }
}

TEST(Expression, RetagsWholeNumbersAsIntegers) {
  EXPECT_EQ(describe(evaluate("[8 / 2, {'a': 3.0}, 1 / 2]")), R"([4, {"a": 3}, 0.5])");
  EXPECT_EQ(render({{"main", "{{ 8 / 2 }} {{ max(8 / 2) }}"}}).text, "4.0 4");
}

TEST(Expression, ExplainsEachFault) {
  const std::string misspelt =
      "unknown name \"tunables.WORKGRUP_SIZE\"\n  did you mean \"tunables.WORKGROUP_SIZE\"?";
  for (const auto& [source, message] : Table{
           {"tunables.WORKGRUP_SIZE > 1", misspelt},
           {"2 * tunables['WORKGRUP_SIZE']", misspelt},
           {"-tunables.WORKGRUP_SIZE", misspelt},
           {"tunables.WORKGRUP_SIZE | int", misspelt},
           {"fill(1, tunables.WORKGRUP_SIZE)", misspelt},
           {"shapes.x[tunables.WORKGRUP_SIZE]", misspelt},
           {"1 if true else shape.x", "unknown name \"shape\"\n  did you mean \"shapes\"?"},
           {"other is defined and other > 1", "unknown name \"other\"\n  did you mean \"outer\"?"},
           {"shapes.x[3] + 1", "shapes.x has no item 3: it is [2, 3, 4]"},
           {"3 > 2 > 1", "cannot apply \">\" to true and 1"},
           {"shapes.x | lenght", "unknown filter \"lenght\"\n  did you mean \"length\"?"},
           {"1 is od", "unknown test \"od\"\n  did you mean \"odd\"?"},
           {"numel(3)", "numel: expected a list, found 3"},
           {"ceilDiv(3)", "ceilDiv: expected 2 arguments, found 1"},
           {"moveAxis([1], 1, 0)", "moveAxis: axis 1 is out of range for rank 1"},
           {"permuteShape([1, 2], [0, 0])", "permuteShape: [0, 0] is not a permutation of 2 axes"},
           {"broadcastShape([2], [3])", "broadcastShape: shapes [2] and [3] do not broadcast"},
           {"matmulShape([2], [3])", "matmulShape: shapes [2] and [3] cannot be multiplied"},
           {"", "column 1: expected a value, found the end"},
           {"1e5", "column 2: expected an operator or the end, found \"e5\""},
           {"[1 2]", R"(column 4: expected "," or "]", found "2")"},
           {"'é' + 'a", "column 7: this string has no end"},
           {"1 && 2",
            "column 3: unexpected character \"&\"\n  the logical operators are and, or and not"},
       }) {
    EXPECT_EQ(error_message([&] { return evaluate(source); }), message) << source;
  }
}

TEST(Expression, ListsItsNamesAndAllowsUnknownOnesThatAreOnlyTested) {
  EXPECT_THAT(
      spell(Expression("a.b.c + f(a['b'], k=a[i]) if t.m is not defined else a.get('x')").names()),
      ElementsAre("a.b", "f.", "a.", "i.", "t.m?"));
  EXPECT_TRUE(evaluate("absent is undefined and absent.x is not defined").as_bool());
}

TEST(Template, IncludesFilesAsText) {
  for (const auto& [main, expected] : Table{
           {"a\n  {% include 'lib/x' %} \nb", "a\nX\nb"},
           {"a {% include \"lib/x\" %} b", "a X\n b"},
           {"a \n{%- include 'lib/../lib/x' -%}\n b", "aX\nb"},
           {"{% include 'lib/relative' %}.", "X\nX\n."},
           {"{% include 'lib/open' %}1{% endif %}", "1"},
           {"{# {% include 'main' %} #}ok", "ok"},
       }) {
    const Files files{{"main", main},
                      {"lib/x", "X\n"},
                      {"lib/relative", "{% include './x' %}{% include 'lib/x' %}"},
                      {"lib/open", "{% if true %}"}};
    EXPECT_EQ(render(files).text, expected) << main;
  }
}

TEST(Template, PlacesEachFaultInItsOwnFile) {
  for (const auto& [part, message] : Table{
           {"a\n {{ 1 + }}", "part:2:9: expected a value, found \"}}\""},
           {"{{ tunables.SIZE * 2 }}", "part:1:13: unknown name \"tunables.SIZE\""},
           {"{% set lanes = 1 %}{{ lane + 1 }}",
            "part:1:23: unknown name \"lane\"\n  did you mean \"lanes\"?"},
           {"{% for i in shapes.y %}{% endfor %}", "part:1:20: unknown name \"shapes.y\""},
           {"{% macro m(a) %}\n{{ 1 < 'a' }}{% endmacro %}{{ m(no) }}",
            "part:2:6: cannot apply \"<\""},
           {"{% macro m(size) %}{% endmacro %}{{ m(sise=1) }}",
            "part:1:37: \"m\" has no parameter \"sise\"\n  did you mean \"size\"?"},
           {"{{ raise_exception('bad ' ~ 1) }}", "part:1:4: bad 1"},
           {"\n{% if true %}", "part:2:4: this if has no endif"},
           {"{% for i in [] %}{% endif %}", R"(part:1:21: expected "endfor", found "endif")"},
           {"{% sett a = 1 %}", "part:1:4: unknown statement \"sett\"\n  did you mean \"set\"?"},
           {"{% break %}", "part:1:4: this break is not in a loop"},
           {"{% set shapes.x = 1 %}", "part:1:8: expected a namespace"},
           {"{# a", "part:1:1: this comment has no end"},
           {"{% include name %}", "part:1:4: expected {% include \"path\" %}"},
           {" {% include 'absent' %}", "part:1:2: there is no absent"},
           {"{% include 'main' %}", "part:1:1: the includes form a cycle: main -> part -> main"},
           {"{% include '../x' %}", "part:1:1: \"../x\" is not a file inside the package"},
           {"{% include 'a/../../x' %}", "is not a file inside the package"},
           {"{% include '/x' %}", "is not a file inside the package"},
           {"{% include 'c:x' %}", "is not a file inside the package"},
           {"{% include '..\\x' %}", "is not a file inside the package"},
       }) {
    const Files files{{"main", "1\n2\n{% include 'part' %}\n3"}, {"part", part}};
    EXPECT_THAT(error_message([&] { return render(files); }), HasSubstr(message));
  }
  EXPECT_THAT(error_message([] {
                return render({{"main", "{% include 'x' %}\n{{ 1 < [] }}"}, {"x", "\n\n"}});
              }),
              ::testing::StartsWith("main:2:6: "));
}

TEST(Template, TracesEachLineToTheOneThatWroteIt) {
  const Rendered rendered = render({{"main",
                                     "{% include 'lib' %}\n"
                                     "{% for i in range(3) %}\n"
                                     "pass\n"
                                     "{% if i == 1 %}{% continue %}{% endif %}\n"
                                     "{% endfor %}\n"
                                     "  {{ two() | trim | indent(2) }}\n"
                                     "{{ 'x\\ny' }}\n"},
                                    {"lib", "top\n{% macro two() %}\na\nb\n{% endmacro %}\n"}});
  EXPECT_EQ(rendered.text, "top\npass\npass\n  a\n  b\nx\ny");
  std::vector<std::string> origins;
  origins.reserve(rendered.origins.size());
  for (const auto& [file, line] : rendered.origins)
    origins.push_back(fmt::format("{}:{}", file, line));
  EXPECT_THAT(origins,
              ElementsAre("lib:1", "main:3", "main:3", "lib:3", "lib:4", "main:7", "main:7"));
}

TEST(Template, ListsTheNamesThatItNeverSets) {
  const Template parsed =
      parse({{"main",
              "{% set a, b = first %}{% set ns = namespace(k=1) %}"
              "{% macro m(p, q=second.x) %}{{ p ~ caller() ~ varargs }}{% endmacro %}"
              "{% for i in range(a) if third is defined %}"
              "{{ m(i, q=loop.index) | default(fourth) }}{% set ns.k = b %}{% endfor %}"}});
  EXPECT_THAT(spell(parsed.names()), ElementsAre("first.", "second.x", "third.?", "fourth."));
}

}  // namespace
}  // namespace wgk::lang

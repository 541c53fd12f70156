#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "lang/json.h"
#include "package/document.h"
#include "support/error_message.h"

namespace wgk::package {
namespace {

std::string expanded(const std::string& json, const std::string& part = "{}") {
  const auto source = memory_source("test", {{"a.json", json}, {"part.json", part}});
  return lang::to_json(read_document(*source, "a.json"));
}

void expect_expansion(const std::string& json, const std::string& plain) {
  EXPECT_EQ(expanded(json), lang::to_json(lang::parse_json(plain)));
}

TEST(Expansion, WritesValuesIntoKeysAndText) {
  expect_expansion(
      R"({"$let": {"n": 2, "m": "${n + 1}"}, "k${n}": ["${[n, m]}", "x${m}", "$${n}", "$T"]})",
      R"({"k2": [[2, 3], "x3", "$2", "$T"]})");
}

TEST(Expansion, RepeatsMembersAndItems) {
  expect_expansion(R"({"o": {"a": 0, "$for x, i in ['b', 'c']": {"${x}": "${i}"}, "d": 0}})",
                   R"({"o": {"a": 0, "b": 0, "c": 1, "d": 0}})");
  expect_expansion(
      R"json({"l": [0, {"$for x in [1, 2]": [{"$for y in fill(x, x)": "${x + y}"}]}]})json",
      R"({"l": [0, [2], [4, 4]]})");
}

TEST(Expansion, SharesNamesWithIncludedFiles) {
  EXPECT_EQ(expanded(R"({"$let": {"n": 2}, "$include": "part.json", "b": "${m}"})",
                     R"({"$let": {"m": 3}, "a": "${n}"})"),
            lang::to_json(lang::parse_json(R"({"a": 2, "b": 3})")));
}

TEST(Expansion, LeavesAPlainDocumentAlone) {
  expect_expansion(R"({"description": "${HOME"})", R"({"description": "${HOME"})");
}

TEST(Expansion, RefusesMistakesAndExplosions) {
  const std::vector<std::pair<std::string, std::string>> table{
      {R"({"$let": {}, "a": "${b}"})", "unknown name \"b\""},
      {R"({"$let": {}, "a": "${b"})", "lacks a }"},
      {R"({"$let": {}, "a": "${[][0]}"})", "undefined"},
      {R"({"$for x": {}})", "expected \"$for NAME in LIST\""},
      {R"({"$for x in 3": {}})", "list"},
      {R"({"$for x in [1]": 3})", "object"},
      {R"json({"$for x in fill(0, 9999)": {"$for y in fill(0, 9999)": {}}})json", "limit"},
      {R"json({"$for x in reversedAxes(5000)": {"${x}": 0}})json", "limit"}};
  for (const auto& [json, message] : table) {
    const std::string& document = json;
    EXPECT_THAT(testing::error_message([&] { return expanded(document); }),
                ::testing::HasSubstr(message));
  }
}

}  // namespace
}  // namespace wgk::package

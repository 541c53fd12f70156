#include <algorithm>
#include <random>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "wgk/error.h"
#include "wgsl/naga_dialect.h"
#include "wgsl/workgroup_needs.h"

namespace wgk::wgsl {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;

std::optional<std::uint64_t> bytes_of(const std::string& type, const std::string& preamble = "") {
  return workgroup_needs(preamble + "var<workgroup> v: " + type + "; fn main() { _ = v; }")
      .memory_bytes;
}

TEST(WorkgroupNeeds, LaysOutTypesAsWgslDoes) {
  EXPECT_EQ(bytes_of("f32"), 16U);
  EXPECT_EQ(bytes_of("array<f16, 64>"), 128U);
  EXPECT_EQ(bytes_of("array<vec3<f32>, 10>"), 160U);
  EXPECT_EQ(bytes_of("array<vec4h, 10u>"), 80U);
  EXPECT_EQ(bytes_of("array<array<atomic<u32>, 33>, 32>"), 4224U);
  EXPECT_EQ(bytes_of("mat4x3f"), 64U);
  EXPECT_EQ(bytes_of("array<S, 2>", "alias V = vec4f; struct S { a: f32, b: V, c: u32 }"), 96U);
}

TEST(WorkgroupNeeds, EvaluatesConstants) {
  const std::string constants = "const A: u32 = 0x10u; override B = max(A, 3) / 5 + (1 << 2); ";
  EXPECT_EQ(bytes_of("array<vec4f, A * (B - 1) - 2 - 4>", constants), 16U * 90);
  EXPECT_THAT(workgroup_needs(constants + "@compute @workgroup_size(A, B) fn main() {}").size,
              Optional(ElementsAre(16, 7, 1)));
}

TEST(WorkgroupNeeds, GivesNoFigureForWhatItCannotEvaluate) {
  EXPECT_EQ(bytes_of("array<f32, u32(sqrt(16.0))>"), std::nullopt);
  EXPECT_EQ(bytes_of("array<f32, A>", "const A = B + B; const B = A + A;"), std::nullopt);
  EXPECT_EQ(bytes_of("S", "struct S { a: S, b: S }"), std::nullopt);
}

TEST(WorkgroupNeeds, IgnoresCommentsAndUnusedVariables) {
  EXPECT_EQ(bytes_of("f32", "var<workgroup> unused: array<f32, 99>; /* /* unused */ unused */"),
            16U);
}

TEST(NagaDialect, DropsOnlyTheSubgroupExtensions) {
  EXPECT_EQ(
      to_naga_dialect("enable subgroups;\nenable f16,\nsubgroups; // enable subgroups;", false),
      "\nenable f16;\n // enable subgroups;");
}

TEST(NagaDialect, MakesLaneArgumentsUnsigned) {
  EXPECT_THAT(
      to_naga_dialect("fn f() { subgroupShuffle(subgroupBroadcast(v, 0), i32(a < b)); }", false),
      HasSubstr("subgroupShuffle(subgroupBroadcast(v, u32(0)), u32(i32(a < b)))"));
}

TEST(NagaDialect, SurvivesAnyJumbleOfTokensAndLosesNoLine) {
  const std::vector<std::string> words{
      "fn",      "main",    "(",      ")",     "{",         "}",     "<",    ">",
      ",",       ";",       "@",      "=",     ":",         "\n",    "/*",   "var<workgroup>",
      "array",   "atomic",  "struct", "alias", "const",     "vec2h", "v",    "subgroupShuffle",
      "bitcast", "builtin", "enable", "4",     "subgroups", "+",     "mat2", "workgroup_size"};
  std::mt19937 random(1);
  for (int round = 0; round < 20000; ++round) {
    std::string source;
    for (auto length = random() % 24; length > 0; --length) {
      source += words[random() % words.size()] + " ";
    }
    static_cast<void>(workgroup_needs(source));
    EXPECT_GE(std::ranges::count(to_naga_dialect(source, true), '\n'),
              std::ranges::count(source, '\n'))
        << source;
  }
}

}  // namespace
}  // namespace wgk::wgsl

// Standard WGSL that wgpu would reject or run wrongly without the runtime's help.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "gpu/context.h"
#include "support/error_message.h"

namespace wgk::gpu {
namespace {

using ::testing::Each;
using testing::error_message;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::StartsWith;

constexpr std::uint32_t word_count = 256;

class Shader : public ::testing::Test {
 protected:
  /// A foreign package's plan, in which 256 workgroups run `wgsl` on the array `y`.
  static plan::Plan plan_of(const std::string& wgsl, const std::string& type = "array<u32>") {
    plan::Shader shader{
        .file = "t.jinja",
        .wgsl = wgsl + "\n@group(0) @binding(0) var<storage, read_write> y: " + type + ";"};
    for (int line = 1; line <= 4; ++line) shader.origins.push_back({"t.jinja", 10 * line});
    const plan::Binding binding{.access = plan::Binding::Access::read_write,
                                .size_bytes = std::uint64_t{4} * word_count};
    return {.operator_id = "my.Op",
            .slots = {{.role = plan::Slot::Role::output,
                       .size_bytes = binding.size_bytes,
                       .zero_init = true}},
            .passes = {{.shader = std::make_shared<plan::Shader>(shader),
                        .bindings = {binding},
                        .workgroups = {word_count, 1, 1}}}};
  }

  BufferView enqueue(const plan::Plan& plan) {
    const std::array views{context.allocate(plan.slots[0].size_bytes)};
    context.run(*context.prepare(plan), views);
    return views[0];
  }

  std::vector<std::uint32_t> read(const BufferView& view) {
    std::vector<std::uint32_t> words(word_count);
    context.read(view, std::as_writable_bytes(std::span(words)));
    return words;
  }

  std::vector<std::uint32_t> run(const std::string& wgsl) { return read(enqueue(plan_of(wgsl))); }

  Context context;
};

TEST_F(Shader, FindsWorkgroupMemoryZeroed) {
  const std::string declarations = R"(
    override ROWS = 70;
    alias Counter = atomic<u32>;
    struct Cell { count: Counter, pair: vec2u }
    struct Ids { @builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) group: vec3u }
    var<workgroup> cells: array<array<Cell, 2>, ROWS>;
    var<workgroup> single: f32;
    fn dirty(lane: u32, group: u32) {
      if (lane != 0u) { return; }
      y[group] = 1u + atomicAdd(&cells[69][1].count, 5u) + cells[3][0].pair.y + u32(single);
      cells[3][0].pair.y = 7u;
      single = 9.0;
    }
    @compute @workgroup_size(8, 4) )";
  for (const char* entry : {"fn main(ids: Ids) { dirty(ids.lane, ids.group.x); }",
                            "fn main(@builtin(workgroup_id) g: vec3u, "
                            "@builtin(local_invocation_index) i: u32) { dirty(i, g.x); }",
                            "fn main(@builtin(workgroup_id) g: vec3u, "
                            "@builtin(local_invocation_id) i: vec3u) { dirty(i.x + i.y, g.x); }"}) {
    EXPECT_THAT(run(declarations + entry), Each(1U)) << entry;
  }
}

TEST_F(Shader, UsesSubgroupsAsBrowsersSpellThem) {
  if (!context.profile().features.contains("subgroups")) GTEST_SKIP() << "no subgroups";
  EXPECT_THAT(run(R"(enable subgroups;
    requires subgroup_id;
    diagnostic(off, subgroup_uniformity);
    @compute @workgroup_size(4)
    fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
      let third = subgroupShuffle(10u * lane, 2);
      if (lane > 0u) { if (subgroupElect()) { y[group.x] += third + lane; } }
    })"),
              Each(21U));
}

TEST_F(Shader, CastsBetweenAWordAndTwoHalves) {
  if (!context.profile().features.contains("shader-f16")) GTEST_SKIP() << "no f16";
  EXPECT_THAT(run(R"(enable f16;
    @compute @workgroup_size(1) fn main(@builtin(workgroup_id) group: vec3u) {
      let halves = bitcast<vec2<f16>>(y[group.x] + 0x40003c00u);
      y[group.x] = bitcast<u32>(vec2<f16>(halves.y, halves.x));
    })"),
              Each(0x3c004000U));
}

TEST_F(Shader, ThatDoesNotCompileNamesItsTemplateLine) {
  EXPECT_THAT(
      error_message(
          [&] { return run("@compute @workgroup_size(1)\nfn main() {\n  y[0] = nope;\n}"); }),
      MatchesRegex("t.jinja:30: the shader does not compile: "
                   "(no definition in scope for identifier: `nope`|unresolved value 'nope')\n"
                   "  rendered as line 3: y.0. = nope;"));
  EXPECT_THAT(
      error_message([&] {
        return run("@compute @workgroup_size(1)\nfn main() {\n  let a = 1u;\n  y[0] = u32(!a);\n}");
      }),
      StartsWith("t.jinja:40: "));
}

TEST_F(Shader, BeyondTheDevicesLimitsIsRefused) {
  EXPECT_THAT(error_message([&] {
                return run(
                    "var<workgroup> big: array<u32, 1 << 20>;"
                    "@compute @workgroup_size(1) fn main() { y[0] = big[y[1]]; }");
              }),
              HasSubstr("needs 4194304 bytes of workgroup memory"));
  EXPECT_THAT(error_message([&] { return run("@compute @workgroup_size(8192) fn main() {}"); }),
              AllOf(StartsWith("t.jinja"), HasSubstr("8192")));
  EXPECT_THAT(error_message([&] { return run("fn other() {}"); }), HasSubstr("main"));
}

TEST_F(Shader, ThatIsRefusedSparesTheWorkQueuedBeforeIt) {
  const std::string head = "@compute @workgroup_size(1) fn main(@builtin(workgroup_id) g: vec3u) ";
  const BufferView earlier = enqueue(plan_of(head + "{ y[g.x] = 5u; }"));

  const plan::Plan binding_too_small = plan_of(head + "{ y[g.x] = 6u; }", "array<u32, 1000>");
  EXPECT_THAT(error_message([&] { return enqueue(binding_too_small); }), StartsWith("my.Op: "));
  plan::Plan empty_binding = plan_of(head + "{ y[g.x] = 6u; }");
  empty_binding.passes[0].bindings[0].size_bytes = 0;
  EXPECT_THAT(error_message([&] { return enqueue(empty_binding); }), HasSubstr("is empty"));

  EXPECT_THAT(read(earlier), Each(5U));
}

}  // namespace
}  // namespace wgk::gpu

// No one device has every subgroup width, so these tests put workgroup memory in its place.

#include <numeric>
#include <regex>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "harness/workspace.h"
#include "operators/operator_test.h"
#include "plan/planner.h"

namespace wgk::testing {
namespace {

/// The kernels use subgroups only through the `_in_subgroup` functions of team.wgsl.jinja.
std::string with_emulated_subgroups(std::string wgsl, std::uint32_t width) {
  const auto replace = [&](const char* pattern, const std::string& text) {
    wgsl = std::regex_replace(wgsl, std::regex(pattern), text);
  };
  replace("enable subgroups;|@builtin\\(subgroup_size\\) subgroupSize: u32,", "");
  replace("let group =", "self_index = thread; let group =");
  replace(R"(fn (\w+)_in_subgroup\(own: (\w+), subgroupSize: u32\) -> \w+ \{)",
          R"(var<workgroup> $1_slots: array<$2, 256>;
             fn $1_shuffle(own: $2, mask: u32) -> $2 {
               workgroupBarrier();
               $1_slots[self_index] = own;
               workgroupBarrier();
               // A real shuffle cannot leave its subgroup.
               return $1_slots[self_index ^ (mask % subgroupSize)];
             }
             $& /*$1*/)");
  while (wgsl.find("subgroupShuffleXor") != std::string::npos) {
    replace(R"(/\*(\w+)\*/([^/]*?)subgroupShuffleXor)", "/*$1*/$2$1_shuffle");
  }
  return wgsl + fmt::format("const subgroupSize = {}u; var<private> self_index: u32;", width);
}

void expect_output_at_every_width(const OperatorCall& call, const HostTensor& want) {
  const HostTensor& x = call.inputs.at("x");
  for (const std::uint32_t width : {4U, 16U, 64U, 128U}) {
    plan::DeviceProfile profile = device().profile();
    profile.limits = {};
    profile.features.emplace("subgroups");
    profile.subgroup_sizes = {.min = 4, .max = 128};
    plan::Plan plan = plan::make_plan(
        *package::find_builtin(call.op),
        {.inputs = {{"x", {x.dtype(), x.shape()}}}, .options = {.attrs = call.attrs}}, profile);
    plan::Shader shader = *plan.passes.at(0).shader;
    ASSERT_NE(shader.wgsl.find("subgroupShuffleXor"), std::string::npos);
    shader.wgsl = with_emulated_subgroups(shader.wgsl, width);
    plan.passes.at(0).shader = std::make_shared<const plan::Shader>(shader);

    cases::Tensors outputs;
    harness::Workspace(device(), plan, call.inputs)
        .run_checked(plan, harness::Poison::always, outputs);
    EXPECT_EQ(mismatch(outputs.at("y"), want), "") << "width " << width;
  }
}

TEST(SubgroupWidth, DoesNotChangeAnAverage) {
  for (const std::int64_t length : {200, 1000, 4000}) {
    std::vector<double> ramp(length);
    std::iota(ramp.begin(), ramp.end(), 0);
    expect_output_at_every_width({"GlobalAveragePool", {{"x", tensor({1, 3, length}, ramp)}}},
                                 tensor({1, 3, 1}, {static_cast<double>(length - 1) / 2}));
  }
}

TEST(SubgroupWidth, DoesNotChangeTheLogSoftmaxOfColumns) {
  const OperatorCall call{
      "LogSoftmax", {{"x", Draws(9).values(DType::float32, {150, 8})}}, {{"axis", 0}}};
  expect_output_at_every_width(call, reference_output(call));
}

}  // namespace
}  // namespace wgk::testing

#include "operators/operator_test.h"

#include <algorithm>
#include <bit>

#include <gtest/gtest.h>

#include "core/elements.h"
#include "core/shape.h"
#include "harness/every_variant.h"
#include "lang/attributes.h"
#include "lang/json.h"
#include "package/package.h"
#include "reference/reference.h"

namespace wgk::testing {
namespace {

std::string describe(const OperatorCall& call) {
  std::string text = call.op + ' ' + lang::to_json(lang::to_object(call.attrs));
  for (const auto& [port, input] : call.inputs) {
    text += ' ' + port + '=' + std::string(to_string(input.dtype())) + format_shape(input.shape());
  }
  return text;
}

}  // namespace

gpu::Context& device() {
  static gpu::Context context;
  return context;
}

std::vector<DType> float_types() {
  if (!device().profile().features.contains("shader-f16")) return {DType::float32};
  return {DType::float32, DType::float16};
}

int rounds(int on_software) {
  return device().profile().is_fallback_adapter ? on_software : 8 * on_software;
}

HostTensor tensor(const Shape& shape, const std::vector<double>& values, DType dtype) {
  HostTensor cycle(dtype, {std::ssize(values)});
  write_elements(cycle, 0, values);
  return cases::generate(cases::Cycle{cycle}, dtype, shape);
}

std::string mismatch(const HostTensor& got, const HostTensor& want) {
  if (got.shape() != want.shape()) return "the shape is " + format_shape(got.shape());
  // A float16 result may round the other way, which is one step in its last place.
  const cases::Tolerance tolerance{.absolute = 1e-5,
                                   .relative = want.dtype() == DType::float16 ? 0x1p-10 : 1e-6,
                                   .allow_nan = true};
  return cases::find_mismatch(got, want, tolerance).value_or("");
}

void expect_output(const OperatorCall& call, const HostTensor& want,
                   const plan::DeviceProfile& profile) {
  SCOPED_TRACE(describe(call) + " on " + profile.name);
  const auto runs = harness::run_every_variant(
      device(), *package::find_builtin(call.op), profile, call.inputs,
      {.attrs = call.attrs, .args = call.args, .tunables = call.tunables});

  ASSERT_FALSE(runs.empty());
  for (const harness::VariantRun& run : runs) {
    EXPECT_EQ(mismatch(run.outputs.begin()->second, want), "") << "variant " << run.variant_id;
  }
}

void expect_output(const OperatorCall& call, const HostTensor& want) {
  expect_output(call, want, device().profile());
  plan::DeviceProfile plain = plan::without_subgroups(device().profile());
  plain.name = "the default limits without subgroups";
  plain.limits = {};
  expect_output(call, want, plain);
}

HostTensor reference_output(const OperatorCall& call) {
  const reference::Function compute = reference::find(package::find_builtin(call.op)->id());
  return compute({call.inputs, call.attrs, call.args}).begin()->second;
}

std::int64_t Draws::between(std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
}

std::int64_t Draws::size(std::int64_t most) {
  const auto octaves = std::bit_width(static_cast<std::uint64_t>(most));
  const std::int64_t power = std::int64_t{1} << between(0, octaves - 1);
  const std::int64_t size = power + (between(0, 1) == 0 ? between(-1, 1) : between(0, power));
  return std::clamp<std::int64_t>(size, 1, most);
}

}  // namespace wgk::testing

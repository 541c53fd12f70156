#include "operators/strict_test.h"

#include <gmock/gmock.h>

#include "core/dtype.h"
#include "harness/every_variant.h"
#include "package/package.h"
#include "reference/conversion.h"
#include "reference/reference.h"
#include "wgk/error.h"

namespace wgk::testing {
namespace {

std::vector<harness::VariantRun> runs_on_this_device(const OperatorCall& call) {
  return harness::run_every_variant(device(), *package::find_builtin(call.op), device().profile(),
                                    call.inputs, {.attrs = call.attrs, .tunables = call.tunables});
}

}  // namespace

void expect_reference_within(const OperatorCall& call, cases::Tolerance tolerance) {
  tolerance.allow_nan = true;
  const reference::Tensors wanted =
      reference::find(package::find_builtin(call.op)->id())({call.inputs, call.attrs});
  for (const harness::VariantRun& run : runs_on_this_device(call)) {
    for (const auto& [port, want] : wanted) {
      const HostTensor& got = run.outputs.at(port);
      SCOPED_TRACE(fmt::format("{} from {} to {} {}, variant {}", call.op,
                               call.inputs.begin()->second.dtype(), want.dtype(), port,
                               run.variant_id));
      ASSERT_EQ(got.dtype(), want.dtype());
      ASSERT_EQ(got.shape(), want.shape());
      EXPECT_EQ(cases::find_mismatch(got, want, tolerance).value_or(""), "");
    }
  }
}

HostTensor only_output(const OperatorCall& call) {
  return runs_on_this_device(call).front().outputs.begin()->second;
}

void expect_refusal(const OperatorCall& call, const std::string& part) {
  EXPECT_THAT([&] { runs_on_this_device(call); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr(part)))
      << call.op;
}

HostTensor every_float16() {
  HostTensor all(DType::float16, {65536});
  std::uint16_t bits = 0;
  for (Float16& element : all.elements<Float16>()) element.bits = bits++;
  return all;
}

HostTensor integer_survey(DType dtype) {
  if (dtype == DType::boolean) return tensor({3}, {0, 1, 1}, dtype);
  std::vector<std::int64_t> values{0};
  for (int exponent = 0; exponent < 64; ++exponent) {
    const std::uint64_t power = std::uint64_t{1} << exponent;
    // The last two are ties when rounded to float32.
    for (const std::uint64_t centre : {power, power + (power >> 24), power + 3 * (power >> 24)}) {
      for (const std::uint64_t value : {centre - 1, centre, centre + 1}) {
        values.insert(values.end(),
                      {static_cast<std::int64_t>(value), static_cast<std::int64_t>(0 - value)});
      }
    }
  }
  return reference::from_low_bits(dtype, {std::ssize(values)}, values);
}

}  // namespace wgk::testing

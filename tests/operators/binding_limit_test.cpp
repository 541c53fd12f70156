#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "operators/operator_test.h"
#include "support/error_message.h"

namespace wgk::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

void expect_reference_output_with_small_bindings(const OperatorCall& call) {
  plan::DeviceProfile profile = device().profile();
  profile.limits.max_storage_buffer_binding_size = 16384;
  profile.limits.min_storage_buffer_offset_alignment = 256;
  expect_output(call, reference_output(call), profile);
}

TEST(BindingLimit, SplitsACallAlongAnIndependentAxis) {
  for (const DType dtype : float_types()) {
    for (const Shape& shape : {Shape{8, 16, 256}, Shape{7, 19, 131}}) {
      const HostTensor x = Draws(7).values(dtype, shape);
      for (const OperatorCall& call : std::vector<OperatorCall>{
               {"GlobalAveragePool", {{"x", x}}},
               {"GlobalMaxPool", {{"x", x}}},
               {"LogSoftmax", {{"x", x}}},
               {"LogSoftmax", {{"x", x}}, {{"axis", 1}}},
               {"Pad", {{"data", x}}, {{"pads", {0, 0, 1, 0, 0, 2}}, {"mode", "edge"}}}}) {
        expect_reference_output_with_small_bindings(call);
      }
    }
  }
}

TEST(BindingLimit, SplitsWindowsImagesAndSignals) {
  Draws draws(8);
  const HostTensor x = draws.values(DType::float32, {9, 5, 11, 13});
  const HostTensor signal = draws.values(DType::float32, {700, 4, 2});
  for (const OperatorCall& call : std::vector<OperatorCall>{
           {"AveragePool", {{"x", x}}, {{"kernel_shape", {2, 2}}}},
           {"Resize", {{"x", x}}, {{"scales", {1, 1, 2, 2}}}},
           {"Resize", {{"x", x}}, {{"sizes", {5, 30}}, {"axes", {2, 3}}}},
           {"GridSample", {{"x", x}, {"grid", draws.values(DType::float32, {9, 2, 3, 2})}}},
           {"DFT", {{"input", signal}}},
           {"STFT", {{"signal", signal}}, {{"frame_step", 1}, {"onesided", 0}}}}) {
    expect_reference_output_with_small_bindings(call);
  }
}

TEST(BindingLimit, RefusesWhatCannotBeSplitWithBothSizes) {
  const HostTensor x = tensor({1, 1, 5000}, {0});
  for (const OperatorCall& call :
       std::vector<OperatorCall>{{"GlobalMaxPool", {{"x", x}}},
                                 {"LogSoftmax", {{"x", x}}},
                                 {"MaxUnpool",
                                  {{"x", x}, {"indices", tensor(x.shape(), {0}, DType::int64)}},
                                  {{"kernel_shape", Shape{1}}}}}) {
    EXPECT_THAT(error_message([&] { expect_reference_output_with_small_bindings(call); }),
                AllOf(HasSubstr("20000"), HasSubstr("16384")));
  }
}

}  // namespace
}  // namespace wgk::testing

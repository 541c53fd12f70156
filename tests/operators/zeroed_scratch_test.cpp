#include <gtest/gtest.h>

#include "operators/operator_test.h"
#include "wgk/device.h"

namespace wgk::testing {
namespace {

// The other tests give each call fresh scratch. Here the calls take over each other's.
TEST(ZeroedScratch, ServesOneCallAfterAnother) {
  const Device gpu({.use_tuning = false});
  Draws draws(8);
  for (int round = 0; round < 3; ++round) {
    const HostTensor x = draws.values(DType::float32, {1, 2, 6000});
    const HostTensor indices = cases::generate(
        cases::RandomInteger{.seed = 1U + round, .max = 9000}, DType::int64, x.shape());
    const OperatorCall unpool{
        "MaxUnpool", {{"x", x}, {"indices", indices}}, {{"kernel_shape", Shape{2}}}};
    for (const auto& [call, variant] :
         std::vector<std::pair<OperatorCall, std::string>>{{{"GlobalMaxPool", {{"x", x}}}, "split"},
                                                           {{"LogSoftmax", {{"x", x}}}, "cohort"},
                                                           {unpool, "ranged"}}) {
      const Outputs outputs = gpu.kernel(call.op)({call.inputs.begin(), call.inputs.end()},
                                                  {.attrs = call.attrs, .variant = variant});
      EXPECT_EQ(mismatch(outputs.begin()->second.to_host(), reference_output(call)), "")
          << call.op << ", variant " << variant << ", round " << round;
    }
  }
}

}  // namespace
}  // namespace wgk::testing

#pragma once

#include "gpu/context.h"
#include "harness/sample.h"
#include "harness/test_runs.h"

namespace wgk::harness {

/// Makes each of the case's plan_runs, and judges it.
[[nodiscard]] TestResult test_case(gpu::Context& context, const Sample& sample,
                                   const TestOptions& options);

}  // namespace wgk::harness

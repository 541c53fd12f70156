#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "gpu/context.h"
#include "harness/sample.h"

namespace wgk::harness {

struct TestOptions {
  std::string variant{};       ///< The only one to run, unless it is empty.
  bool always_poison = false;  ///< Even for a package that may count on zeroed outputs.
};

/// One case on one variant.
struct TestRun {
  std::string variant_id;  ///< Empty if no variant took the case.
  bool without_subgroups = false;
  Outcome outcome;
};

/// Its outcome names every run that failed.
struct TestResult : CaseResult {
  using CaseResult::CaseResult;

  std::vector<TestRun> runs{};
};

/// Skips the cases that the options' variant takes neither with subgroups nor without.
[[nodiscard]] SkipRule skip_rule(const TestOptions& options, const plan::DeviceProfile& device);

/// Runs the case on every eligible variant, and again wherever going without subgroups changes
/// the plan.
[[nodiscard]] TestResult test_case(gpu::Context& context, const Sample& sample,
                                   const TestOptions& options);

/// The variants of a package that no case ran on.
struct Coverage {
  std::vector<std::string> unreached;    ///< A fault of the cases or the manifest.
  std::vector<std::string> unavailable;  ///< They are meant for another device.
};

[[nodiscard]] Coverage find_coverage(const Suite& suite, const std::set<std::string>& reached,
                                     const plan::DeviceProfile& device);

}  // namespace wgk::harness

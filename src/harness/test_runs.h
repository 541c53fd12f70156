#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "harness/sample.h"
#include "harness/trial.h"

// Which runs test a case, and what they add up to. Making them is left to whoever has a GPU.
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

/// The trials without subgroups follow those with them.
struct Trials {
  std::vector<Trial> all;
  std::size_t with_subgroups = 0;
};

/// One for every eligible variant, and another wherever going without subgroups changes the plan.
[[nodiscard]] Trials plan_runs(const Sample& sample, const plan::DeviceProfile& device,
                               const std::string& only_variant);

/// `outcomes` has one for each trial.
[[nodiscard]] TestResult test_result(const Sample& sample, const Trials& trials,
                                     const std::vector<Outcome>& outcomes);

/// The variants of a package that no case ran on.
struct Coverage {
  std::vector<std::string> unreached;    ///< A fault of the cases or the manifest.
  std::vector<std::string> unavailable;  ///< They are meant for another device.
};

[[nodiscard]] Coverage find_coverage(const Suite& suite, const std::set<std::string>& reached,
                                     const plan::DeviceProfile& device);

}  // namespace wgk::harness

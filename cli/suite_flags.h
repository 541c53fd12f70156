#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "command_line.h"
#include "harness/clock_waker.h"
#include "harness/sample.h"
#include "shared_options.h"
#include "terminal.h"

namespace wgk::cli {

/// The words that pick cases and a device, which `test`, `bench` and `tune` share.
struct SuiteFlags {
  harness::Selection selection;
  PackageFlags package;
  DeviceFlags device;

  void declare(Command& command);

  /// Prints the notes and warnings of what it loads.
  [[nodiscard]] std::vector<harness::Suite> load(cases::FileKind kind) const;
};

/// Throws Error for a tunable that none of the packages has.
void require_tunables(const std::vector<harness::Suite>& suites, const Attributes& tunables);

void wake_or_warn(harness::ClockWaker& clocks);

/// harness::for_each_sample with a progress bar. Warns if every case was skipped.
void visit_cases(const std::vector<harness::Suite>& suites, const plan::DeviceProfile& device,
                 const harness::SkipRule& skip, const std::function<void(harness::Sample&)>& visit);

/// "failed  ai.onnx.Pad  edge_1d", and below it why. Nothing for a case that passed.
void report_unless_passed(const harness::CaseResult& result, bool json);

/// "WORKGROUP_SIZE=64 UNROLL=4"
[[nodiscard]] std::string format_tunables(const Attributes& tunables);

/// Replaces the file at `path`, unless that is empty.
void save_json(const std::string& path, const lang::Value& json);

/// A table for each suite, whose first column is headed by the operator.
template <typename Result, typename MakeRow>
void print_tables(const std::vector<harness::Suite>& suites, const std::vector<Result>& results,
                  std::vector<std::string> headings, const MakeRow& make_row) {
  headings.emplace(headings.begin());
  for (const harness::Suite& suite : suites) {
    headings.front() = suite.package->id();
    Table table(headings);
    for (const Result& result : results) {
      if (result.suite == &suite) table.add(make_row(result));
    }
    print((&suite == &suites.front() ? "" : "\n") + table.text());
  }
}

template <typename Result>
[[nodiscard]] std::ptrdiff_t count_status(const std::vector<Result>& results,
                                          harness::Status status) {
  return std::ranges::count(results, status, [](const Result& r) { return r.outcome.status; });
}

}  // namespace wgk::cli

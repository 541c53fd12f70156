#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/baseline.h"
#include "harness/sample.h"
#include "harness/timing.h"
#include "wgk/attribute.h"

namespace wgk::runtime {
class Session;
}

namespace wgk::harness {

struct BenchOptions {
  std::string variant{};  ///< Forced, unless it is empty.
  Attributes tunables{};  ///< Each is set for the packages that have it.
  bool call_time = true;
  std::filesystem::path tensor_folder{};  ///< Gets a file for each port, unless it is empty.
};

/// One of a case's own metrics.
struct Rate {
  std::string type;
  double amount = 0;  ///< Per call.
};

struct BenchResult : CaseResult {
  using CaseResult::CaseResult;

  std::string variant_id{};
  Attributes tunables{};  ///< Those that were set, by whomever.
  bool tuned = false;
  std::uint64_t bytes = 0;  ///< That the floor moves.
  std::vector<Rate> rates{};
  std::vector<cases::Output> inferred_outputs{};  ///< Those that ran, if the case lists none.
  /// Absent for a case that was skipped, is wrong, or has nothing to run.
  std::optional<Timing> kernel{};
  std::optional<Timing> floor{};
  std::optional<Timing> call{};
  std::filesystem::path tensor_folder{};  ///< Empty unless its tensors were saved.
  std::optional<Change> change{};         ///< For whoever has a Baseline to set.

  /// Sets the variant, the bytes and the rates.
  void note_plan(const plan::Plan& plan);
  void note_outputs(const Tensors& outputs);

  /// The floor's time over the kernel's. Needs both.
  [[nodiscard]] double efficiency() const { return floor->median_us / kernel->median_us; }
  /// In billions of `amount` a second. Needs the kernel's time.
  [[nodiscard]] double giga_per_second(double amount) const {
    return amount / kernel->median_us / 1e3;
  }
};

/// Skips the cases that the options' variant does not take.
[[nodiscard]] SkipRule skip_rule(const BenchOptions& options, const plan::DeviceProfile& device);

/// Checks the output of the plan that a call would run and, unless it is wrong, times it.
[[nodiscard]] BenchResult bench_case(runtime::Session& session, const Sample& sample,
                                     const BenchOptions& options);

/// Where a port's tensor is saved in `folder`.
[[nodiscard]] std::filesystem::path tensor_file(const std::filesystem::path& folder,
                                                const std::string& port, bool is_output,
                                                const cases::Case& item);

/// The geometric mean over the cases that were timed, if there are any.
[[nodiscard]] std::optional<double> mean_efficiency(const std::vector<BenchResult>& results);

}  // namespace wgk::harness

#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cases/case_file.h"
#include "harness/sample.h"
#include "harness/timing.h"
#include "harness/trial.h"
#include "tuning/records.h"

namespace wgk::gpu {
class Context;
}

namespace wgk::harness {

struct TuneOptions {
  std::string variant{};  ///< The only one to try against the default, unless it is empty.
  /// Replaces the bench file's values for these tunables.
  cases::TunableSpace space{};
  bool dry_run = false;
  /// Tests put a clock of their own here.
  std::function<Timing(Workspace&, const plan::Plan&, const Effort&)> time = time_plan;
};

struct Candidate {
  tuning::Choice choice;
  std::optional<Timing> timing{};  ///< Absent if it was rejected.
  std::string rejection{};
};

enum class RecordChange { none, stored, removed };

[[nodiscard]] std::string_view to_string(RecordChange change);

/// Its outcome is that of the default plan.
struct TuneResult : CaseResult {
  using CaseResult::CaseResult;

  std::string shape_class{};
  /// Each gives the GPU other work than the rest. The default is first.
  std::vector<Candidate> candidates{};
  std::optional<std::size_t> winner{};  ///< Its position, if one clearly beats the default.
  std::optional<Timing> floor{};
  RecordChange record = RecordChange::none;
};

/// Searches variants and tunables case by case, and keeps the records up to date.
class Tuner {
 public:
  Tuner(gpu::Context& context, const tuning::Records& records, TuneOptions options)
      : context_(context), records_(records), options_(std::move(options)) {}

  /// The first case of a shape class decides its record, and a later one removes that record if
  /// it suffers from it. Without expected values, the default's output stands in for them.
  [[nodiscard]] TuneResult tune(Sample& sample);

 private:
  Outcome search(Sample& sample, const std::vector<Trial>& trials, TuneResult& result) const;
  RecordChange update_record(const Sample& sample, const std::vector<Trial>& trials,
                             const TuneResult& result);

  gpu::Context& context_;
  const tuning::Records& records_;
  TuneOptions options_;
  std::set<std::pair<std::string, std::string>> decided_;  ///< Package digests and shape classes.
};

}  // namespace wgk::harness

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cases/case.h"
#include "harness/suite.h"
#include "plan/device_profile.h"
#include "plan/request.h"

namespace wgk::harness {

using cases::Tensors;

/// From least to most telling: a case takes the highest status of its runs.
enum class Status { skipped, passed, unchecked, failed };

[[nodiscard]] std::string_view to_string(Status status);

struct Outcome {
  Status status = Status::skipped;
  std::string detail{};  ///< Why, unless it passed.
};

/// The message of the Error that `action` throws, or "". Rethrows the loss of the device, after
/// which no other case can run either.
std::string error_from(const std::function<void()>& action);

/// The same for an action with an outcome: an Error is its failure.
[[nodiscard]] Outcome attempt(const std::function<Outcome()>& action);

/// A case with its data.
struct Sample {
  const Suite* suite = nullptr;
  const cases::Case* item = nullptr;
  /// Set if it was skipped or has failed already. Then the members below mean nothing.
  std::optional<Outcome> settled{};
  plan::Request request{};
  Tensors inputs{};
  Tensors expected{};  ///< Lacks an output that has neither stored values nor a reference.

  [[nodiscard]] const package::Package& package() const { return *suite->package; }
};

/// What every command reports of a case. Points to the case, which must outlive it.
struct CaseResult {
  explicit CaseResult(const Sample& sample)
      : suite(sample.suite), item(sample.item), outcome(sample.settled.value_or(Outcome{})) {}

  const Suite* suite;
  const cases::Case* item;
  Outcome outcome;
};

/// Passed only if every output was compared with something.
[[nodiscard]] Outcome judge(const Sample& sample, const Tensors& outputs);

/// Given a sample that has its request but no data yet, says why to skip it, or nothing.
using SkipRule = std::function<std::optional<std::string>(const Sample&)>;

/// Why the case is not for this device, whatever the package. Nothing if it is.
[[nodiscard]] std::optional<std::string> reason_to_skip(const cases::Case& item,
                                                        const plan::DeviceProfile& device);

/// Settles a sample that has only its suite and case, or else gives it the rest.
void prepare(Sample& sample, const plan::DeviceProfile& device, const SkipRule& skip);

/// Visits every case in order. Data is made for several cases at once on all cores, but never
/// during a visit, whose timings that would disturb. `skip` may be empty.
void for_each_sample(const std::vector<Suite>& suites, const plan::DeviceProfile& device,
                     const SkipRule& skip, const std::function<void(Sample&)>& visit);

}  // namespace wgk::harness

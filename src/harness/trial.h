#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/sample.h"
#include "plan/plan.h"
#include "tuning/record_file.h"

namespace wgk::harness {

/// One way to run a case: its plan, or the error that stopped it.
struct Trial {
  tuning::Choice choice;
  std::optional<plan::Plan> plan{};
  std::string error{};
};

/// The variants that can be forced on `request`, highest priority first.
[[nodiscard]] std::vector<std::string> eligible_variants(const package::Package& package,
                                                         const plan::Request& request,
                                                         const plan::DeviceProfile& device);

/// Why the variant that `request` forces cannot take it. Nothing if it can, or none is forced.
[[nodiscard]] std::optional<std::string> rejection_of(const package::Package& package,
                                                      const plan::Request& request,
                                                      const plan::DeviceProfile& device);

[[nodiscard]] Trial plan_trial(const Sample& sample, const tuning::Choice& choice,
                               const plan::DeviceProfile& device);

/// A trial for each variant that is eligible with these tunables, or for `only_variant` if that is
/// not empty. If no variant at all is eligible, one that names none and has the error.
[[nodiscard]] std::vector<Trial> plan_trials(const Sample& sample, const Attributes& tunables,
                                             const plan::DeviceProfile& device,
                                             const std::string& only_variant);

/// Equal for two trials of one case if they give the GPU the same work, or fail in the same way.
[[nodiscard]] std::string fingerprint(const Trial& trial);

}  // namespace wgk::harness

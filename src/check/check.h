#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cases/case_file.h"
#include "check/findings.h"
#include "package/package.h"
#include "plan/device_profile.h"
#include "plan/plan.h"

namespace wgk::check {

/// A real device, which is asked only to compile shaders.
struct Compiler {
  plan::DeviceProfile device;
  std::function<void(const plan::Plan&)> compile;  ///< Throws Error.
};

/// How one case planned on one device.
struct CasePlan {
  std::string name;
  std::string device;
  std::string variant_id;  ///< Empty if it was skipped or failed.
  std::vector<plan::Slot> outputs;
  std::string skip_reason;
  std::string error;
};

struct Report {
  Findings findings;
  std::size_t case_count = 0;
  std::size_t shaders_compiled = 0;
  std::vector<CasePlan> plans;  ///< From check_cases only.
};

/// Checks the package's files, then plans its own cases on each device with every variant that
/// takes them. A package that has no template at all is checked as a manifest alone.
[[nodiscard]] Report check_package(const package::Package& package,
                                   const std::vector<plan::DeviceProfile>& devices,
                                   const std::optional<Compiler>& compiler = std::nullopt);

/// Checks the package's files, then plans each of these cases on each device as a call would.
[[nodiscard]] Report check_cases(const package::Package& package, const cases::CaseFile& file,
                                 const std::vector<plan::DeviceProfile>& devices);

}  // namespace wgk::check

#pragma once

#include <map>
#include <optional>
#include <string>

#include "plan/device_profile.h"
#include "plan/plan.h"
#include "wgsl/workgroup_needs.h"

namespace wgk::check {

/// Holds shaders to a device's limits, reading each distinct one once.
class ShaderLimits {
 public:
  /// The first limit that a shader of the plan exceeds, in words.
  [[nodiscard]] std::optional<std::string> excess(const plan::Plan& plan,
                                                  const plan::Limits& limits);

 private:
  std::map<std::string, wgsl::WorkgroupNeeds> needs_;
};

}  // namespace wgk::check

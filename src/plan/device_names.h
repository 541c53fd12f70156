#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "lang/scope.h"
#include "package/requirements.h"
#include "plan/device_profile.h"

namespace wgk::plan {

/// The widest row of workgroups: a longer one is folded into y.
inline constexpr std::int64_t dispatch_fold_width = 65535;

/// The format's helpers, with `device` and the helpers that read it.
[[nodiscard]] lang::Scope device_scope(const DeviceProfile& device);

/// The first requirement that the device does not meet, in words.
[[nodiscard]] std::optional<std::string> unmet_requirement(const package::Requirements& needs,
                                                           const DeviceProfile& device);

}  // namespace wgk::plan

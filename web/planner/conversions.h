#pragma once

#include "lang/value.h"
#include "plan/device_profile.h"
#include "plan/plan.h"
#include "plan/request.h"

// The JSON that crosses to JavaScript. web/src/plan.ts has its types.
namespace wgk::web {

/// Throws Error, naming the field.
[[nodiscard]] plan::Request read_request(const lang::Value& json);
[[nodiscard]] lang::Value to_json(const plan::Request& request);

[[nodiscard]] plan::DeviceProfile read_profile(const lang::Value& json);
[[nodiscard]] lang::Value to_json(const plan::DeviceProfile& device);

[[nodiscard]] lang::Value to_json(const plan::Plan& plan);

}  // namespace wgk::web

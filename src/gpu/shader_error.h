#pragma once

#include <string>
#include <string_view>

#include "plan/plan.h"

namespace wgk::gpu {

/// Turns the compiler's report into a message that names the template's line and shows the WGSL
/// rendered from it.
[[nodiscard]] std::string describe_shader_error(const plan::Shader& shader,
                                                std::string_view report);

/// wgpu's report of any error, on one line.
[[nodiscard]] std::string summarize_report(std::string_view report);

}  // namespace wgk::gpu

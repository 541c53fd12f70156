#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plan/plan.h"

namespace wgk::gpu {

/// Turns the compiler's report into a message that names the template's line and shows the WGSL
/// rendered from it.
[[nodiscard]] std::string describe_shader_error(const plan::Shader& shader,
                                                std::string_view report);

/// Each without the white space at its ends.
[[nodiscard]] std::vector<std::string_view> trimmed_lines(std::string_view text);

}  // namespace wgk::gpu

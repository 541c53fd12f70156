#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"

namespace wgk::plan {

/// Prepends each `enable` line that the shader needs and lacks.
/// Returns the device features that the extensions it uses stand for.
std::vector<std::string> add_enable_lines(Shader& shader);

}  // namespace wgk::plan

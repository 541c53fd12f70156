#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wgk {

/// "\n  did you mean \"axis\"?" for the known name nearest to `typed`, or "" if none is near.
[[nodiscard]] std::string did_you_mean(std::string_view typed,
                                       const std::vector<std::string>& known);

}  // namespace wgk

#pragma once

#include <string>
#include <string_view>

namespace wgk {

/// Has no byte-order mark, and "\n" ends each line.
[[nodiscard]] std::string clean_text(std::string_view text);

}  // namespace wgk

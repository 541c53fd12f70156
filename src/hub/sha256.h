#pragma once

#include <string>
#include <string_view>

namespace wgk::hub {

/// The hash as metadata.json spells it.
[[nodiscard]] std::string sha256_base64(std::string_view bytes);
[[nodiscard]] std::string sha256_hex(std::string_view bytes);

}  // namespace wgk::hub

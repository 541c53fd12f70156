#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "lang/value.h"

namespace wgk::lang {

/// Keeps key order. Throws Error with the line and column, also for a key that an object repeats.
[[nodiscard]] Value parse_json(std::string_view text);

/// The same from a file, which errors name.
[[nodiscard]] Value read_json_file(const std::filesystem::path& path);

/// On one line if `indent` is 0. Undefined members are left out; NaN and infinities are null.
[[nodiscard]] std::string to_json(const Value& value, int indent = 0);

}  // namespace wgk::lang

#pragma once

#include <string>
#include <string_view>

#include "lang/value.h"

// Values as text and numbers, by JavaScript's rules, which published packages rely on.
namespace wgk::lang {

/// The shortest text that reads back the same: "8", "0.00001", "1e-7", "NaN".
[[nodiscard]] std::string format_number(double number);

/// Booleans are 0 and 1, none is 0, a string is parsed, and undefined is NaN.
[[nodiscard]] double to_number(const Value& value);

/// What `{{ value }}` prints.
[[nodiscard]] std::string to_printed_text(const Value& value);

/// What `~` and `join` make of it: a whole float has no ".0", and a list no brackets.
[[nodiscard]] std::string to_joined_text(const Value& value);

}  // namespace wgk::lang

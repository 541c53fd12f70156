#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "lang/value.h"

namespace wgk::lang {

struct JsonStyle {
  std::size_t indent = 0;  ///< 0 writes one line.
  std::string_view item_separator = ", ";
  std::string_view key_separator = ": ";
  std::string_view undefined = "null";
  bool skip_undefined_members = false;
  bool ascii_only = false;
  bool sort_keys = false;
  bool limit_size = true;  ///< To max_value_bytes.
};

/// Throws Error for a tuple, a function or a namespace.
[[nodiscard]] std::string write_json(const Value& value, const JsonStyle& style);

}  // namespace wgk::lang

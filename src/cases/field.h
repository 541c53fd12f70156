#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/fail.h"
#include "lang/value.h"

namespace wgk::cases {

/// A JSON value and its path, which its errors begin with.
struct Field {
  lang::Value value;
  std::string path;

  explicit operator bool() const { return !value.is_undefined(); }

  [[nodiscard]] Field operator[](std::string_view key) const {
    return {value[key], fmt::format("{}{}{}", path, path.empty() ? "" : ".", key)};
  }

  template <typename Convert>
  [[nodiscard]] auto as(const Convert& convert) const {
    return at_place(path, [&] { return std::invoke(convert, value); });
  }
  [[nodiscard]] std::string text() const { return as(&lang::Value::as_string); }
  [[nodiscard]] double number() const { return as(&lang::Value::as_number); }
  [[nodiscard]] double number_or(double other) const { return *this ? number() : other; }
  [[nodiscard]] std::int64_t integer() const { return as(&lang::Value::as_integer); }
  [[nodiscard]] bool flag_or(bool other) const { return *this ? as(&lang::Value::as_bool) : other; }

  [[nodiscard]] std::vector<Field> items() const {
    std::vector<Field> fields;
    for (const auto& item : as(&lang::Value::as_list)) {
      fields.push_back({item, fmt::format("{}[{}]", path, fields.size())});
    }
    return fields;
  }
  /// None if it is absent.
  [[nodiscard]] std::vector<std::string> keys() const {
    if (!*this) return {};
    auto names = as(&lang::Value::as_object).keys();
    std::erase(names, "$comment");
    return names;
  }
};

}  // namespace wgk::cases

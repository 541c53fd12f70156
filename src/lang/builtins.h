#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "lang/limits.h"
#include "lang/value.h"

// The language's own filters, tests and methods.
namespace wgk::lang {

struct Arguments {
  List positional{};
  Object keywords{};

  /// The argument at `index`, else the one called `name`, else `otherwise`.
  [[nodiscard]] Value get(std::size_t index, std::string_view name, const Value& otherwise) const;
  [[nodiscard]] Value named(std::string_view name, const Value& otherwise) const;
  [[nodiscard]] const Value& required(std::size_t index) const;
};

/// `operand | name`, or `operand | name(arguments)` unless `arguments` is null.
[[nodiscard]] Value apply_filter(std::string_view name, const Value& operand,
                                 const Arguments* arguments, Budget& budget);

/// `operand is name`. Only `equalto` and `eq` read `other`, which `selectattr` supplies.
[[nodiscard]] bool apply_test(std::string_view name, const Value& operand,
                              const Value* other = nullptr);

using Builtin = Value (*)(const Value& self, const Arguments& arguments);

/// Null if a string or object has no such method, and for any other value.
[[nodiscard]] Builtin find_method(const Value& receiver, std::string_view name);
/// The same as a function, or undefined.
[[nodiscard]] Value bind_method(const Value& receiver, std::string_view name);

[[nodiscard]] List characters_of(std::string_view text);
[[nodiscard]] std::string join_items(const List& items, std::string_view separator);

/// `items` in the order of their `keys`, which are all numbers or all strings. Stable.
[[nodiscard]] List sort_by(const List& items, List keys, bool case_sensitive, bool descending);

}  // namespace wgk::lang

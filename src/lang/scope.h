#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lang/value.h"

namespace wgk::lang {

/// Names and their values, in front of those of a parent that must outlive this scope.
class Scope {
 public:
  explicit Scope(const Scope* parent = nullptr) : parent_(parent) {}

  void set(std::string name, Value value);

  /// Null if neither this scope nor a parent has the name.
  [[nodiscard]] const Value* find(std::string_view name) const;

  /// Every visible name.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  const Scope* parent_;
  Object variables_;
};

/// The format's helpers that need no device: `ceilDiv`, `numel`, `broadcastShape` and the rest.
[[nodiscard]] const Scope& helper_scope();

}  // namespace wgk::lang

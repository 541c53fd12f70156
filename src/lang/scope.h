#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lang/limits.h"
#include "lang/value.h"

namespace wgk::lang {

/// Names and their values, in front of those of a parent that must outlive this scope.
class Scope {
 public:
  explicit Scope(const Scope* parent = nullptr)
      : Scope(parent, parent != nullptr ? parent->budget_ : nullptr) {}

  /// All that is evaluated or rendered in this scope and its children draws on `budget`, so that
  /// many expressions together cannot take more than one may. Without it, each gets its own.
  Scope(const Scope* parent, Budget* budget) : parent_(parent), budget_(budget) {}

  void set(std::string name, Value value);

  /// Null if neither this scope nor a parent has the name.
  [[nodiscard]] const Value* find(std::string_view name) const;

  /// Every visible name.
  [[nodiscard]] std::vector<std::string> names() const;

  [[nodiscard]] Budget* budget() const { return budget_; }

 private:
  const Scope* parent_;
  Budget* budget_;
  Object variables_;
};

/// The format's helpers that need no device: `ceilDiv`, `numel`, `broadcastShape` and the rest.
[[nodiscard]] const Scope& helper_scope();

}  // namespace wgk::lang

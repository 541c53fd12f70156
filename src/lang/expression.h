#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lang/scope.h"
#include "lang/value.h"

namespace wgk::lang {

/// A name that an expression or template reads from its scope.
struct NameUse {
  std::string name;
  std::string member;              ///< `SIZE` in `tunables.SIZE`; empty if no fixed member follows.
  bool only_tested = false;        ///< It stands before `is defined` or `is undefined`.
  const char* position = nullptr;  ///< Of the first such use, for Template::place_of.
};

/// The inside of a Jinja `{{ }}`, as a manifest uses it. Immutable and cheap to copy.
class Expression {
 public:
  /// Throws Error with the column of a syntax error.
  explicit Expression(std::string source);

  /// A number in the result is an integer exactly when it is whole.
  /// Throws Error for an unknown name, even in an untaken branch, unless it is only tested.
  [[nodiscard]] Value evaluate(const Scope& scope) const;

  [[nodiscard]] const std::string& source() const;
  [[nodiscard]] const std::vector<NameUse>& names() const;

 private:
  struct Parsed;
  std::shared_ptr<const Parsed> parsed_;
};

}  // namespace wgk::lang

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lang/expression.h"
#include "lang/scope.h"
#include "lang/value.h"

namespace wgk::package {

class Node;

/// A JSON value in which every string is an expression. Immutable and cheap to copy.
class Formula {
 public:
  /// Throws Error if the node is left out or an expression is malformed.
  explicit Formula(const Node& node);

  /// An Error begins with the formula's place.
  [[nodiscard]] lang::Value evaluate(const lang::Scope& scope) const;

  /// "my.Scale/manifest.json: variants[1].when[0]"
  [[nodiscard]] const std::string& place() const;
  /// As the file spells it.
  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] const std::vector<lang::NameUse>& names() const;
  [[nodiscard]] bool reads(std::string_view name) const;

 private:
  struct Parsed;
  std::shared_ptr<const Parsed> parsed_;
};

}  // namespace wgk::package

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lang/limits.h"
#include "lang/scope.h"
#include "package/formula.h"
#include "package/manifest.h"

namespace wgk::plan {

/// The names of one level of a manifest (request, variant, repeat group or pass), in front of
/// those of the levels around it. All the levels of a plan draw on one budget.
class Level {
 public:
  Level(const lang::Scope& base, lang::Budget& budget) : scope_(&base, &budget) {}
  explicit Level(const Level* parent) : parent_(parent), scope_(&parent->scope_) {}
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;

  void set(std::string name, lang::Value value) { scope_.set(std::move(name), std::move(value)); }
  /// Undefined if there is no such name.
  [[nodiscard]] lang::Value get(std::string_view name) const;

  void derive(const package::Derive& entry);
  void derive(const std::vector<package::Derive>& entries);

  // An Error begins with the formula's place.
  [[nodiscard]] lang::Value evaluate(const package::Formula& formula);
  [[nodiscard]] bool flag(const package::Formula& formula);
  [[nodiscard]] std::int64_t count(const package::Formula& formula, std::int64_t limit);
  /// A number stands for a shape of one axis.
  [[nodiscard]] Shape shape(const package::Formula& formula);

  /// Everything that a template sees.
  [[nodiscard]] const lang::Scope& scope();
  [[nodiscard]] lang::Budget& budget() const { return *scope_.budget(); }

 private:
  void collect_derived(lang::Object& all) const;

  const Level* parent_ = nullptr;
  lang::Scope scope_;
  lang::Object derived_;
};

}  // namespace wgk::plan

#include "plan/level.h"

#include "core/fail.h"
#include "core/shape.h"

namespace wgk::plan {

lang::Value Level::get(std::string_view name) const {
  const lang::Value* value = scope_.find(name);
  return value != nullptr ? *value : lang::Value();
}

void Level::derive(const package::Derive& entry) {
  const lang::Value value = evaluate(entry.formula);
  derived_.set(entry.name, value);
  scope_.set(entry.name, value);
}

void Level::derive(const std::vector<package::Derive>& entries) {
  for (const package::Derive& entry : entries) derive(entry);
}

lang::Value Level::evaluate(const package::Formula& formula) {
  // Gathering the `derive` namespace takes time, and few formulas read it.
  return formula.evaluate(formula.reads("derive") ? scope() : scope_);
}

bool Level::flag(const package::Formula& formula) {
  const lang::Value value = evaluate(formula);
  return at_place(formula.place(), [&] { return value.as_bool(); });
}

std::int64_t Level::count(const package::Formula& formula, std::int64_t limit) {
  const lang::Value value = evaluate(formula);
  return at_place(formula.place(), [&] {
    const std::int64_t number = value.as_integer();
    if (number < 0 || number > limit) fail("found {}, expected 0 to {}", number, limit);
    return number;
  });
}

Shape Level::shape(const package::Formula& formula) {
  const lang::Value value = evaluate(formula);
  return at_place(formula.place(), [&] {
    Shape sizes = value.is_number() ? Shape{value.as_integer()} : value.as_integers();
    static_cast<void>(element_count(sizes));
    return sizes;
  });
}

const lang::Scope& Level::scope() {
  lang::Object all;
  collect_derived(all);
  budget().spend_steps(static_cast<double>(all.size()));
  scope_.set("derive", std::move(all));
  return scope_;
}

void Level::collect_derived(lang::Object& all) const {
  if (parent_ != nullptr) parent_->collect_derived(all);
  for (const auto& [name, value] : derived_) all.set(name, value);
}

}  // namespace wgk::plan

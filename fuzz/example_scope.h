#pragma once

#include "lang/json.h"
#include "lang/scope.h"

namespace wgk::fuzz {

/// The helpers, and the variables that the generated seeds use.
/// Most of `budget` is spent at once, so that an input that would exhaust it ends sooner.
inline lang::Scope example_scope(lang::Budget& budget) {
  static const lang::Value variables = lang::read_json_file("tests/jinja/scope.json");
  budget.spend_steps(0.98 * lang::max_steps);
  lang::Scope scope(&lang::helper_scope(), &budget);
  for (const auto& [name, value] : variables.as_object()) scope.set(name, value);
  return scope;
}

}  // namespace wgk::fuzz

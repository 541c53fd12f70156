#include "lang/scope.h"

#include <utility>

namespace wgk::lang {

void Scope::set(std::string name, Value value) {
  variables_.set(std::move(name), std::move(value));
}

const Value* Scope::find(std::string_view name) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->parent_) {
    if (const Value* value = scope->variables_.find(name)) return value;
  }
  return nullptr;
}

std::vector<std::string> Scope::names() const {
  Object visible;
  for (const Scope* scope = this; scope != nullptr; scope = scope->parent_) {
    for (const auto& [name, value] : scope->variables_) visible.set(name, value);
  }
  return visible.keys();
}

}  // namespace wgk::lang

#include "package/formula.h"

#include <algorithm>

#include "core/fail.h"
#include "lang/json.h"
#include "package/node.h"

namespace wgk::package {
namespace {

using lang::Value;

/// `json` with each string, in the order written, replaced by what `replace` makes of it.
template <typename Replace>
Value map_strings(const Value& json, const Replace& replace) {
  if (json.is_string()) return replace(json.as_string());
  if (json.is_list()) {
    lang::List items;
    for (const Value& item : json.as_list()) items.push_back(map_strings(item, replace));
    return items;
  }
  if (json.is_object()) {
    lang::Object members;
    for (const auto& [key, value] : json.as_object()) members.set(key, map_strings(value, replace));
    return members;
  }
  return json;
}

}  // namespace

struct Formula::Parsed {
  Value json;
  std::string place;
  std::string text;
  std::vector<lang::Expression> expressions;  ///< One for each string in `json`.
  std::vector<lang::NameUse> names;
};

Formula::Formula(const Node& node) {
  const Value json = node.required().value();
  auto parsed = std::make_shared<Parsed>();
  parsed->json = json;
  parsed->place = node.place();
  parsed->text = json.is_string() ? json.as_string() : lang::to_json(json);
  at_place(node.place(), [&] {
    map_strings(json, [&](const std::string& source) {
      const auto& names = parsed->expressions.emplace_back(source).names();
      parsed->names.insert(parsed->names.end(), names.begin(), names.end());
      return Value();
    });
  });
  parsed_ = std::move(parsed);
}

Value Formula::evaluate(const lang::Scope& scope) const {
  auto expression = parsed_->expressions.begin();
  return at_place(place(), [&] {
    return map_strings(parsed_->json,
                       [&](const std::string&) { return (expression++)->evaluate(scope); });
  });
}

const std::string& Formula::place() const {
  return parsed_->place;
}

const std::string& Formula::text() const {
  return parsed_->text;
}

const std::vector<lang::NameUse>& Formula::names() const {
  return parsed_->names;
}

bool Formula::reads(std::string_view name) const {
  return std::ranges::any_of(names(), [&](const lang::NameUse& use) { return use.name == name; });
}

}  // namespace wgk::package

#include "package/expansion.h"

#include <string_view>
#include <utility>

#include "core/fail.h"
#include "lang/convert.h"
#include "lang/expression.h"
#include "lang/text.h"

namespace wgk::package {
namespace {

constexpr std::string_view loop_prefix = "$for ";

lang::Value evaluate_in_source(std::string_view source, const lang::Scope& scope) {
  return at_place(lang::abbreviate(source), [&] {
    scope.budget()->spend_steps(static_cast<double>(source.size()));
    lang::Value value = lang::Expression(std::string(source)).evaluate(scope);
    if (value.is_undefined()) fail("the value is undefined");
    scope.budget()->spend_on_making(value.size_bytes());
    return value;
  });
}

}  // namespace

void merge_member(lang::Object& into, const std::string& key, const lang::Value& later) {
  const lang::Value* earlier = into.find(key);
  if (earlier != nullptr && earlier->is_object() && later.is_object()) {
    lang::Object members = earlier->as_object();
    for (const auto& [name, value] : later.as_object()) merge_member(members, name, value);
    into.set(key, std::move(members));
  } else if (earlier != nullptr && earlier->is_list() && later.is_list()) {
    lang::List items = earlier->as_list();
    items.insert(items.end(), later.as_list().begin(), later.as_list().end());
    into.set(key, std::move(items));
  } else {
    into.set(key, later);
  }
}

void Expansion::define(const lang::Value& names) {
  was_used_ = true;
  for (const auto& [name, value] : names.as_object()) names_.set(name, expand(value, names_));
}

void Expansion::add(lang::Object& document, const std::string& key, const lang::Value& value) {
  add(document, key, value, names_);
}

void Expansion::add(lang::Object& into, const std::string& key, const lang::Value& value,
                    const lang::Scope& scope) {
  const auto merge = [&](const std::string& name, const lang::Value& member) {
    if (const lang::Value* earlier = into.find(name))
      budget_.spend_on_making(earlier->size_bytes());
    merge_member(into, name, member);
  };
  if (!key.starts_with(loop_prefix)) {
    const std::string name = lang::to_joined_text(substitute(key, scope));
    merge(name, expand(value, scope));
    return;
  }
  for (const lang::Value& copy : repeat(key, value, scope)) {
    at_place(key, [&] {
      for (const auto& [name, member] : copy.as_object()) merge(name, member);
    });
  }
}

void Expansion::append(lang::List& into, const lang::Value& item, const lang::Scope& scope) {
  if (item.is_object() && item.as_object().size() == 1) {
    const auto& [key, body] = *item.as_object().begin();
    if (key.starts_with(loop_prefix)) {
      const lang::List copies = repeat(key, body, scope);
      into.insert(into.end(), copies.begin(), copies.end());
      return;
    }
  }
  into.push_back(expand(item, scope));
}

lang::Value Expansion::expand(const lang::Value& value, const lang::Scope& scope) {
  budget_.spend_steps(1);
  if (value.is_string()) return substitute(value.as_string(), scope);
  if (value.is_list()) {
    lang::List items;
    for (const lang::Value& item : value.as_list()) append(items, item, scope);
    return items;
  }
  if (!value.is_object()) return value;
  lang::Object members;
  for (const auto& [key, member] : value.as_object()) add(members, key, member, scope);
  return members;
}

lang::Value Expansion::substitute(const std::string& text, const lang::Scope& scope) {
  if (!was_used_) return text;
  std::string result;
  std::string_view rest = text;
  for (auto open = rest.find("${"); open != std::string_view::npos; open = rest.find("${")) {
    const std::size_t close = rest.find('}', open);
    if (close == std::string_view::npos) fail("\"{}\" lacks a }}", lang::abbreviate(text));
    lang::Value value = evaluate_in_source(rest.substr(open + 2, close - open - 2), scope);
    if (close + 1 - open == text.size()) return value;
    result.append(rest.substr(0, open)).append(lang::to_joined_text(value));
    rest.remove_prefix(close + 1);
  }
  budget_.spend_on_making(static_cast<double>(sizeof(lang::Value) + text.size()));
  return result.append(rest);
}

lang::List Expansion::repeat(const std::string& header, const lang::Value& body,
                             const lang::Scope& scope) {
  was_used_ = true;
  return at_place(header, [&] {
    const std::string_view clause = std::string_view(header).substr(loop_prefix.size());
    const std::size_t in = clause.find(" in ");
    if (in == std::string_view::npos) fail("expected \"$for NAME in LIST\"");
    const std::string_view names = clause.substr(0, in);
    const std::size_t comma = names.find(',');
    const lang::Value items = evaluate_in_source(clause.substr(in + 4), scope);

    lang::Scope inner(&scope);
    lang::List copies;
    for (const lang::Value& item : items.as_list()) {
      inner.set(std::string(names.substr(0, comma)), item);
      if (comma != std::string_view::npos) {
        inner.set(std::string(lang::trim_start(names.substr(comma + 1))), copies.size());
      }
      copies.push_back(expand(body, inner));
      budget_.spend_on_making(copies.back().size_bytes());
    }
    return copies;
  });
}

}  // namespace wgk::package

#include "lang/attributes.h"

#include <limits>
#include <variant>

#include "core/fail.h"

namespace wgk::lang {
namespace {

struct ToValue {
  Value operator()(const auto& scalar) const { return scalar; }

  Value operator()(const Attribute::List& attributes) const {
    List items;
    items.reserve(attributes.size());
    for (const Attribute& item : attributes) items.push_back(std::visit(*this, item.value()));
    return items;
  }

  Value operator()(const Attribute::Members& attributes) const {
    Object members;
    for (const auto& [key, member] : attributes)
      members.set(key, std::visit(*this, member.value()));
    return members;
  }
};

Attribute to_attribute(const Value& value) {
  if (value.is_bool()) return value.as_bool();
  if (value.is_number()) return value.as_number();
  if (value.is_string()) {
    const std::optional<double> number = non_finite_named(value.as_string());
    return number ? Attribute(*number) : Attribute(value.as_string());
  }
  if (value.is_object()) {
    Attribute::Members members;
    for (const auto& [key, member] : value.as_object())
      members.emplace_back(key, to_attribute(member));
    return Attribute::object(std::move(members));
  }
  if (!value.is_list()) {
    fail("expected a boolean, a number, a string, a list or an object, found {}", describe(value));
  }
  Attribute::List items;
  items.reserve(value.as_list().size());
  for (const Value& item : value.as_list()) items.push_back(to_attribute(item));
  return items;
}

}  // namespace

std::optional<double> non_finite_named(std::string_view text) {
  if (text == "NaN") return std::numeric_limits<double>::quiet_NaN();
  if (text == "Infinity") return std::numeric_limits<double>::infinity();
  if (text == "-Infinity") return -std::numeric_limits<double>::infinity();
  return std::nullopt;
}

Object to_object(const Attributes& attributes) {
  Object object;
  for (const auto& [name, attribute] : attributes) {
    object.set(name, std::visit(ToValue{}, attribute.value()));
  }
  return object;
}

Attributes to_attributes(const Object& object) {
  Attributes attributes;
  for (const Object::Member& member : object) {
    attributes.emplace(member.first,
                       at_place(member.first, [&] { return to_attribute(member.second); }));
  }
  return attributes;
}

}  // namespace wgk::lang

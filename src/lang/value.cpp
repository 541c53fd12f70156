#include "lang/value.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "lang/limits.h"

namespace wgk::lang {
namespace {

/// A payload's own fields, its reference counts and the allocator's overhead.
constexpr double payload_bytes = 96;
constexpr double key_bytes = 96;

bool is_whole(double number) {
  return std::isfinite(number) && std::trunc(number) == number;
}

bool needs_retagging(const Value& value) {
  if (value.is_number()) return value.is_integer() != is_whole(value.as_number());
  if (value.is_list()) return std::ranges::any_of(value.as_list(), needs_retagging);
  return value.is_object() &&
         std::ranges::any_of(value.as_object(), needs_retagging, &Object::Member::second);
}

}  // namespace

Value::Value(double number) : Value(is_whole(number) ? Kind::integer : Kind::floating, number) {}

Value::Value(const char* text) : Value(std::string(text)) {}

Value::Value(std::string_view text) : Value(std::string(text)) {}

Value::Value(std::string text)
    : Value(Kind::string, payload_bytes + static_cast<double>(text.size())) {
  payload_ = std::make_shared<std::string>(std::move(text));
}

Value::Value(List items) : Value(Kind::list, payload_bytes) {
  depth_ = 1;
  for (const Value& item : items) account_for(item);
  payload_ = std::make_shared<List>(std::move(items));
}

Value::Value(Object members) : Value(Kind::object, payload_bytes) {
  depth_ = 1;
  for (const auto& [key, member] : members) {
    number_ += key_bytes + static_cast<double>(key.size());
    account_for(member);
  }
  payload_ = std::make_shared<Object>(std::move(members));
}

Value::Value(Function function) : Value(Kind::function, payload_bytes) {
  account_for(function.captured);
  payload_ = std::make_shared<Function>(std::move(function));
}

Value Value::tuple(List items) {
  Value value(std::move(items));
  value.is_tuple_ = true;
  return value;
}

Value Value::name_space(Object members) {
  Value value(Kind::name_space, payload_bytes);
  value.payload_ = std::make_shared<Object>(std::move(members));
  return value;
}

void Value::account_for(const Value& part) {
  if (part.depth_ >= max_value_depth) {
    fail("lists and objects nest deeper than the limit of {}", max_value_depth);
  }
  depth_ = std::max(depth_, static_cast<std::uint8_t>(part.depth_ + 1));
  number_ += part.size_bytes();
}

void Value::expect(Kind kind, std::string_view expected) const {
  if (kind_ != kind) fail("expected {}, found {}", expected, describe(*this));
}

bool Value::as_bool() const {
  expect(Kind::boolean, "true or false");
  return number_ != 0;
}

double Value::as_number() const {
  if (!is_integer()) expect(Kind::floating, "a number");
  return number_;
}

std::int64_t Value::as_integer() const {
  if (!is_number() || !is_whole(number_)) fail("expected an integer, found {}", describe(*this));
  if (std::abs(number_) > 0x1p53) {
    fail("expected an integer of at most 2^53 in size, found {}", describe(*this));
  }
  return static_cast<std::int64_t>(number_);
}

std::vector<std::int64_t> Value::as_integers() const {
  std::vector<std::int64_t> integers;
  integers.reserve(as_list().size());
  for (const Value& item : as_list()) integers.push_back(item.as_integer());
  return integers;
}

const std::string& Value::as_string() const {
  expect(Kind::string, "a string");
  return *static_cast<const std::string*>(payload_.get());
}

const List& Value::as_list() const {
  expect(Kind::list, "a list");
  return *static_cast<const List*>(payload_.get());
}

const Object& Value::as_object() const {
  expect(Kind::object, "an object");
  return *static_cast<const Object*>(payload_.get());
}

const Function& Value::as_function() const {
  expect(Kind::function, "a function");
  return *static_cast<const Function*>(payload_.get());
}

Object& Value::as_namespace() const {
  expect(Kind::name_space, "a namespace");
  return *static_cast<Object*>(payload_.get());
}

const Value& Value::operator[](std::string_view key) const {
  static const Value undefined;
  const Value* member = is_object() ? as_object().find(key) : nullptr;
  return member != nullptr ? *member : undefined;
}

Object::Object(std::initializer_list<Member> members) {
  members_.reserve(members.size());
  for (const auto& [key, value] : members) set(key, value);
}

std::size_t Object::position_of(std::string_view key) const {
  if (positions_.empty()) {
    return std::ranges::find(members_, key, &Member::first) - members_.begin();
  }
  const auto found = positions_.find(key);
  return found != positions_.end() ? found->second : size();
}

const Value* Object::find(std::string_view key) const {
  const std::size_t position = position_of(key);
  return position < size() ? &members_[position].second : nullptr;
}

void Object::set(std::string key, Value value) {
  if (const std::size_t position = position_of(key); position < size()) {
    members_[position].second = std::move(value);
    return;
  }
  members_.emplace_back(std::move(key), std::move(value));

  constexpr std::size_t most_to_scan = 32;
  if (size() <= most_to_scan) return;
  for (std::size_t i = positions_.size(); i < size(); ++i) positions_.emplace(members_[i].first, i);
}

std::vector<std::string> Object::keys() const {
  std::vector<std::string> keys;
  keys.reserve(size());
  for (const Member& member : members_) keys.push_back(member.first);
  return keys;
}

bool is_truthy(const Value& value) {
  if (value.is_bool()) return value.as_bool();
  if (value.is_number()) return value.as_number() != 0 && !std::isnan(value.as_number());
  if (value.is_string()) return !value.as_string().empty();
  if (value.is_list()) return !value.as_list().empty();
  if (value.is_object()) return !value.as_object().empty();
  return !value.is_undefined() && !value.is_none();
}

Value retagged(const Value& value) {
  if (!needs_retagging(value)) return value;
  if (value.is_number()) return value.as_number();
  if (value.is_list()) {
    List items = value.as_list();
    for (Value& item : items) item = retagged(item);
    return items;
  }
  Object members;
  for (const auto& [key, member] : value.as_object()) members.set(key, retagged(member));
  return members;
}

}  // namespace wgk::lang

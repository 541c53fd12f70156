#include "package/node.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/suggest.h"

namespace wgk::package {

Node Node::child(lang::Value value, std::string_view step) const {
  Node node(std::move(value), fmt::format("{}{}", place_, step), *warnings_);
  node.is_root_ = false;
  return node;
}

Node Node::operator[](std::string_view key) const {
  if (*this) at_place(place_, [&] { static_cast<void>(value_.as_object()); });
  Node member = child(value_[key], fmt::format("{}{}", is_root_ ? ": " : ".", key));
  member.key_ = key;
  return member;
}

Node Node::or_default(lang::Value fallback) const {
  Node node = *this;
  if (!node) node.value_ = std::move(fallback);
  return node;
}

void Node::expect_at_most(std::size_t limit, std::size_t count) const {
  if (count > limit) fail("{}: there are {} entries; the limit is {}", place_, count, limit);
}

std::vector<Node> Node::members(std::size_t limit) const {
  std::vector<Node> nodes;
  if (!*this) return nodes;
  expect_at_most(limit, at_place(place_, [&] { return value_.as_object().size(); }));
  for (const auto& [key, value] : value_.as_object()) nodes.push_back((*this)[key]);
  return nodes;
}

std::vector<Node> Node::items(std::size_t limit) const {
  std::vector<Node> nodes;
  if (!*this) return nodes;
  expect_at_most(limit, at_place(place_, [&] { return value_.as_list().size(); }));
  for (const lang::Value& item : value_.as_list()) {
    nodes.push_back(child(item, fmt::format("[{}]", nodes.size())));
  }
  return nodes;
}

Node Node::required() const {
  if (!*this) refuse("this key is required");
  return *this;
}

std::string Node::text() const {
  const lang::Value value = required().value_;
  return at_place(place_, [&] { return value.as_string(); });
}

std::string Node::text_or(std::string_view fallback) const {
  return *this ? text() : std::string(fallback);
}

std::string Node::name() const {
  std::string name = text();
  if (name.empty() || name.size() > max_name_length) {
    fail("{}: a name must have from 1 to {} characters", place_, max_name_length);
  }
  return name;
}

std::string Node::name_or(std::string_view fallback) const {
  return *this ? name() : std::string(fallback);
}

std::vector<std::string> Node::texts() const {
  std::vector<std::string> all;
  for (const Node& item : items()) all.push_back(item.text());
  return all;
}

std::string Node::one_of(std::initializer_list<std::string_view> choices) const {
  std::string chosen = text();
  if (std::ranges::count(choices, chosen) == 0) {
    fail("{}: found {}, expected one of {}", place_, lang::describe(value_),
         fmt::join(choices.begin(), choices.end(), ", "));
  }
  return chosen;
}

bool Node::flag_or(bool fallback) const {
  return *this ? at_place(place_, [&] { return value_.as_bool(); }) : fallback;
}

double Node::number() const {
  const lang::Value value = required().value_;
  return at_place(place_, [&] { return value.as_number(); });
}

std::int64_t Node::integer() const {
  const lang::Value value = required().value_;
  return at_place(place_, [&] { return value.as_integer(); });
}

DType Node::dtype() const {
  const std::string name = text();
  return at_place(place_, [&] { return parse_dtype(name); });
}

void Node::expect_keys(std::initializer_list<std::string_view> known) const {
  if (!*this) return;
  for (const std::string& key : at_place(place_, [&] { return value_.as_object().keys(); })) {
    if (std::ranges::count(known, key) > 0 || warnings_->size() >= max_warnings) continue;
    warn(fmt::format("unknown key \"{}\"{}", key, did_you_mean(key, {known.begin(), known.end()})));
  }
}

void Node::warn(std::string_view message) const {
  if (warnings_->size() < max_warnings) {
    warnings_->push_back(fmt::format("{}: {}", place_, message));
  }
}

void Node::refuse(std::string_view message) const {
  fail("{}: {}", place_, message);
}

}  // namespace wgk::package

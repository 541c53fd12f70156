#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace wgk {

/// The value of an attribute, argument or tunable: a flag, a number, text, or a list or object of
/// those. Numbers are doubles, as they are in a manifest.
class Attribute {
 public:
  using List = std::vector<Attribute>;
  using Members = std::vector<std::pair<std::string, Attribute>>;
  using Value = std::variant<bool, double, std::string, List, Members>;

  Attribute(bool flag) : value_(flag) {}
  template <typename Number>
    requires std::integral<Number> || std::floating_point<Number>
  Attribute(Number number) : value_(static_cast<double>(number)) {}
  Attribute(const char* text) : value_(std::string(text)) {}
  Attribute(std::string text) : value_(std::move(text)) {}
  Attribute(std::initializer_list<Attribute> items) : value_(std::in_place_type<List>, items) {}
  template <typename Item>
  Attribute(const std::vector<Item>& items)
      : value_(std::in_place_type<List>, items.begin(), items.end()) {}

  /// Packages take a tensor attribute as an object with `dtype`, `shape` and `values`.
  [[nodiscard]] static Attribute object(Members members) {
    Attribute attribute(false);
    attribute.value_ = std::move(members);
    return attribute;
  }

  [[nodiscard]] const Value& value() const { return value_; }

 private:
  Value value_;
};

using Attributes = std::map<std::string, Attribute, std::less<>>;

}  // namespace wgk

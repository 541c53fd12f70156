#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lang/value.h"
#include "package/size_limits.h"
#include "wgk/host_tensor.h"

namespace wgk::package {

/// A JSON value that knows where it stands, so that every complaint about it names the place.
class Node {
 public:
  /// The root of `file`. `warnings` must outlive this node and those reached from it.
  Node(lang::Value value, std::string file, std::vector<std::string>& warnings)
      : value_(std::move(value)), place_(std::move(file)), warnings_(&warnings) {}

  /// False for a member that the file leaves out.
  explicit operator bool() const { return !value_.is_undefined(); }
  [[nodiscard]] const lang::Value& value() const { return value_; }
  /// "my.Scale/manifest.json: variants[1].when[0]"
  [[nodiscard]] const std::string& place() const { return place_; }
  /// Its name in the object that holds it.
  [[nodiscard]] const std::string& key() const { return key_; }

  [[nodiscard]] Node operator[](std::string_view key) const;
  /// This node, holding `fallback` if it is left out.
  [[nodiscard]] Node or_default(lang::Value fallback) const;
  /// Both are empty for a node that is left out.
  [[nodiscard]] std::vector<Node> members(std::size_t limit = max_entries) const;
  [[nodiscard]] std::vector<Node> items(std::size_t limit = max_entries) const;

  // Each throws Error for another kind, and for a node that is left out unless there is a default.
  [[nodiscard]] Node required() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string text_or(std::string_view fallback) const;
  /// Text that is neither empty nor very long.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string name_or(std::string_view fallback) const;
  [[nodiscard]] std::vector<std::string> texts() const;
  [[nodiscard]] std::string one_of(std::initializer_list<std::string_view> choices) const;
  [[nodiscard]] bool flag_or(bool fallback) const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] DType dtype() const;

  /// Warns of each other key, naming the nearest of these.
  void expect_keys(std::initializer_list<std::string_view> known) const;

  void warn(std::string_view message) const;
  [[noreturn]] void refuse(std::string_view message) const;

 private:
  [[nodiscard]] Node child(lang::Value value, std::string_view step) const;
  void expect_at_most(std::size_t limit, std::size_t count) const;

  lang::Value value_;
  std::string place_;
  std::string key_;
  bool is_root_ = true;
  std::vector<std::string>* warnings_;
};

}  // namespace wgk::package

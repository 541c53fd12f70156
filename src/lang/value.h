#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace wgk::lang {

class Value;
class Object;
struct Function;
using List = std::vector<Value>;

/// A value of the expression language, which is also how wgk holds JSON.
/// Immutable and cheap to copy.
class Value {
 public:
  enum class Kind { undefined, none, boolean, integer, floating, string, list, object, function };

  Value() = default;
  Value(bool flag);
  /// An integer exactly when it is whole.
  Value(double number);
  template <std::integral Integer>
  Value(Integer number) : Value(static_cast<double>(number)) {}
  Value(const char* text);
  Value(std::string_view text);
  Value(std::string text);
  Value(List items);
  Value(Object members);
  Value(Function function);

  [[nodiscard]] static Value none();
  /// A float even when it is whole.
  [[nodiscard]] static Value floating(double number);

  template <typename Range>
  [[nodiscard]] static Value list_of(const Range& items) {
    return List(items.begin(), items.end());
  }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_undefined() const { return kind_ == Kind::undefined; }
  [[nodiscard]] bool is_none() const { return kind_ == Kind::none; }
  [[nodiscard]] bool is_bool() const { return kind_ == Kind::boolean; }
  [[nodiscard]] bool is_number() const { return kind_ == Kind::integer || kind_ == Kind::floating; }
  [[nodiscard]] bool is_string() const { return kind_ == Kind::string; }
  [[nodiscard]] bool is_list() const { return kind_ == Kind::list; }
  [[nodiscard]] bool is_object() const { return kind_ == Kind::object; }

  // Each throws Error for another kind: `expected a list, found "abc"`.
  [[nodiscard]] bool as_bool() const;
  [[nodiscard]] double as_number() const;
  /// Any whole number up to 2^53 in size, whatever its tag.
  [[nodiscard]] std::int64_t as_integer() const;
  [[nodiscard]] std::vector<std::int64_t> as_integers() const;
  [[nodiscard]] const std::string& as_string() const;
  [[nodiscard]] const List& as_list() const;
  [[nodiscard]] const Object& as_object() const;
  [[nodiscard]] const Function& as_function() const;

  /// A member of an object; undefined if it is missing or this is no object.
  [[nodiscard]] const Value& operator[](std::string_view key) const;

 private:
  Kind kind_ = Kind::undefined;
  double number_ = 0;
  std::shared_ptr<const void> payload_;
};

/// Members in the order they were first set.
class Object {
 public:
  using Member = std::pair<std::string, Value>;

  Object() = default;
  Object(std::initializer_list<Member> members);

  /// Null if there is no such member.
  [[nodiscard]] const Value* find(std::string_view key) const;
  [[nodiscard]] bool contains(std::string_view key) const { return find(key) != nullptr; }
  void set(std::string key, Value value);

  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] std::size_t size() const { return members_.size(); }
  [[nodiscard]] bool empty() const { return members_.empty(); }
  [[nodiscard]] auto begin() const { return members_.begin(); }
  [[nodiscard]] auto end() const { return members_.end(); }

 private:
  std::vector<Member> members_;
};

struct Function {
  std::function<Value(const List& arguments, const Object& keywords)> call;
};

/// A short rendering for an error message: `"abc"`, `[1, 2, ...]`, `undefined`.
[[nodiscard]] std::string describe(const Value& value);

}  // namespace wgk::lang

#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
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
  enum class Kind : std::uint8_t {
    undefined,
    none,
    boolean,
    integer,
    floating,
    string,
    list,
    object,
    function,
    name_space,  ///< The one mutable kind. It never leaves the template that made it.
  };

  Value() = default;
  Value(bool flag) : Value(Kind::boolean, flag ? 1 : 0) {}
  /// An integer exactly when it is whole.
  Value(double number);
  template <std::integral Integer>
  Value(Integer number) : Value(Kind::integer, static_cast<double>(number)) {}
  Value(const char* text);
  Value(std::string_view text);
  Value(std::string text);
  /// These throw Error past max_value_depth, so that any value is safe to walk and destroy.
  Value(List items);
  Value(Object members);
  Value(Function function);

  [[nodiscard]] static Value none() { return {Kind::none, 0}; }
  /// A float even when it is whole.
  [[nodiscard]] static Value floating(double number) { return {Kind::floating, number}; }
  /// Tagged an integer even when it is not finite, as `1 // 0` is.
  [[nodiscard]] static Value integer(double number) { return {Kind::integer, number}; }
  /// A list that cannot be printed, or unpacked by `for`.
  [[nodiscard]] static Value tuple(List items);
  [[nodiscard]] static Value name_space(Object members);

  template <typename Range>
  [[nodiscard]] static Value list_of(const Range& items) {
    return List(items.begin(), items.end());
  }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_undefined() const { return kind_ == Kind::undefined; }
  [[nodiscard]] bool is_none() const { return kind_ == Kind::none; }
  [[nodiscard]] bool is_bool() const { return kind_ == Kind::boolean; }
  [[nodiscard]] bool is_number() const { return kind_ == Kind::integer || kind_ == Kind::floating; }
  [[nodiscard]] bool is_integer() const { return kind_ == Kind::integer; }
  [[nodiscard]] bool is_string() const { return kind_ == Kind::string; }
  [[nodiscard]] bool is_list() const { return kind_ == Kind::list; }
  [[nodiscard]] bool is_tuple() const { return is_tuple_; }
  [[nodiscard]] bool is_object() const { return kind_ == Kind::object; }
  [[nodiscard]] bool is_function() const { return kind_ == Kind::function; }
  [[nodiscard]] bool is_namespace() const { return kind_ == Kind::name_space; }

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
  [[nodiscard]] Object& as_namespace() const;

  /// A member of an object; undefined if it is missing or this is no object.
  [[nodiscard]] const Value& operator[](std::string_view key) const;

  /// Roughly the memory that it would take if it shared nothing, and so the work to walk it.
  [[nodiscard]] double size_bytes() const { return sizeof(Value) + (payload_ ? number_ : 0); }

  /// The same for copies of one string, list, object, function or namespace; null for the rest.
  [[nodiscard]] const void* identity() const { return payload_.get(); }

 private:
  Value(Kind kind, double number) : kind_(kind), number_(number) {}
  void account_for(const Value& part);
  void expect(Kind kind, std::string_view expected) const;

  Kind kind_ = Kind::undefined;
  bool is_tuple_ = false;
  std::uint8_t depth_ = 0;
  double number_ = 0;  ///< With a payload, its size in bytes.
  std::shared_ptr<void> payload_;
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
  /// An order in which most comparisons need not read the text.
  struct ShorterFirst {
    using is_transparent = void;
    bool operator()(std::string_view a, std::string_view b) const {
      return a.size() != b.size() ? a.size() < b.size() : a < b;
    }
  };

  /// size() if there is no such member.
  [[nodiscard]] std::size_t position_of(std::string_view key) const;

  std::vector<Member> members_;
  std::map<std::string, std::size_t, ShorterFirst> positions_;  ///< Empty while a scan is faster.
};

struct Function {
  std::function<Value(const List& arguments, const Object& keywords)> call;
  /// What `call` keeps alive, if a file chose it, so that the limits on size and depth see it.
  Value captured{};
};

/// False for false, 0, NaN, "", none, undefined and an empty list or object.
[[nodiscard]] bool is_truthy(const Value& value);

/// The same value, with every number in it an integer exactly when it is whole.
[[nodiscard]] Value retagged(const Value& value);

/// A short rendering for an error message: `"abc"`, `[1, 2, ...]`, `undefined`.
[[nodiscard]] std::string describe(const Value& value);

}  // namespace wgk::lang

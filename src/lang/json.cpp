#include "lang/json.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "core/fail.h"
#include "core/shape.h"
#include "lang/limits.h"
#include "lang/text.h"

namespace wgk::lang {
namespace {

/// Notes how far the parser has read, which it tells a handler only for its own errors.
struct TrackedIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char* position;
  const char** last_read;

  reference operator*() const { return *(*last_read = position); }
  TrackedIterator& operator++() {
    ++position;
    return *this;
  }
  bool operator==(const TrackedIterator&) const = default;
};

/// Builds a Value from nlohmann's SAX events.
class ValueBuilder {
 public:
  bool null() { return add(Value::none()); }
  bool boolean(bool flag) { return add(flag); }
  /// Called only after a minus sign, so a zero here was written -0.
  bool number_integer(std::int64_t number) { return add(number == 0 ? Value(-0.0) : number); }
  bool number_unsigned(std::uint64_t number) { return add(number); }
  bool number_float(double number, const std::string& /*text*/) { return add(number); }
  bool string(std::string& text) { return add(text); }
  static bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_array(std::size_t /*size*/) { return open(false); }
  bool start_object(std::size_t /*size*/) { return open(true); }
  bool end_array() { return close(std::move(open_.back().items)); }
  bool end_object() { return close(std::move(open_.back().members)); }

  bool key(std::string& key) {
    if (open_.back().members.contains(key)) fail("the key {} appears twice", describe(key));
    // A large object keeps each key a second time, in its index.
    spend(container_bytes + 2 * static_cast<double>(key.size()));
    open_.back().key = key;
    return true;
  }

  static bool parse_error(std::size_t /*offset*/, const std::string& /*token*/,
                          const nlohmann::json::exception& error) {
    // "[json.exception.parse_error.101] parse error at line 1, column 2: syntax error while
    // parsing value - invalid literal; last read: 'x'"
    std::string_view cause = error.what();
    cause = cause.substr(0, cause.find("; last read"));
    const std::size_t dash = cause.find(" - ");
    cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find("] ") + 2);
    fail("invalid JSON: {}", abbreviate(cause));
  }

  Value take_result() { return std::move(result_); }

 private:
  static constexpr double container_bytes = 128;

  struct Container {
    bool is_object = false;
    List items{};
    Object members{};
    std::string key{};
  };

  void spend(double bytes) {
    spent_bytes_ += bytes;
    if (spent_bytes_ > max_json_value_bytes) {
      fail("the values take more memory than the limit of {}", format_bytes(max_json_value_bytes));
    }
  }

  bool open(bool is_object) {
    if (open_.size() == max_value_depth) {
      fail("lists and objects nest deeper than the limit of {}", max_value_depth);
    }
    spend(container_bytes);
    open_.push_back({.is_object = is_object});
    return true;
  }

  bool close(Value container) {
    open_.pop_back();
    return place(std::move(container));
  }

  bool add(Value value) {
    spend(value.size_bytes());
    return place(std::move(value));
  }

  bool place(Value value) {
    if (open_.empty()) {
      result_ = std::move(value);
    } else if (Container& parent = open_.back(); parent.is_object) {
      parent.members.set(std::exchange(parent.key, {}), std::move(value));
    } else {
      parent.items.push_back(std::move(value));
    }
    return true;
  }

  std::vector<Container> open_;
  Value result_;
  double spent_bytes_ = 0;
};

/// For what other dialects of JSON allow. The fault lies at the start of `rest`.
std::string_view way_out(std::string_view before, std::string_view rest) {
  if (rest.starts_with("NaN") || rest.starts_with("Infinity")) {
    return "\n  write \"NaN\", \"Infinity\" and \"-Infinity\" in quotes";
  }
  if (rest.starts_with("//") || rest.starts_with("/*") || rest.starts_with('#')) {
    return "\n  JSON has no comments; use a \"$comment\" key";
  }
  const bool follows_comma =
      before.substr(0, before.find_last_not_of(" \t\r\n") + 1).ends_with(',');
  const bool closes = rest.starts_with(']') || rest.starts_with('}');
  return follows_comma && closes ? "\n  remove the comma before it" : "";
}

}  // namespace

Value parse_json(std::string_view text) {
  if (text.size() > max_json_bytes) {
    fail("the JSON is larger than the limit of {}", format_bytes(max_json_bytes));
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());

  const char* last_read = text.data();
  try {
    if (text.empty()) fail("invalid JSON: unexpected end of input");
    // The parser would take a zero byte for the end of its input.
    if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
      last_read += zero;
      fail("invalid JSON: unexpected zero byte\n  the text must be UTF-8");
    }
    ValueBuilder builder;
    nlohmann::json::sax_parse(TrackedIterator{text.data(), &last_read},
                              TrackedIterator{text.data() + text.size(), &last_read}, &builder);
    return builder.take_result();
  } catch (const Error& error) {
    const std::string_view before = text.substr(0, last_read - text.data());
    fail("line {}, column {}: {}{}", std::ranges::count(before, '\n') + 1,
         count_characters(before.substr(before.rfind('\n') + 1)) + 1, error.what(),
         way_out(before, text.substr(before.size())));
  }
}

}  // namespace wgk::lang

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "core/fail.h"
#include "lang/builtins.h"
#include "lang/convert.h"
#include "lang/text.h"

namespace wgk::lang {
namespace {

/// Collects strings, and stops early if there are too many.
class StringList {
 public:
  void add(std::string_view text) {
    size_bytes_ += items_.emplace_back(text).size_bytes();
    check_value_size(size_bytes_);
  }
  [[nodiscard]] double size() const { return static_cast<double>(items_.size()); }
  List take() { return std::move(items_); }

 private:
  List items_;
  double size_bytes_ = 0;
};

double tagged_integer(const Value& value) {
  if (!value.is_integer()) fail("expected an integer, found {}", describe(value));
  return value.as_number();
}

Value title(const Value& self, const Arguments& /*arguments*/) {
  std::string text = self.as_string();
  const std::string upper = to_upper(text);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i == 0 || !is_word_character(text[i - 1])) text[i] = upper[i];
  }
  return text;
}

Value capitalize(const Value& self, const Arguments& /*arguments*/) {
  std::string text = self.as_string();
  return text.replace(0, 1, to_upper(text.substr(0, 1)));
}

template <bool AtStart>
Value has_affix(const Value& self, const Arguments& arguments) {
  const auto matches = [&text = self.as_string()](const Value& affix) {
    return AtStart ? text.starts_with(affix.as_string()) : text.ends_with(affix.as_string());
  };
  const Value& affixes = arguments.required(0);
  return affixes.is_list() ? std::ranges::any_of(affixes.as_list(), matches) : matches(affixes);
}

List split_on_white_space(std::string_view text, double most_splits) {
  StringList parts;
  while (!(text = trim_start(text)).empty()) {
    const bool is_last = most_splits >= 0 && parts.size() >= most_splits;
    const std::string_view part = text.substr(0, is_last ? npos : text.find_first_of(white_space));
    parts.add(part);
    text.remove_prefix(part.size());
  }
  return parts.take();
}

Value split(const Value& self, const Arguments& arguments) {
  if (!arguments.keywords.empty()) fail("split takes no keyword arguments");
  const Value separator = arguments.get(0, "sep", Value::none());
  const double most_splits = tagged_integer(arguments.get(1, "maxsplit", -1));
  std::string_view text = self.as_string();
  if (separator.is_none()) return split_on_white_space(text, most_splits);
  if (separator.as_string().empty()) fail("the separator is empty");

  StringList parts;
  while (most_splits < 0 || parts.size() < most_splits) {
    const std::size_t found = find_text(text, separator.as_string());
    if (found == npos) break;
    parts.add(text.substr(0, found));
    text.remove_prefix(found + separator.as_string().size());
  }
  parts.add(text);
  return parts.take();
}

Value replace(const Value& self, const Arguments& arguments) {
  const std::string& from = arguments.required(0).as_string();
  const std::string& to = arguments.required(1).as_string();
  const Value count = arguments.get(2, "count", Value::none());
  const double most = count.is_none() ? -1 : tagged_integer(count);

  std::string_view rest = self.as_string();
  std::string text;
  for (int done = 0; most < 0 || done < most; ++done) {
    const std::size_t found = find_text(rest, from);
    if (found == npos) break;
    text.append(rest.substr(0, found)).append(to);
    check_value_size(static_cast<double>(text.size()));
    rest.remove_prefix(found + from.size());
    if (rest.empty()) break;
    if (from.empty()) text += take_character(rest).bytes;
  }
  return text.append(rest);
}

Value get(const Value& self, const Arguments& arguments) {
  const Value* member = self.as_object().find(arguments.required(0).as_string());
  return member != nullptr ? *member : arguments.get(1, "default", Value::none());
}

Value keys(const Value& self, const Arguments& /*arguments*/) {
  return Value::list_of(self.as_object().keys());
}

Value values(const Value& self, const Arguments& /*arguments*/) {
  List values;
  for (const auto& [key, value] : self.as_object()) values.push_back(value);
  return values;
}

Value items(const Value& self, const Arguments& /*arguments*/) {
  List pairs;
  for (const auto& [key, value] : self.as_object()) pairs.emplace_back(List{key, value});
  return pairs;
}

Value dictsort(const Value& self, const Arguments& arguments) {
  const std::string by = arguments.get(1, "by", "key").as_string();
  if (by != "key" && by != "value") fail(R"(expected "key" or "value", found {})", describe(by));
  return sort_by(items(self, {}).as_list(), (by == "key" ? keys : values)(self, {}).as_list(),
                 arguments.get(0, "case_sensitive", false).as_bool(),
                 arguments.get(2, "reverse", false).as_bool());
}

struct Method {
  std::string_view name;
  Builtin call;
};

// clang-format off
constexpr Method string_methods[] = {
    {"upper", [](const Value& s, const Arguments&) -> Value { return to_upper(s.as_string()); }},
    {"lower", [](const Value& s, const Arguments&) -> Value { return to_lower(s.as_string()); }},
    {"strip", [](const Value& s, const Arguments&) -> Value { return trim(s.as_string()); }},
    {"lstrip", [](const Value& s, const Arguments&) -> Value { return trim_start(s.as_string()); }},
    {"rstrip", [](const Value& s, const Arguments&) -> Value { return trim_end(s.as_string()); }},
    {"title", title},
    {"capitalize", capitalize},
    {"startswith", has_affix<true>},
    {"endswith", has_affix<false>},
    {"split", split},
    {"replace", replace},
};
// clang-format on

constexpr Method object_methods[] = {
    {"get", get}, {"keys", keys}, {"values", values}, {"items", items}, {"dictsort", dictsort},
};

/// Makes `keys` all strings, or all numbers that have an order.
void make_comparable(List& keys, bool case_sensitive) {
  const Value first = keys.front();
  const auto is_numeric = [](const Value& key) { return key.is_number() || key.is_bool(); };
  for (Value& key : keys) {
    if (is_numeric(first) && is_numeric(key)) {
      key = std::isnan(to_number(key)) ? HUGE_VAL : to_number(key);
    } else if (key.kind() != first.kind() || (key.identity() != nullptr && !key.is_string())) {
      fail("cannot compare {} with {}", describe(first), describe(key));
    } else if (!key.is_string()) {
      key = 0;
    } else if (!case_sensitive) {
      key = to_lower(key.as_string());
    }
  }
}

}  // namespace

Value Arguments::get(std::size_t index, std::string_view name, const Value& otherwise) const {
  return index < positional.size() ? positional[index] : named(name, otherwise);
}

Value Arguments::named(std::string_view name, const Value& otherwise) const {
  const Value* value = keywords.find(name);
  return value != nullptr ? *value : otherwise;
}

const Value& Arguments::required(std::size_t index) const {
  if (index >= positional.size()) fail("argument {} is missing", index + 1);
  return positional[index];
}

Builtin find_method(const Value& receiver, std::string_view name) {
  std::span<const Method> methods;
  if (receiver.is_string()) methods = string_methods;
  if (receiver.is_object()) methods = object_methods;
  const auto method = std::ranges::find(methods, name, &Method::name);
  return method != methods.end() ? method->call : nullptr;
}

Value bind_method(const Value& receiver, std::string_view name) {
  const Builtin method = find_method(receiver, name);
  if (method == nullptr) return {};
  return Function{.call =
                      [method, receiver](const List& positional, const Object& keywords) {
                        return method(receiver, {positional, keywords});
                      },
                  .captured = receiver};
}

List characters_of(std::string_view text) {
  StringList characters;
  while (!text.empty()) characters.add(take_character(text).bytes);
  return characters.take();
}

std::string join_items(const List& items, std::string_view separator) {
  std::string text;
  for (const Value& item : items) {
    if (&item != items.data()) text += separator;
    text += to_joined_text(item);
    check_value_size(static_cast<double>(text.size()));
  }
  return text;
}

List sort_by(const List& items, List keys, bool case_sensitive, bool descending) {
  if (items.size() < 2) return items;
  make_comparable(keys, case_sensitive);
  std::vector<std::size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::size_t i, std::size_t j) {
    const Value& a = keys[descending ? j : i];
    const Value& b = keys[descending ? i : j];
    return a.is_string() ? a.as_string() < b.as_string() : a.as_number() < b.as_number();
  });
  List sorted;
  sorted.reserve(items.size());
  for (const std::size_t index : order) sorted.push_back(items[index]);
  return sorted;
}

}  // namespace wgk::lang

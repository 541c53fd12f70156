#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include "core/fail.h"
#include "core/suggest.h"
#include "lang/builtins.h"
#include "lang/convert.h"
#include "lang/json_writer.h"
#include "lang/text.h"

namespace wgk::lang {
namespace {

Value length(const Value& self, const Arguments& /*arguments*/) {
  if (self.is_string()) return count_characters(self.as_string());
  return self.is_object() ? self.as_object().size() : self.as_list().size();
}

Value or_default(const Value& self, const Arguments& arguments) {
  const bool also_if_false = arguments.get(1, "boolean", false).as_bool();
  if (!self.is_undefined() && (!also_if_false || is_truthy(self))) return self;
  return arguments.positional.empty() ? "" : arguments.positional[0];
}

Value first(const Value& self, const Arguments& /*arguments*/) {
  return self.as_list().empty() ? Value() : self.as_list().front();
}

Value last(const Value& self, const Arguments& /*arguments*/) {
  return self.as_list().empty() ? Value() : self.as_list().back();
}

Value list(const Value& self, const Arguments& /*arguments*/) {
  std::ignore = self.as_list();
  return self;
}

Value reverse(const Value& self, const Arguments& /*arguments*/) {
  return List(self.as_list().rbegin(), self.as_list().rend());
}

Value join(const Value& self, const Arguments& arguments) {
  const Value separator = arguments.get(0, "separator", "");
  if (!self.is_string()) return join_items(self.as_list(), separator.as_string());
  return join_items(characters_of(self.as_string()), separator.as_string());
}

Value unique(const Value& self, const Arguments& /*arguments*/) {
  std::set<std::tuple<Value::Kind, std::string, const void*>> seen;
  List items;
  for (const Value& original : self.as_list()) {
    const Value item = original.is_none()     ? Value()
                       : original.is_number() ? retagged(original)
                                              : original;
    const bool by_identity = item.identity() != nullptr && !item.is_string();
    const auto added = by_identity ? seen.emplace(item.kind(), "", item.identity())
                                   : seen.emplace(item.kind(), to_joined_text(item), nullptr);
    if (added.second) items.push_back(original);
  }
  return items;
}

const Object& members_of(const Value& item) {
  return item.is_namespace() ? item.as_namespace() : item.as_object();
}

/// The value at a path such as "sizes.0" within each item.
List attributes_of(const List& items, std::string_view path) {
  if (path.size() > max_path_bytes) fail("the attribute's name is too long");
  List values = items;
  double size_bytes = 0;
  for (Value& value : values) {
    for (std::size_t start = 0; start <= path.size() && !value.is_undefined();) {
      std::string_view key = path.substr(start, path.find('.', start) - start);
      start += key.size() + 1;
      const Value* part = nullptr;
      if (value.is_object() || value.is_namespace()) {
        part = members_of(value).find(key);
      } else if (const double index = take_number(key);
                 value.is_list() && index >= 0 &&
                 index < static_cast<double>(value.as_list().size())) {
        part = &value.as_list()[static_cast<std::size_t>(index)];
      }
      value = part != nullptr ? Value(*part) : Value();
    }
    check_value_size(size_bytes += value.size_bytes());
  }
  return values;
}

Value sort(const Value& self, const Arguments& arguments) {
  const List& items = self.as_list();
  const Value attribute = arguments.get(2, "attribute", Value::none());
  List keys = attribute.is_none()      ? items
              : attribute.is_integer() ? attributes_of(items, to_joined_text(attribute))
                                       : attributes_of(items, attribute.as_string());
  return sort_by(items, std::move(keys), arguments.get(1, "case_sensitive", false).as_bool(),
                 arguments.get(0, "reverse", false).as_bool());
}

Value map(const Value& self, const Arguments& arguments) {
  const Value attribute = arguments.named("attribute", {});
  if (attribute.is_undefined()) fail("expected attribute=\"name\"");
  for (const Value& item : self.as_list()) std::ignore = members_of(item);
  List values = attributes_of(self.as_list(), attribute.as_string());
  for (Value& value : values) {
    if (value.is_undefined()) value = arguments.named("default", {});
  }
  return values;
}

template <bool Wanted>
Value select(const Value& self, const Arguments& arguments) {
  const List& given = arguments.positional;
  for (const Value& argument : given) std::ignore = argument.as_string();
  List items;
  double size_bytes = 0;
  for (const Value& item : self.as_list()) {
    const Value* member = members_of(item).find(arguments.required(0).as_string());
    if (member != nullptr) check_value_size(size_bytes += member->size_bytes());
    const bool passes = member != nullptr &&
                        (given.size() < 2 ? is_truthy(*member)
                                          : apply_test(given[1].as_string(), *member,
                                                       given.size() > 2 ? &given[2] : nullptr));
    if (passes == Wanted) items.push_back(item);
  }
  return items;
}

/// The number that a string begins with, or NaN.
double leading_number(std::string_view text, bool whole) {
  text = trim_start(text);
  // A fraction, an exponent or "Infinity".
  if (whole) text = text.substr(0, text.find_first_of(".eEI"));
  return take_number(text);
}

template <bool Whole>
Value convert_number(const Value& self, const Arguments& arguments) {
  const auto tag = [](double n) {
    return Whole ? Value::integer(std::floor(n)) : Value::floating(n);
  };
  if (self.is_bool()) return tag(to_number(self));
  if (self.is_string()) {
    const double number = leading_number(self.as_string(), Whole);
    return std::isnan(number) ? arguments.get(0, "default", tag(0)) : tag(number);
  }
  // Given a default, the reference engine leaves a number as it is.
  const Value converted = tag(self.as_number());
  return arguments.positional.empty() && arguments.keywords.empty() ? converted : self;
}

Value absolute(const Value& self, const Arguments& /*arguments*/) {
  const double size = std::abs(self.as_number());
  return self.is_integer() ? Value::integer(size) : Value::floating(size);
}

Value as_text(const Value& self, const Arguments& /*arguments*/) {
  if (self.is_undefined() || self.is_none() || self.is_object()) {
    fail("expected a string, number, boolean or list, found {}", describe(self));
  }
  return to_printed_text(self);
}

std::size_t width_of(const Value& width) {
  if (!width.is_integer() || width.as_integer() < 0) {
    fail("expected a width, found {}", describe(width));
  }
  check_value_size(width.as_number());
  return width.as_integer();
}

Value to_json_text(const Value& self, const Arguments& arguments) {
  JsonStyle style{.ascii_only = arguments.named("ensure_ascii", false).as_bool(),
                  .sort_keys = arguments.named("sort_keys", false).as_bool()};
  if (const Value width = arguments.named("indent", Value::none()); !width.is_none()) {
    style.indent = width_of(width);
  }
  if (style.indent > 0) style.item_separator = ",";
  const Value separators = arguments.named("separators", Value::none());
  if (!separators.is_none()) {
    if (separators.as_list().size() != 2)
      fail("expected two separators, found {}", describe(separators));
    style.item_separator = separators.as_list()[0].as_string();
    style.key_separator = separators.as_list()[1].as_string();
  }
  return write_json(self, style);
}

Value indent(const Value& self, const Arguments& arguments) {
  const std::size_t width = width_of(arguments.get(0, "width", 4));
  const bool indents_first = is_truthy(arguments.get(1, "first", false));
  const bool indents_blank = is_truthy(arguments.get(2, "blank", false));
  const std::string_view lines = self.as_string();
  std::string text;
  for (std::size_t start = 0; start <= lines.size();) {
    const std::string_view line = lines.substr(start, lines.find('\n', start) - start);
    if (start > 0) text += '\n';
    if ((start > 0 || indents_first) && (!line.empty() || indents_blank)) text.append(width, ' ');
    check_value_size(static_cast<double>(text.append(line).size()));
    start += line.size() + 1;
  }
  return text;
}

enum class Brackets { never, optional, always };

struct Filter {
  std::string_view name;
  Brackets brackets;
  Builtin call = nullptr;  ///< Null for a string's or an object's method of the same name.
  bool reads_items = true;
};

constexpr Filter filters[] = {
    {"length", Brackets::never, length, false},
    {"default", Brackets::always, or_default, false},
    {"first", Brackets::never, first, false},
    {"last", Brackets::never, last, false},
    {"list", Brackets::never, list, false},
    {"safe", Brackets::never, [](const Value& self, const Arguments&) { return self; }, false},
    {"join", Brackets::optional, join},
    {"reverse", Brackets::never, reverse},
    {"sort", Brackets::optional, sort},
    {"unique", Brackets::never, unique},
    {"map", Brackets::always, map},
    {"selectattr", Brackets::always, select<true>},
    {"rejectattr", Brackets::always, select<false>},
    {"int", Brackets::optional, convert_number<true>},
    {"float", Brackets::optional, convert_number<false>},
    {"bool", Brackets::never,
     [](const Value& s, const Arguments&) -> Value { return s.as_bool(); }},
    {"abs", Brackets::never, absolute},
    {"string", Brackets::never, as_text},
    {"tojson", Brackets::optional, to_json_text},
    {"indent", Brackets::optional, indent},
    {"trim", Brackets::never,
     [](const Value& s, const Arguments&) -> Value { return trim(s.as_string()); }},
    {"upper", Brackets::never},
    {"lower", Brackets::never},
    {"title", Brackets::never},
    {"capitalize", Brackets::never},
    {"replace", Brackets::always},
    {"get", Brackets::always},
    {"items", Brackets::optional},
    {"keys", Brackets::optional},
    {"values", Brackets::optional},
    {"dictsort", Brackets::optional},
};

const Filter& find_filter(std::string_view name) {
  const Filter* filter = std::ranges::find(filters, name, &Filter::name);
  if (filter != std::end(filters)) return *filter;
  std::vector<std::string> known;
  for (const Filter& entry : filters) known.emplace_back(entry.name);
  fail("unknown filter {}{}", describe(name), did_you_mean(name, known));
}

}  // namespace

Value apply_filter(std::string_view name, const Value& operand, const Arguments* arguments,
                   Budget& budget) {
  const Filter& filter = find_filter(name);
  if (filter.reads_items || operand.is_string()) budget.spend_on_reading(operand.size_bytes());
  Value result = at_place(name, [&] {
    if (filter.brackets == (arguments != nullptr ? Brackets::never : Brackets::always)) {
      fail("this filter is written {} brackets", arguments != nullptr ? "without" : "with");
    }
    const Builtin call = filter.call != nullptr ? filter.call : find_method(operand, name);
    if (call == nullptr) fail("this filter cannot take {}", describe(operand));
    static const Arguments no_arguments;
    return call(operand, arguments != nullptr ? *arguments : no_arguments);
  });
  if (filter.reads_items) budget.spend_on_making(result.size_bytes());
  return result;
}

}  // namespace wgk::lang

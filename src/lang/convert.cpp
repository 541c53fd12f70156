#include "lang/convert.h"

#include <cmath>

#include "core/fail.h"
#include "lang/json_writer.h"
#include "lang/text.h"

namespace wgk::lang {
namespace {

/// From here on JavaScript writes an exponent.
constexpr double least_with_exponent = 1e21;

std::string format_float(double number) {
  const bool whole = std::abs(number) < least_with_exponent && std::trunc(number) == number;
  return whole ? fmt::format("{:.1f}", number) : format_number(number);
}

double parse_number(std::string_view text) {
  text = trim(text);
  if (text.empty()) return 0;
  const double number = take_number(text);
  return text.empty() ? number : std::nan("");
}

/// Writes on only while `text` is short, since a value may be huge.
void append_description(std::string& text, const Value& value) {
  constexpr std::size_t enough = 60;
  const auto append_all = [&](const auto& parts, std::string_view brackets, auto append_one) {
    text += brackets.front();
    std::string_view separator;
    for (const auto& part : parts) {
      text += std::exchange(separator, ", ");
      if (text.size() > enough) {
        text += "...";
        break;
      }
      append_one(part);
    }
    text += brackets.back();
  };

  if (value.is_list()) {
    append_all(value.as_list(), "[]", [&](const Value& item) { append_description(text, item); });
  } else if (value.is_object()) {
    append_all(value.as_object(), "{}", [&](const Object::Member& member) {
      text += describe(member.first) + ": ";
      append_description(text, member.second);
    });
  } else {
    text += describe(value);
  }
}

}  // namespace

std::string format_number(double number) {
  if (std::isnan(number)) return "NaN";
  if (number < 0) return "-" + format_number(-number);
  if (std::isinf(number)) return "Infinity";
  if (number <= 0x1p53 && std::trunc(number) == number) {
    return std::to_string(static_cast<std::int64_t>(number));
  }
  // fmt finds the shortest digits, but turns to an exponent sooner than JavaScript does.
  std::string shortest = fmt::to_string(number);
  if (shortest.find('e') == std::string::npos) return shortest;

  std::string digits = shortest.substr(0, shortest.find('e'));
  const int exponent = std::stoi(shortest.substr(digits.size() + 1));
  if (exponent < -6 || number >= least_with_exponent)
    return fmt::format("{}e{:+}", digits, exponent);

  std::erase(digits, '.');
  if (exponent < 0) return "0." + std::string(-exponent - 1, '0') + digits;
  const std::size_t whole_digits = static_cast<std::size_t>(exponent) + 1;
  if (digits.size() > whole_digits) return digits.insert(whole_digits, ".");
  return digits.append(whole_digits - digits.size(), '0');
}

double to_number(const Value& value) {
  if (value.is_number()) return value.as_number();
  if (value.is_bool()) return value.as_bool() ? 1 : 0;
  if (value.is_none()) return 0;
  if (value.is_string() || value.is_list()) return parse_number(to_joined_text(value));
  return std::nan("");
}

std::string to_printed_text(const Value& value) {
  if (value.kind() == Value::Kind::floating) return format_float(value.as_number());
  if (value.is_list() || value.is_object()) return write_json(value, {.undefined = "undefined"});
  return to_joined_text(value);
}

std::string to_joined_text(const Value& value) {
  if (value.is_string()) return value.as_string();
  if (value.is_number()) return format_number(value.as_number());
  if (value.is_bool()) return value.as_bool() ? "true" : "false";
  if (value.is_undefined() || value.is_none()) return "";
  if (value.is_object()) return "[object Map]";
  if (!value.is_list()) fail("{} cannot be written as text", describe(value));

  std::string text;
  std::string_view separator;
  for (const Value& item : value.as_list()) {
    text += std::exchange(separator, ",");
    text += item.is_undefined() || item.is_none() ? "undefined" : to_printed_text(item);
  }
  return text;
}

std::string describe(const Value& value) {
  if (value.is_undefined()) return "undefined";
  if (value.is_none()) return "null";
  if (value.is_function()) return "a function";
  if (value.is_namespace()) return "a namespace";
  if (value.is_string()) return write_json(abbreviate(value.as_string()), {});
  if (!value.is_list() && !value.is_object()) return to_printed_text(value);
  std::string text;
  append_description(text, value);
  return text;
}

}  // namespace wgk::lang

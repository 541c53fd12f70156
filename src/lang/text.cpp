#include "lang/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <vector>

namespace wgk::lang {
namespace {

std::string shift_letters(std::string_view text, char from_a, char to_a) {
  std::string shifted(text);
  for (char& c : shifted) {
    if (c >= from_a && c < from_a + 26) c = static_cast<char>(c - from_a + to_a);
  }
  return shifted;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

/// Removes an exponent such as "e-7" from the start of `text`. 0 if there is none.
std::int64_t take_exponent(std::string_view& text) {
  constexpr std::int64_t beyond_any_text = std::int64_t{1} << 40;
  if (!text.starts_with('e') && !text.starts_with('E')) return 0;
  std::string_view rest = text.substr(1);
  const bool is_negative = rest.starts_with('-');
  if (is_negative || rest.starts_with('+')) rest.remove_prefix(1);
  const std::string_view digits = take_digits(rest);
  if (!digits.empty()) text = rest;
  std::int64_t size = 0;
  for (const char digit : digits) size = std::min(size * 10 + (digit - '0'), beyond_any_text);
  return is_negative ? -size : size;
}

}  // namespace

std::string_view trim_start(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

std::string_view trim_end(std::string_view text, std::string_view characters) {
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

std::string_view trim(std::string_view text) {
  return trim_end(trim_start(text));
}

std::string to_lower(std::string_view text) {
  return shift_letters(text, 'A', 'a');
}

std::string to_upper(std::string_view text) {
  return shift_letters(text, 'a', 'A');
}

Character take_character(std::string_view& text) {
  const auto take = [&](std::size_t size, char32_t code) {
    const Character character{text.substr(0, size), code};
    text.remove_prefix(size);
    return character;
  };
  const auto lead = static_cast<unsigned char>(text.front());
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) return take(1, lead);
  if (size == 1 || size > 4 || size > text.size()) return take(1, replacement_character);

  char32_t code = lead & (0x7fU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if ((byte & 0xc0) != 0x80) return take(1, replacement_character);
    code = code << 6 | (byte & 0x3f);
  }
  constexpr std::array<char32_t, 5> least_code{0, 0, 0x80, 0x800, 0x10000};
  const bool valid = code >= least_code[size] && code <= 0x10ffff && (code >> 11) != 0x1b;
  return valid ? take(size, code) : take(1, replacement_character);
}

std::size_t count_characters(std::string_view text) {
  std::size_t count = 0;
  for (; !text.empty(); ++count) take_character(text);
  return count;
}

std::size_t find_text(std::string_view text, std::string_view part, std::size_t from) {
  constexpr std::size_t longest_plain_search = 32;
  if (part.size() <= longest_plain_search) return text.find(part, from);

  // Knuth-Morris-Pratt. border[i] is the longest prefix of `part` that also ends part[1..i].
  std::vector<unsigned> border(part.size());
  const auto extend = [&](unsigned matched, char next) {
    while (matched > 0 && part[matched] != next) matched = border[matched - 1];
    return part[matched] == next ? matched + 1 : 0;
  };
  for (std::size_t i = 1; i < part.size(); ++i) border[i] = extend(border[i - 1], part[i]);
  unsigned matched = 0;
  for (std::size_t i = from; i < text.size(); ++i) {
    matched = extend(matched, text[i]);
    if (matched == part.size()) return i + 1 - matched;
  }
  return npos;
}

std::string abbreviate(std::string_view text) {
  constexpr int most_characters = 80;
  std::string start;
  for (int i = 0; i < most_characters && !text.empty(); ++i) start += take_character(text).bytes;
  return text.empty() ? start : start + "...";
}

double take_number(std::string_view& text) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr std::string_view infinity_name = "Infinity";
  const double sign = text.starts_with('-') ? -1 : 1;
  std::string_view rest = text.substr(sign < 0 || text.starts_with('+') ? 1 : 0);
  if (rest.starts_with(infinity_name)) {
    text = rest.substr(infinity_name.size());
    return sign * infinity;
  }
  const std::string_view whole = take_digits(rest);
  if (rest.starts_with('.')) rest.remove_prefix(1);
  const std::string_view fraction = take_digits(rest);
  if (whole.empty() && fraction.empty()) return std::nan("");
  const std::int64_t exponent = take_exponent(rest) - std::ssize(fraction);
  text = rest;

  // Not every C++ library has from_chars for doubles. Without a point, strtod ignores the locale.
  const std::string plain = std::string(whole).append(fraction) + "e" + std::to_string(exponent);
  return sign * std::strtod(plain.c_str(), nullptr);
}

}  // namespace wgk::lang

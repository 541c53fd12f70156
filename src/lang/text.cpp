#include "lang/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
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

/// For a decimal number that no double holds: whether it is too large, rather than too small.
bool overflows(std::string_view number) {
  const std::size_t exponent = number.find_first_of("eE");
  if (exponent != npos) return number[exponent + 1] != '-';
  return number.find_first_of("123456789") < number.find('.');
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
  const std::string_view digits = text.substr(sign < 0 || text.starts_with('+') ? 1 : 0);
  if (digits.starts_with(infinity_name)) {
    text = digits.substr(infinity_name.size());
    return sign * infinity;
  }
  if (digits.empty() || (!is_digit(digits.front()) && digits.front() != '.')) return std::nan("");

  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error == std::errc::invalid_argument) return std::nan("");
  const auto size = static_cast<std::size_t>(end - digits.data());
  if (error != std::errc()) number = overflows(digits.substr(0, size)) ? infinity : 0;
  text = digits.substr(size);
  return sign * number;
}

}  // namespace wgk::lang

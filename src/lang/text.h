#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Text is UTF-8. Letter case and white space are those of ASCII.
namespace wgk::lang {

inline constexpr std::size_t npos = std::string_view::npos;

inline constexpr std::string_view white_space = " \t\n\r\f\v";

[[nodiscard]] constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

[[nodiscard]] constexpr bool is_word_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

[[nodiscard]] std::string_view trim_start(std::string_view text,
                                          std::string_view characters = white_space);
[[nodiscard]] std::string_view trim_end(std::string_view text,
                                        std::string_view characters = white_space);
[[nodiscard]] std::string_view trim(std::string_view text);

[[nodiscard]] std::string to_lower(std::string_view text);
[[nodiscard]] std::string to_upper(std::string_view text);

struct Character {
  std::string_view bytes;
  char32_t code = 0;
};

inline constexpr char32_t replacement_character = 0xfffd;

/// Removes the first character of `text`, which is not empty.
/// A byte that begins no valid one is a character whose code is replacement_character.
Character take_character(std::string_view& text);
[[nodiscard]] std::size_t count_characters(std::string_view text);

/// As `text.find(part, from)`, in linear time whatever the two hold.
[[nodiscard]] std::size_t find_text(std::string_view text, std::string_view part,
                                    std::size_t from = 0);

/// The start of `text` and "...", if it is too long for a message.
[[nodiscard]] std::string abbreviate(std::string_view text);

/// Removes the longest decimal number at the start of `text`. NaN if there is none.
double take_number(std::string_view& text);

}  // namespace wgk::lang

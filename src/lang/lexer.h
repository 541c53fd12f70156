#pragma once

#include <string>
#include <string_view>

namespace wgk::lang {

struct Token {
  enum class Kind {
    end,
    text,  ///< Between a template's tags, after white space is trimmed.
    open_print,
    close_print,
    open_statement,
    close_statement,
    name,
    number,
    string,  ///< With its quotes and escapes.
    symbol,
    invalid,  ///< The start of something that is no token; Lexer::problem says why.
  };

  Kind kind = Kind::end;
  std::string_view text;  ///< A part of the source.
};

/// Cuts a source into tokens, one at a time. Copy it to look ahead.
class Lexer {
 public:
  [[nodiscard]] static Lexer for_expression(std::string_view source);
  [[nodiscard]] static Lexer for_template(std::string_view source);

  Token next();

  [[nodiscard]] static std::string problem(const Token& invalid);
  /// The text that a string token stands for.
  [[nodiscard]] static std::string unquote(const Token& string);

 private:
  Lexer(std::string_view source, bool in_tag) : source_(source), rest_(source), in_tag_(in_tag) {}

  Token take(Token::Kind kind, std::size_t size);
  Token next_outside_tag();
  Token take_text();
  bool skip_comment();
  Token next_in_tag();
  Token close_tag(Token::Kind kind, bool strips);
  Token take_numeral();
  Token take_string();
  Token take_symbol();
  void trim_after_tag(bool strips, bool is_block);

  std::string_view source_;
  std::string_view rest_;
  bool in_tag_;
  bool after_dot_ = false;
  int open_braces_ = 0;
};

}  // namespace wgk::lang

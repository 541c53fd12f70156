#include "lang/lexer.h"

#include <algorithm>
#include <utility>

#include "lang/text.h"
#include "lang/value.h"

namespace wgk::lang {
namespace {

using enum Token::Kind;

constexpr std::string_view escapes = "ntrbfv'\"\\";
constexpr std::string_view escaped = "\n\t\r\b\f\v'\"\\";

std::size_t end_of_run(std::string_view source, std::size_t from, bool (*belongs)(char)) {
  while (from < source.size() && belongs(source[from])) ++from;
  return from;
}

std::size_t find_tag(std::string_view source) {
  std::size_t at = source.find('{');
  while (at != npos && source.substr(at + 1, 1).find_first_of("{%#") == npos) {
    at = source.find('{', at + 1);
  }
  return std::min(at, source.size());
}

}  // namespace

Lexer Lexer::for_expression(std::string_view source) {
  return {source, true};
}

Lexer Lexer::for_template(std::string_view source) {
  if (source.ends_with('\n')) source.remove_suffix(1);
  return {source, false};
}

Token Lexer::next() {
  const Token token = in_tag_ ? next_in_tag() : next_outside_tag();
  after_dot_ = token.kind == symbol && token.text == ".";
  return token;
}

Token Lexer::take(Token::Kind kind, std::size_t size) {
  const Token token{kind, rest_.substr(0, size)};
  rest_.remove_prefix(size);
  return token;
}

Token Lexer::next_outside_tag() {
  for (;;) {
    if (const Token token = take_text(); !token.text.empty()) return token;
    if (rest_.empty()) return take(end, 0);
    if (!rest_.starts_with("{#")) break;
    if (!skip_comment()) return take(invalid, 2);
  }
  in_tag_ = true;
  open_braces_ = 0;
  const std::size_t size = rest_.substr(2).starts_with('-') ? 3 : 2;
  return take(rest_.starts_with("{{") ? open_print : open_statement, size);
}

Token Lexer::take_text() {
  Token token = take(text, find_tag(rest_));
  if (rest_.empty()) return token;
  if (rest_.substr(2).starts_with('-')) {
    token.text = trim_end(token.text);
  } else if (!rest_.starts_with("{{")) {
    const std::string_view kept = trim_end(token.text, " \t");
    const std::string_view before = source_.substr(0, kept.data() - source_.data() + kept.size());
    if (before.empty() || before.ends_with('\n')) token.text = kept;
  }
  return token;
}

bool Lexer::skip_comment() {
  const std::size_t body = rest_.starts_with("{#-") ? 3 : 2;
  const std::size_t close = rest_.find("#}", body);
  if (close == npos) return false;
  const bool strips = close > body && rest_[close - 1] == '-';
  rest_.remove_prefix(close + 2);
  trim_after_tag(strips, true);
  return true;
}

void Lexer::trim_after_tag(bool strips, bool is_block) {
  if (strips) rest_ = trim_start(rest_);
  if (is_block && rest_.starts_with('\n')) rest_.remove_prefix(1);
}

Token Lexer::next_in_tag() {
  rest_ = trim_start(rest_);
  if (rest_.empty()) return take(end, 0);
  const bool strips = rest_.starts_with('-');
  const std::string_view closing = rest_.substr(strips ? 1 : 0, 2);
  if (closing == "%}") return close_tag(close_statement, strips);
  if (closing == "}}" && open_braces_ <= 0) return close_tag(close_print, strips);

  const char first = rest_.front();
  if (is_digit(first)) return take_numeral();
  if (is_word_character(first)) return take(name, end_of_run(rest_, 0, is_word_character));
  return first == '"' || first == '\'' ? take_string() : take_symbol();
}

Token Lexer::close_tag(Token::Kind kind, bool strips) {
  const Token token = take(kind, strips ? 3 : 2);
  in_tag_ = false;
  trim_after_tag(strips, kind == close_statement);
  return token;
}

Token Lexer::take_numeral() {
  const std::size_t whole = end_of_run(rest_, 0, is_digit);
  // `pairs.0.1` is two indexes.
  if (after_dot_ || !rest_.substr(whole).starts_with('.')) return take(number, whole);
  const std::size_t fraction = end_of_run(rest_, whole + 1, is_digit);
  return take(number, fraction > whole + 1 ? fraction : whole);
}

Token Lexer::take_string() {
  for (std::size_t i = 1; i < rest_.size(); ++i) {
    if (rest_[i] == rest_.front()) return take(string, i + 1);
    if (rest_[i] != '\\') continue;
    ++i;
    if (i < rest_.size() && escapes.find(rest_[i]) == npos) {
      rest_.remove_prefix(i - 1);
      return take(invalid, 2);
    }
  }
  return take(invalid, 1);
}

Token Lexer::take_symbol() {
  for (const std::string_view pair : {"<=", ">=", "==", "!=", "**", "//"}) {
    if (rest_.starts_with(pair)) return take(symbol, 2);
  }
  if (rest_.front() == '{') ++open_braces_;
  if (rest_.front() == '}') --open_braces_;
  if (std::string_view("()[]{},.:|<>+-~*/%=").find(rest_.front()) != npos) return take(symbol, 1);
  return {invalid, take_character(rest_).bytes};
}

std::string Lexer::problem(const Token& invalid) {
  if (invalid.text == "{#") return "this comment has no end";
  if (invalid.text == "\"" || invalid.text == "'") return "this string has no end";
  if (invalid.text.size() > 1 && invalid.text.starts_with('\\')) {
    return "unknown escape\n  the escapes are \\n \\t \\r \\b \\f \\v \\' \\\" and \\\\";
  }
  const bool is_logic = invalid.text == "&" || invalid.text == "!";
  return "unexpected character " + describe(invalid.text) +
         (is_logic ? "\n  the logical operators are and, or and not" : "");
}

std::string Lexer::unquote(const Token& string) {
  std::string unquoted;
  for (std::size_t i = 1; i + 1 < string.text.size(); ++i) {
    unquoted += string.text[i] == '\\' ? escaped[escapes.find(string.text[++i])] : string.text[i];
  }
  return unquoted;
}

}  // namespace wgk::lang

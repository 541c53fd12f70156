#include "wgsl/tokens.h"

#include <algorithm>
#include <cctype>

namespace wgk::wgsl {
namespace {

bool is_word_character(char character) {
  const auto code = static_cast<unsigned char>(character);
  return std::isalnum(code) != 0 || character == '_' || code >= 0x80;
}

/// Block comments nest.
std::size_t block_comment_length(std::string_view text) {
  std::size_t at = 2;
  for (int depth = 1; depth > 0 && at < text.size();) {
    const std::string_view pair = text.substr(at, 2);
    const int change = pair == "/*" ? 1 : pair == "*/" ? -1 : 0;
    depth += change;
    at += change != 0 ? 2 : 1;
  }
  return at;
}

/// Whether a "<" after this name opens template arguments. Users cannot declare such names.
bool takes_template_arguments(Token name) {
  return name == "array" || name == "atomic" || name == "ptr" || name == "bitcast" ||
         (name.size() == 4 && name.starts_with("vec")) ||
         (name.size() == 6 && name.starts_with("mat") && name[4] == 'x');
}

/// Follows how deep a run of tokens is inside brackets.
class Nesting {
 public:
  void see(Token token) {
    const bool opens_template = token == "<" && (first_ || takes_template_arguments(previous_));
    if (token == "(" || token == "[" || token == "{" || opens_template) {
      open_.push_back(token.front());
    } else if (!open_.empty() && closes(token)) {
      open_.pop_back();
    }
    previous_ = token;
    first_ = false;
  }

  [[nodiscard]] bool outside() const { return open_.empty(); }

 private:
  [[nodiscard]] bool closes(Token token) const {
    return token == ")" || token == "]" || token == "}" || (token == ">" && open_.back() == '<');
  }

  std::vector<char> open_;
  Token previous_;
  bool first_ = true;
};

}  // namespace

std::vector<Token> tokenize(std::string_view source) {
  std::vector<Token> tokens;
  while (!source.empty()) {
    std::size_t length = 1;
    if (source.starts_with("//")) {
      length = std::min(source.find('\n'), source.size());
    } else if (source.starts_with("/*")) {
      length = block_comment_length(source);
    } else if (std::isspace(static_cast<unsigned char>(source.front())) == 0) {
      if (is_word_character(source.front())) {
        while (length < source.size() && is_word_character(source[length])) ++length;
      }
      tokens.push_back(source.substr(0, length));
    }
    source.remove_prefix(length);
  }
  return tokens;
}

Tokens enclosed(Tokens tokens) {
  Nesting nesting;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    nesting.see(tokens[at]);
    if (nesting.outside()) return at == 0 ? Tokens{} : tokens.subspan(1, at - 1);
  }
  return {};
}

std::vector<Tokens> split_list(Tokens tokens) {
  std::vector<Tokens> items;
  Nesting nesting;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= tokens.size(); ++at) {
    if (at < tokens.size()) nesting.see(tokens[at]);
    if (at == tokens.size() || (tokens[at] == "," && nesting.outside())) {
      if (at > start) items.push_back(tokens.subspan(start, at - start));
      start = at + 1;
    }
  }
  return items;
}

Tokens after(Tokens tokens, Token token) {
  return tokens.subspan(std::min(before(tokens, token).size() + 1, tokens.size()));
}

Tokens before(Tokens tokens, Token token) {
  return {tokens.begin(), std::ranges::find(tokens, token)};
}

std::string_view text_of(Tokens tokens) {
  if (tokens.empty()) return {};
  return {tokens.front().data(), tokens.back().data() + tokens.back().size()};
}

}  // namespace wgk::wgsl

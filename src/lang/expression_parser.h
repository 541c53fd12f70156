#pragma once

#include <string_view>
#include <vector>

#include "lang/lexer.h"
#include "lang/limits.h"
#include "lang/syntax.h"

namespace wgk::lang {

/// Reads tokens and parses the expressions among them. Statements are parsed on top of it.
class ExpressionParser {
 public:
  /// Keeps `position` at the current token, which is where any Error that it throws belongs.
  ExpressionParser(Lexer lexer, const char*& position);

  [[nodiscard]] const Token& token() const { return token_; }
  [[nodiscard]] Token peek() const { return Lexer(lexer_).next(); }
  Token advance();

  /// For a symbol or a word.
  [[nodiscard]] bool at(std::string_view text) const;
  bool accept(std::string_view text);
  void expect(std::string_view text);
  Token expect(Token::Kind kind, std::string_view description);
  [[noreturn]] void fail_expecting(std::string_view description) const;
  [[noreturn]] void fail_at(std::string_view place, std::string_view message) const;

  [[nodiscard]] Nesting nest() { return {depth_, max_syntax_depth}; }

  Node expression();
  /// One expression, or a tuple of several with commas between.
  Node expression_or_tuple();
  Node primary();
  Node variable();
  Node call();
  Node filter();

  /// Whether the variable was mentioned after that part of the source.
  [[nodiscard]] bool mentioned_since(std::string_view name, std::string_view place) const;
  std::uint32_t slot_of(std::string_view name);

  [[nodiscard]] Syntax finish(Node root);

 private:
  Node operation(int least_precedence);
  [[nodiscard]] const OperatorSyntax* binary_operator() const;
  Node operand();
  void add_accessors(Node& node);
  void add_tests(Node& node);
  Node dot_member();
  Node subscript();
  Node argument();
  Node number();
  Node string();
  Node collection(Node::Kind kind, std::string_view closing);

  Lexer lexer_;
  Token token_;
  const char*& position_;
  int depth_ = 0;
  Syntax syntax_;
  std::vector<const char*> last_mentions_;  ///< By slot.
};

/// A node whose children are moved in, which a braced list cannot do.
template <typename... Children>
[[nodiscard]] Node make_node(Node::Kind kind, std::string_view text, Children... children) {
  Node node{.kind = kind, .text = text};
  node.children.reserve(sizeof...(children));
  (node.children.push_back(std::move(children)), ...);
  return node;
}

}  // namespace wgk::lang

#include "lang/expression_parser.h"

#include <utility>

#include "core/fail.h"
#include "lang/text.h"

namespace wgk::lang {
namespace {

using Kind = Node::Kind;

void add_step(Node& node, Node step) {
  if (node.kind != Kind::chain) {
    const std::string_view text = node.text;
    node = make_node(Kind::chain, text, std::move(node));
  }
  node.children.push_back(std::move(step));
}

Node unary_step(Operator op, const Token& token) {
  return {.kind = Kind::unary, .op = op, .text = token.text};
}

/// Undefined if `word` is no constant.
Value constant(std::string_view word) {
  if (word == "true" || word == "True") return true;
  if (word == "false" || word == "False") return false;
  return word == "none" || word == "None" ? Value::none() : Value();
}

}  // namespace

ExpressionParser::ExpressionParser(Lexer lexer, const char*& position)
    : lexer_(lexer), position_(position) {
  advance();
}

Token ExpressionParser::advance() {
  const Token taken = std::exchange(token_, lexer_.next());
  position_ = token_.text.data();
  if (token_.kind == Token::Kind::invalid) fail("{}", Lexer::problem(token_));
  return taken;
}

bool ExpressionParser::at(std::string_view text) const {
  return token_.text == text && token_.kind != Token::Kind::text;
}

bool ExpressionParser::accept(std::string_view text) {
  if (!at(text)) return false;
  advance();
  return true;
}

void ExpressionParser::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(describe(text));
}

Token ExpressionParser::expect(Token::Kind kind, std::string_view description) {
  if (token_.kind != kind) fail_expecting(description);
  return advance();
}

void ExpressionParser::fail_expecting(std::string_view description) const {
  fail("expected {}, found {}", description,
       token_.kind == Token::Kind::end ? "the end" : describe(token_.text));
}

void ExpressionParser::fail_at(std::string_view place, std::string_view message) const {
  position_ = place.data();
  fail("{}", message);
}

Node ExpressionParser::expression() {
  Node first = operation(0);
  if (!at("if")) return first;
  const std::string_view start = first.text;
  Node node = make_node(Kind::conditional, start, std::move(first));
  while (accept("if")) {
    node.children.push_back(operation(0));
    if (!accept("else")) break;
    node.children.push_back(operation(0));
  }
  return node;
}

Node ExpressionParser::expression_or_tuple() {
  Node first = expression();
  if (!at(",")) return first;
  const std::string_view start = first.text;
  Node tuple = make_node(Kind::tuple, start, std::move(first));
  while (accept(",")) tuple.children.push_back(expression());
  return tuple;
}

Node ExpressionParser::operation(int least_precedence) {
  const Nesting nesting = nest();
  constexpr int precedence_of_not = syntax_of(Operator::logical_not).precedence;
  Node node;
  if (at("not") && least_precedence <= precedence_of_not) {
    const Token word = advance();
    node = operation(precedence_of_not);
    add_step(node, unary_step(Operator::logical_not, word));
  } else {
    node = operand();
  }
  for (;;) {
    const OperatorSyntax* found = binary_operator();
    if (found == nullptr || found->precedence < least_precedence) return node;
    const Token symbol = advance();
    if (found->op == Operator::not_in) advance();
    add_step(node, make_node(Kind::binary, symbol.text, operation(found->precedence + 1)));
    node.children.back().op = found->op;
  }
}

const OperatorSyntax* ExpressionParser::binary_operator() const {
  if (at("not")) return peek().text == "in" ? &syntax_of(Operator::not_in) : nullptr;
  for (const OperatorSyntax& entry : operator_syntax) {
    if (at(entry.spelling)) return &entry;
  }
  return nullptr;
}

Node ExpressionParser::operand() {
  std::vector<Token> signs;
  while (at("-") || at("+")) signs.push_back(advance());
  Node node = primary();
  add_accessors(node);
  for (; !signs.empty(); signs.pop_back()) {
    const Token& sign = signs.back();
    add_step(node, unary_step(sign.text == "-" ? Operator::subtract : Operator::add, sign));
  }
  while (accept("|")) add_step(node, filter());
  add_tests(node);
  return node;
}

void ExpressionParser::add_accessors(Node& node) {
  while (at(".") || at("[") || at("(")) {
    add_step(node, at(".") ? dot_member() : at("[") ? subscript() : call());
  }
}

void ExpressionParser::add_tests(Node& node) {
  while (accept("is")) {
    const Token word = token_;
    const bool negated = accept("not");
    add_step(node, make_node(Kind::test, expect(Token::Kind::name, "a test's name").text));
    if (negated) add_step(node, unary_step(Operator::logical_not, word));
  }
}

Node ExpressionParser::dot_member() {
  advance();
  const std::string_view key = token_.text;
  if (token_.kind == Token::Kind::number) return make_node(Kind::member, key, number());
  expect(Token::Kind::name, "a member's name");
  return make_node(Kind::member, key, Node{.text = key, .value = key});
}

Node ExpressionParser::subscript() {
  Node node = make_node(Kind::member, advance().text);
  if (at("]")) fail_expecting("an index");
  constexpr std::size_t slice_parts = 3;
  do {
    node.children.push_back(at(":") || at("]") ? Node{.text = token_.text} : expression());
  } while (node.children.size() < slice_parts && accept(":"));
  expect("]");
  if (node.children.size() > 1) {
    node.kind = Kind::slice;
    node.children.resize(slice_parts, Node{.text = node.text});
  }
  return node;
}

Node ExpressionParser::call() {
  Node node = make_node(Kind::call, token_.text);
  expect("(");
  bool positional_allowed = true;
  while (!accept(")")) {
    const Node& added = node.children.emplace_back(argument());
    if (added.kind == Kind::keyword || added.kind == Kind::spread ||
        added.kind == Kind::spread_keywords) {
      positional_allowed = false;
    } else if (!positional_allowed) {
      fail_at(added.text, "a plain argument cannot follow a named or unpacked one");
    }
    if (!accept(",") && !at(")")) fail_expecting(R"x("," or ")")x");
  }
  return node;
}

Node ExpressionParser::argument() {
  const std::string_view start = token_.text;
  if (accept("*")) return make_node(Kind::spread, start, expression());
  if (accept("**")) return make_node(Kind::spread_keywords, start, expression());
  if (token_.kind != Token::Kind::name || peek().text != "=") return expression();
  advance();
  advance();
  return make_node(Kind::keyword, start, expression());
}

Node ExpressionParser::filter() {
  Node node = make_node(Kind::filter, expect(Token::Kind::name, "a filter's name").text);
  if (at("(")) node.children.push_back(call());
  return node;
}

Node ExpressionParser::primary() {
  if (token_.kind == Token::Kind::number) return number();
  if (token_.kind == Token::Kind::string) return string();
  if (token_.kind == Token::Kind::name) {
    Value value = constant(token_.text);
    return value.is_undefined() ? variable()
                                : Node{.text = advance().text, .value = std::move(value)};
  }
  if (at("[")) return collection(Kind::list, "]");
  if (at("{")) return collection(Kind::object, "}");
  if (!accept("(")) fail_expecting("a value");
  Node node = expression_or_tuple();
  expect(")");
  return node;
}

Node ExpressionParser::variable() {
  const std::string_view name = expect(Token::Kind::name, "a name").text;
  const std::uint32_t slot = slot_of(name);
  last_mentions_[slot] = name.data();
  return {.kind = Kind::name, .slot = slot, .text = name};
}

Node ExpressionParser::number() {
  const std::string_view text = advance().text;
  std::string_view digits = text;
  const double number = take_number(digits);
  const bool is_float = text.find('.') != std::string_view::npos;
  return {.text = text, .value = is_float ? Value::floating(number) : Value::integer(number)};
}

Node ExpressionParser::string() {
  const std::string_view start = token_.text;
  std::string text;
  while (token_.kind == Token::Kind::string) text += Lexer::unquote(advance());
  return {.text = start, .value = std::move(text)};
}

Node ExpressionParser::collection(Kind kind, std::string_view closing) {
  Node node = make_node(kind, advance().text);
  while (!accept(closing)) {
    node.children.push_back(expression());
    if (kind == Kind::object) {
      expect(":");
      node.children.push_back(expression());
    }
    if (!accept(",") && !at(closing)) fail_expecting("\",\" or " + describe(closing));
  }
  return node;
}

std::uint32_t ExpressionParser::slot_of(std::string_view name) {
  const auto next_slot = static_cast<std::uint32_t>(syntax_.slots.size());
  const auto [entry, is_new] = syntax_.slots.try_emplace(name, next_slot);
  if (is_new) {
    syntax_.slot_names.push_back(name);
    last_mentions_.push_back(position_);
  }
  return entry->second;
}

bool ExpressionParser::mentioned_since(std::string_view name, std::string_view place) const {
  const auto entry = syntax_.slots.find(name);
  return entry != syntax_.slots.end() && last_mentions_[entry->second] > place.data();
}

Syntax ExpressionParser::finish(Node root) {
  expect(Token::Kind::end, "an operator or the end");
  syntax_.root = std::move(root);
  return std::move(syntax_);
}

Syntax parse_expression(std::string_view source, const char*& position) {
  ExpressionParser parser(Lexer::for_expression(source), position);
  return parser.finish(parser.expression());
}

}  // namespace wgk::lang

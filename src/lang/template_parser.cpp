#include <algorithm>
#include <initializer_list>
#include <set>
#include <utility>

#include "core/fail.h"
#include "core/suggest.h"
#include "lang/expression_parser.h"
#include "lang/syntax.h"

namespace wgk::lang {
namespace {

using Kind = Node::Kind;

bool is_variable(const Node& node) {
  return node.kind == Kind::name;
}

/// `a`, `a, b` or `ns.member`.
bool is_assignable(const Node& target) {
  if (target.kind == Kind::tuple) return std::ranges::all_of(target.children, is_variable);
  if (target.kind != Kind::chain) return is_variable(target);
  const Node& last = target.children.back();
  return last.kind == Kind::member && last.text != "[" && last.children[0].value.is_string();
}

class TemplateParser {
 public:
  TemplateParser(std::string_view source, const char*& position)
      : in_(Lexer::for_template(source), position) {}

  Syntax parse() { return in_.finish(block({}, {})); }

 private:
  /// Statements up to a tag that begins with one of `enders`, which is then the current token.
  /// The last of them is the one that must come at some point.
  Node block(std::string_view opener, std::initializer_list<std::string_view> enders) {
    const Nesting nesting = in_.nest();
    Node node = make_node(Kind::block, in_.token().text);
    while (in_.token().kind != Token::Kind::end) {
      const Token token = in_.advance();
      if (token.kind == Token::Kind::text) {
        node.children.push_back(make_node(Kind::text, token.text));
      } else if (token.kind == Token::Kind::open_print) {
        node.children.push_back(in_.expression());
        in_.expect(Token::Kind::close_print, "\"}}\"");
      } else if (std::ranges::find(enders, in_.token().text) != enders.end()) {
        return node;
      } else {
        node.children.push_back(statement(enders));
        close_tag();
      }
    }
    if (!opener.empty()) in_.fail_at(opener, fmt::format("this {0} has no end{0}", opener));
    return node;
  }

  void close_tag() { in_.expect(Token::Kind::close_statement, "\"%}\""); }

  /// Closes the current tag, then reads a block.
  Node body(std::string_view opener, std::initializer_list<std::string_view> enders) {
    close_tag();
    return block(opener, enders);
  }

  /// The same, and then takes the word that ends it.
  Node last_body(std::string_view opener, std::string_view ender) {
    Node node = body(opener, {ender});
    in_.advance();
    return node;
  }

  Node statement(std::initializer_list<std::string_view> enders) {
    const std::string_view word = in_.expect(Token::Kind::name, "a statement").text;
    if (word == "if") return if_block(word);
    if (word == "for") return for_block(word);
    if (word == "set") return set(word);
    if (word == "macro") return macro(word);
    if (word == "call") return call_block(word);
    if (word == "filter") return filter_block(word);
    if (word == "break") return make_node(Kind::break_loop, word);
    if (word == "continue") return make_node(Kind::continue_loop, word);
    fail_on_statement(word, enders);
  }

  [[noreturn]] void fail_on_statement(std::string_view word,
                                      std::initializer_list<std::string_view> enders) const {
    if (word == "include") in_.fail_at(word, "expected {% include \"path\" %}");
    if (word.starts_with("end") || word == "else" || word == "elif") {
      in_.fail_at(word, std::empty(enders) ? fmt::format("{} has no block to end", describe(word))
                                           : fmt::format("expected \"{}\", found {}",
                                                         *std::rbegin(enders), describe(word)));
    }
    std::vector<std::string> known{"if",     "for",   "set",      "macro",  "call",
                                   "filter", "break", "continue", "include"};
    known.insert(known.end(), enders.begin(), enders.end());
    in_.fail_at(word, "unknown statement " + describe(word) + did_you_mean(word, known));
  }

  Node if_block(std::string_view word) {
    Node node = make_node(Kind::if_block, word);
    do {
      Node condition = in_.expression();
      node.children.push_back(body(word, {"elif", "else", "endif"}));
      node.children.push_back(std::move(condition));
    } while (in_.accept("elif"));
    if (in_.advance().text == "else") node.children.push_back(last_body(word, "endif"));
    return node;
  }

  Node for_block(std::string_view word) {
    Node node = make_node(Kind::for_block, word, loop_target());
    in_.expect("in");
    Node items = in_.expression();
    if (items.kind == Kind::conditional && items.children.size() == 2) {
      for (Node& part : items.children) node.children.push_back(std::move(part));
    } else {
      node.children.push_back(std::move(items));
      node.children.push_back({.text = word, .value = true});
    }
    node.children.push_back(body(word, {"else", "endfor"}));
    const bool has_else = in_.advance().text == "else";
    node.children.push_back(has_else ? last_body(word, "endfor") : make_node(Kind::block, word));
    return node;
  }

  Node loop_target() {
    Node target = in_.primary();
    if (in_.at(",")) {
      const std::string_view start = target.text;
      target = make_node(Kind::tuple, start, std::move(target));
      while (in_.accept(",")) target.children.push_back(in_.variable());
    }
    if (target.kind == Kind::chain || !is_assignable(target)) {
      in_.fail_at(target.text, "expected the names of the loop's variables");
    }
    return target;
  }

  Node set(std::string_view word) {
    Node target = in_.expression_or_tuple();
    if (!is_assignable(target)) {
      in_.fail_at(target.text, "only names and the members of a namespace can be set");
    }
    return make_node(Kind::set, word, std::move(target),
                     in_.accept("=") ? in_.expression_or_tuple() : last_body(word, "endset"));
  }

  Node macro(std::string_view word) {
    Node node = in_.variable();
    node.kind = Kind::macro;
    node.children = parameters();
    add_macro_body(node, word, "endmacro");
    return node;
  }

  std::vector<Node> parameters() {
    std::vector<Node> parameters = in_.call().children;
    std::set<std::string_view> names;
    for (Node& parameter : parameters) {
      if (parameter.kind != Kind::name && parameter.kind != Kind::keyword) {
        in_.fail_at(parameter.text, "expected a parameter's name");
      }
      if (!names.insert(parameter.text).second) {
        in_.fail_at(parameter.text, "there are two parameters named " + describe(parameter.text));
      }
      parameter.kind = Kind::keyword;
      parameter.slot = in_.slot_of(parameter.text);
    }
    return parameters;
  }

  /// A macro takes extra arguments only if its body mentions the name that collects them.
  void add_macro_body(Node& macro, std::string_view word, std::string_view ender) {
    Node block = last_body(word, ender);
    for (const auto& [name, kind] : {std::pair<std::string_view, Kind>{"varargs", Kind::spread},
                                     {"kwargs", Kind::spread_keywords}}) {
      if (in_.mentioned_since(name, word) &&
          std::ranges::find(macro.children, name, &Node::text) == macro.children.end()) {
        macro.children.push_back({.kind = kind, .slot = in_.slot_of(name), .text = word});
      }
    }
    macro.children.push_back(std::move(block));
  }

  Node call_block(std::string_view word) {
    Node caller = make_node(Kind::macro, word);
    if (in_.at("(")) caller.children = parameters();
    Node callee = in_.variable();
    const std::string_view name = callee.text;
    Node call = make_node(Kind::chain, name, std::move(callee), in_.call());
    add_macro_body(caller, word, "endcall");
    caller.slot = in_.slot_of("caller");
    return make_node(Kind::call_block, word, std::move(caller), std::move(call));
  }

  Node filter_block(std::string_view word) {
    Node filter = in_.filter();
    return make_node(Kind::filter_block, word, std::move(filter), last_body(word, "endfilter"));
  }

  ExpressionParser in_;
};

}  // namespace

Syntax parse_template(std::string_view source, const char*& position) {
  return TemplateParser(source, position).parse();
}

}  // namespace wgk::lang

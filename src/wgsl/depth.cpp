#include "wgsl/depth.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "wgsl/tokens.h"

namespace wgk::wgsl {
namespace {

/// Bounds the depth of the syntax tree from above, without parsing.
class DepthGauge {
 public:
  void see(Token token, Token next) {
    Bracket& current = open_.back();
    if (token == "(" || token == "[" || token == "{") {
      open_.push_back({.around = current.around + current.own() + nesting_cost});
    } else if ((token == ")" || token == "]" || token == "}") && open_.size() > 1) {
      const int inner = current.deepest + nesting_cost;
      open_.pop_back();
      open_.back().inner = std::max(open_.back().inner, inner);
      ++open_.back().operators;  // Indexes chain as operators do.
      if (token == "}" && next != "else") end_statement();
    } else if (token == ";") {
      end_statement();
    } else if (token == ",") {
      current.operators = current.inner = 0;
    } else if (token == "else") {
      ++current.branches;
    } else if (token == "<") {
      ++current.angles;
    } else if (token == ">" && next != "=" && current.angles > 0) {
      --current.angles;
      current.operators += 2;
    } else if (token.find_first_of("+-*/%&|^~!=>.") == 0) {
      ++current.operators;
    }
    open_.back().deepest = std::max(open_.back().deepest, open_.back().own() + open_.back().inner);
  }

  [[nodiscard]] int depth() const { return open_.back().around + open_.back().deepest; }
  [[nodiscard]] int declarations() const { return declarations_; }

 private:
  /// The counts are those of its current statement, or of its current item if commas reset them.
  struct Bracket {
    int around = 0;   ///< The depth at which it opened.
    int deepest = 0;  ///< Of all its statements and items.
    int operators = 0;
    int branches = 0;
    int angles = 0;  ///< Each "<" that may have opened template arguments.
    int inner = 0;   ///< The depth of the deepest bracket that has closed.

    [[nodiscard]] int own() const { return operators + nesting_cost * (branches + angles); }
  };

  void end_statement() {
    open_.back() = {.around = open_.back().around, .deepest = open_.back().deepest};
    if (open_.size() == 1) ++declarations_;
  }

  std::vector<Bracket> open_{Bracket{}};
  int declarations_ = 0;
};

}  // namespace

std::optional<Excess> find_excess_depth(std::string_view source) {
  const std::vector<Token> tokens = tokenize(source);
  DepthGauge gauge;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    gauge.see(tokens[at], at + 1 < tokens.size() ? tokens[at + 1] : "");
    const auto here = [&](std::string cause) {
      const auto line_index = std::count(source.data(), tokens[at].data(), '\n');
      return Excess{static_cast<std::size_t>(line_index), std::move(cause)};
    };
    if (gauge.depth() > max_depth) {
      return here(fmt::format(
          "the WGSL is deeper than the limit of {} operators, or {} brackets or else branches",
          max_depth, max_depth / nesting_cost));
    }
    if (gauge.declarations() > max_declarations) {
      return here(
          fmt::format("the WGSL has more declarations than the limit of {}", max_declarations));
    }
  }
  return std::nullopt;
}

}  // namespace wgk::wgsl

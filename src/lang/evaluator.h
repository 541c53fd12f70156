#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lang/builtins.h"
#include "lang/limits.h"
#include "lang/scope.h"
#include "lang/syntax.h"
#include "lang/variables.h"

namespace wgk::lang {

/// Evaluates the expressions of one Syntax in one scope. It is of no further use once it throws.
class Evaluator {
 public:
  Evaluator(const Syntax& syntax, const Scope& scope);

  Value evaluate(const Node& node);
  /// A chain's first expression and some of its steps.
  Value evaluate_chain(std::span<const Node> chain);
  Value evaluate_filter(const Node& filter, const Value& operand);
  Arguments evaluate_arguments(const Node& call);
  /// `callee` is where `function` was named.
  Value call(const Node& callee, const Value& function, const Arguments& arguments);

  /// Among values that each have a condition after them, but perhaps the last, the first that
  /// applies. Null if none does.
  const Node* choose(const Node& conditional);

  /// If `node` is a name or a path such as `a.b[c]` that leads to nothing, throws an Error that
  /// names the part that is missing.
  void require_known(const Node& node);
  [[noreturn]] void fail_on_unknown(std::string_view owner, std::string_view name,
                                    std::vector<std::string> known);

  /// Spends a step and counts a level of recursion.
  [[nodiscard]] Nesting enter() {
    budget_.spend_steps(1);
    return {depth_, max_evaluation_depth};
  }

  /// Where in the source an Error that is thrown now belongs.
  [[nodiscard]] const char* position() const { return position_; }
  void move_to(const Node& node) { position_ = node.text.data(); }

  [[nodiscard]] Variables& variables() { return variables_; }
  [[nodiscard]] Budget& budget() { return budget_; }

 private:
  Value made(Value value);
  List evaluate_all(std::span<const Node> nodes);
  Value evaluate_object(const Node& node);
  void require_known(std::span<const Node> path);

  // `chain` ends with the step to apply, and `value` is what came before it.
  Value apply_step(std::span<const Node> chain, Value value);
  Value apply_operator(std::span<const Node> chain, Value value);
  Value apply_call(std::span<const Node> chain, const Value& value);

  Budget own_budget_;
  Budget& budget_;
  Variables variables_;
  int depth_ = 0;
  const char* position_;
};

}  // namespace wgk::lang

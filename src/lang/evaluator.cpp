#include "lang/evaluator.h"

#include <algorithm>
#include <utility>

#include "core/fail.h"
#include "core/suggest.h"
#include "lang/text.h"

namespace wgk::lang {
namespace {

using Kind = Node::Kind;

std::span<const Node> before_last(std::span<const Node> chain) {
  return chain.first(chain.size() - 1);
}

bool takes_undefined(const Node& step) {
  if (step.kind == Kind::filter) {
    return step.text == "default" || step.text == "safe" || step.text == "tojson";
  }
  if (step.kind == Kind::test) return step.text != "odd" && step.text != "even";
  return step.kind == Kind::unary && step.op == Operator::logical_not;
}

void add_keyword(Arguments& arguments, std::string_view name, const Value& value) {
  if (arguments.keywords.contains(name)) fail("the argument {} is given twice", describe(name));
  arguments.keywords.set(std::string(name), value);
}

}  // namespace

Evaluator::Evaluator(const Syntax& syntax, const Scope& scope)
    : budget_(scope.budget() != nullptr ? *scope.budget() : own_budget_),
      variables_(syntax, scope, budget_),
      position_(syntax.root.text.data()) {}

Value Evaluator::evaluate(const Node& node) {
  const Nesting nesting = enter();
  switch (node.kind) {
    case Kind::name:
      return variables_.get(node.slot);
    case Kind::chain:
      return evaluate_chain(node.children);
    case Kind::list:
      return made(evaluate_all(node.children));
    case Kind::tuple:
      return made(Value::tuple(evaluate_all(node.children)));
    case Kind::object:
      return evaluate_object(node);
    case Kind::conditional: {
      const Node* chosen = choose(node);
      return chosen != nullptr ? evaluate(*chosen) : Value();
    }
    default:
      return node.value;
  }
}

const Node* Evaluator::choose(const Node& conditional) {
  const std::vector<Node>& parts = conditional.children;
  for (std::size_t i = 0; i < parts.size(); i += 2) {
    if (i + 1 == parts.size() || is_truthy(evaluate(parts[i + 1]))) return &parts[i];
  }
  return nullptr;
}

Value Evaluator::made(Value value) {
  budget_.spend_on_making(value.size_bytes());
  return value;
}

List Evaluator::evaluate_all(std::span<const Node> nodes) {
  List values;
  values.reserve(nodes.size());
  for (const Node& node : nodes) values.push_back(evaluate(node));
  return values;
}

Value Evaluator::evaluate_object(const Node& node) {
  Object members;
  for (std::size_t i = 0; i < node.children.size(); i += 2) {
    const Value key = evaluate(node.children[i]);
    move_to(node.children[i]);
    if (!key.is_string()) fail("a key must be a string, found {}", describe(key));
    budget_.spend_on_reading(key.size_bytes());
    members.set(key.as_string(), evaluate(node.children[i + 1]));
  }
  return made(std::move(members));
}

Value Evaluator::evaluate_chain(std::span<const Node> chain) {
  Value value = evaluate(chain.front());
  for (std::size_t size = 2; size <= chain.size(); ++size) {
    budget_.spend_steps(1);
    value = apply_step(chain.first(size), std::move(value));
  }
  return value;
}

Value Evaluator::apply_step(std::span<const Node> chain, Value value) {
  const Node& step = chain.back();
  if (step.kind == Kind::binary) return apply_operator(chain, std::move(value));
  if (step.kind == Kind::member) {
    const Value key = evaluate(step.children[0]);
    if (key.is_undefined()) require_known(step.children[0]);
    if (value.is_undefined() && !key.is_string()) require_known(before_last(chain));
    move_to(step);
    return member_of(value, key, budget_);
  }

  if (value.is_undefined() && !takes_undefined(step)) require_known(before_last(chain));
  if (step.kind == Kind::call) return apply_call(chain, value);
  if (step.kind == Kind::filter) return evaluate_filter(step, value);
  const List bounds = evaluate_all(step.children);
  move_to(step);
  if (step.kind == Kind::slice) return slice_of(value, bounds[0], bounds[1], bounds[2], budget_);
  if (step.kind == Kind::unary) return apply_unary(step.op, value);
  if (step.text == "lower" || step.text == "upper") budget_.spend_on_reading(value.size_bytes());
  return apply_test(step.text, value);
}

Value Evaluator::apply_operator(std::span<const Node> chain, Value value) {
  const Node& step = chain.back();
  const Node& operand = step.children[0];
  if (step.op == Operator::logical_and || step.op == Operator::logical_or) {
    return is_truthy(value) == (step.op == Operator::logical_or) ? std::move(value)
                                                                 : evaluate(operand);
  }
  const Value right = evaluate(operand);
  const bool compares = step.op == Operator::equal || step.op == Operator::not_equal;
  const bool searches = step.op == Operator::in || step.op == Operator::not_in;
  if (!compares && !(searches && right.is_undefined())) {
    if (value.is_undefined()) require_known(before_last(chain));
    if (right.is_undefined()) require_known(operand);
  }
  move_to(step);
  return apply_binary(step.op, value, right, budget_);
}

Value Evaluator::apply_call(std::span<const Node> chain, const Value& value) {
  const Node& callee = before_last(chain).back();
  const Arguments arguments = evaluate_arguments(chain.back());
  try {
    return call(callee, value, arguments);
  } catch (const Error&) {
    // A macro that fails has moved on, and its own place is the better one.
    if (position_ != callee.text.data()) throw;
    const std::vector<Node>& nodes = chain.back().children;
    for (std::size_t i = 0; i < std::min(nodes.size(), arguments.positional.size()); ++i) {
      if (arguments.positional[i].is_undefined()) require_known(nodes[i]);
    }
    throw;
  }
}

Value Evaluator::call(const Node& callee, const Value& function, const Arguments& arguments) {
  move_to(callee);
  if (!function.is_function()) fail("cannot call {}", describe(function));
  budget_.spend_on_reading(function.size_bytes());
  Value result = function.as_function().call(arguments.positional, arguments.keywords);
  move_to(callee);
  return made(std::move(result));
}

Value Evaluator::evaluate_filter(const Node& filter, const Value& operand) {
  const bool has_brackets = !filter.children.empty();
  const Arguments arguments = has_brackets ? evaluate_arguments(filter.children[0]) : Arguments();
  move_to(filter);
  return apply_filter(filter.text, operand, has_brackets ? &arguments : nullptr, budget_);
}

Arguments Evaluator::evaluate_arguments(const Node& call) {
  Arguments arguments;
  arguments.positional.reserve(call.children.size());
  for (const Node& node : call.children) {
    const bool is_plain = node.kind != Kind::keyword && node.kind != Kind::spread &&
                          node.kind != Kind::spread_keywords;
    Value value = evaluate(is_plain ? node : node.children[0]);
    move_to(node);
    budget_.spend_on_reading(value.size_bytes());
    if (is_plain) {
      arguments.positional.push_back(std::move(value));
    } else if (node.kind == Kind::keyword) {
      budget_.spend_on_reading(static_cast<double>(sizeof(Object::Member) + node.text.size()));
      add_keyword(arguments, node.text, value);
    } else if (node.kind == Kind::spread) {
      budget_.spend_on_making(value.size_bytes());
      for (const Value& item : value.as_list()) arguments.positional.push_back(item);
    } else {
      budget_.spend_on_making(value.size_bytes());
      for (const auto& [name, item] : value.as_object()) add_keyword(arguments, name, item);
    }
  }
  return arguments;
}

void Evaluator::require_known(const Node& node) {
  require_known(node.kind == Kind::chain ? node.children : std::span(&node, 1));
}

void Evaluator::require_known(std::span<const Node> path) {
  if (path.front().kind != Kind::name) return;
  for (const Node& step : path.subspan(1)) {
    if (step.kind != Kind::member) return;
  }
  Value value = variables_.get(path.front().slot);
  move_to(path.front());
  if (value.is_undefined()) fail_on_unknown("", path.front().text, variables_.names());

  std::string owner = abbreviate(path.front().text);
  for (const Node& step : path.subspan(1)) {
    const Value key = evaluate(step.children[0]);
    move_to(step);
    Value member = member_of(value, key, budget_);
    if (member.is_undefined() && !key.is_string()) {
      fail("{} has no item {}: it is {}", owner, describe(key), describe(value));
    }
    if (member.is_undefined()) {
      fail_on_unknown(owner + ".", key.as_string(),
                      value.is_object()      ? value.as_object().keys()
                      : value.is_namespace() ? value.as_namespace().keys()
                                             : std::vector<std::string>());
    }
    owner += key.is_string() ? "." + key.as_string() : fmt::format("[{}]", describe(key));
    owner = abbreviate(owner);
    value = std::move(member);
  }
}

void Evaluator::fail_on_unknown(std::string_view owner, std::string_view name,
                                std::vector<std::string> known) {
  // The planner carries on after a clause fails, so even an error's work counts.
  for (const std::string& other : known) {
    budget_.spend_on_reading(static_cast<double>((name.size() + 4) * (other.size() + 4)));
  }
  std::erase(known, name);
  std::string suggestion = did_you_mean(name, known);
  if (!suggestion.empty()) suggestion.insert(suggestion.find('"') + 1, owner);
  fail("unknown name \"{}{}\"{}", owner, abbreviate(name), suggestion);
}

}  // namespace wgk::lang

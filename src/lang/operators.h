#pragma once

#include <cstdint>
#include <string_view>

#include "lang/limits.h"
#include "lang/value.h"

namespace wgk::lang {

enum class Operator : std::uint8_t {
  logical_or,
  logical_and,
  logical_not,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  in,
  not_in,
  add,
  subtract,
  concatenate,
  multiply,
  divide,
  floor_divide,
  remainder,
  power,
};

struct OperatorSyntax {
  Operator op;
  std::string_view spelling;
  int precedence;  ///< Higher binds tighter.
};

/// In the order of the enumeration.
inline constexpr OperatorSyntax operator_syntax[] = {
    {Operator::logical_or, "or", 1},    {Operator::logical_and, "and", 2},
    {Operator::logical_not, "not", 3},  {Operator::equal, "==", 4},
    {Operator::not_equal, "!=", 4},     {Operator::less, "<", 4},
    {Operator::less_equal, "<=", 4},    {Operator::greater, ">", 4},
    {Operator::greater_equal, ">=", 4}, {Operator::in, "in", 4},
    {Operator::not_in, "not in", 4},    {Operator::add, "+", 5},
    {Operator::subtract, "-", 5},       {Operator::concatenate, "~", 5},
    {Operator::multiply, "*", 6},       {Operator::divide, "/", 6},
    {Operator::floor_divide, "//", 6},  {Operator::remainder, "%", 6},
    {Operator::power, "**", 7},
};

[[nodiscard]] constexpr const OperatorSyntax& syntax_of(Operator op) {
  return operator_syntax[static_cast<std::size_t>(op)];
}

/// `not`, or `add` and `subtract` as signs.
[[nodiscard]] Value apply_unary(Operator op, const Value& operand);

/// Any but `and` and `or`, which choose whether to evaluate their right side.
[[nodiscard]] Value apply_binary(Operator op, const Value& left, const Value& right,
                                 Budget& budget);

/// JavaScript's `===`.
[[nodiscard]] bool strictly_equal(const Value& a, const Value& b);

/// `container.key` and `container[key]`: a member, item, character or bound method, or undefined.
[[nodiscard]] Value member_of(const Value& container, const Value& key, Budget& budget);

/// Bounds that are left out are undefined.
[[nodiscard]] Value slice_of(const Value& sequence, const Value& start, const Value& stop,
                             const Value& step, Budget& budget);

}  // namespace wgk::lang

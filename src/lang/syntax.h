#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "lang/expression.h"
#include "lang/operators.h"
#include "lang/value.h"

namespace wgk::lang {

/// A piece of an expression or a template. The comment on each kind lists its children.
struct Node {
  enum class Kind : std::uint8_t {
    // Expressions.
    literal,
    name,
    list,         ///< Items.
    tuple,        ///< Items.
    object,       ///< Key, value, key, value...
    conditional,  ///< Value, condition, value, condition... and perhaps a last value.
    chain,        ///< An expression, then steps. `-a.b + c` is `a`, `.b`, `-`, `+ c`.

    // Steps, each applied to the value so far. So however long a chain is, it does not nest.
    member,  ///< The key: a literal after a dot.
    slice,   ///< Start, stop and step; undefined literals where they are left out.
    call,    ///< Arguments.
    filter,  ///< A call, if it has brackets.
    test,
    unary,
    binary,  ///< The right operand.

    // Arguments, other than plain expressions. A macro's parameters are keywords too.
    keyword,          ///< The value.
    spread,           ///< The list after `*`.
    spread_keywords,  ///< The object after `**`.

    // Statements, other than an expression to print.
    block,  ///< Statements.
    text,
    if_block,      ///< Block, condition, block, condition... and perhaps a last block.
    for_block,     ///< Target, items, condition, block, `else` block.
    set,           ///< Target, then an expression or a block.
    macro,         ///< Parameters, then a block. `varargs` and `kwargs` are spreads.
    call_block,    ///< A macro that is the caller, then the call.
    filter_block,  ///< Filter, block.
    break_loop,
    continue_loop,
  };

  Kind kind = Kind::literal;
  Operator op{};            ///< Of a unary or binary step.
  std::uint32_t slot = 0;   ///< Of a name, macro or parameter: its index in Syntax::slot_names.
  std::string_view text{};  ///< Its name or leading token, in the source.
  Value value{};            ///< Of a literal.
  std::vector<Node> children{};
};

/// A parsed expression or template. It points into its source.
struct Syntax {
  Node root;
  /// Each variable has one slot, so that evaluation compares no names.
  std::vector<std::string_view> slot_names;
  std::map<std::string_view, std::uint32_t> slots;
};

// These throw Error, and leave `position` at the fault.
[[nodiscard]] Syntax parse_expression(std::string_view source, const char*& position);
[[nodiscard]] Syntax parse_template(std::string_view source, const char*& position);

/// Each distinct use, in order, of a name that `syntax` never sets.
[[nodiscard]] std::vector<NameUse> free_names(const Syntax& syntax);

}  // namespace wgk::lang

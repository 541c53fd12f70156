#include "lang/operators.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/fail.h"
#include "lang/builtins.h"
#include "lang/convert.h"
#include "lang/text.h"

namespace wgk::lang {
namespace {

using enum Operator;

[[noreturn]] void fail_to_apply(Operator op, const Value& left, const Value& right) {
  fail("cannot apply \"{}\" to {} and {}", syntax_of(op).spelling, describe(left), describe(right));
}

bool is_nothing(const Value& value) {
  return value.is_undefined() || value.is_none();
}

bool is_numeric(const Value& value) {
  return value.is_number() || value.is_bool();
}

bool is_float(const Value& value) {
  return value.kind() == Value::Kind::floating;
}

/// Whether JavaScript compares it by identity.
bool is_reference(const Value& value) {
  return value.identity() != nullptr && !value.is_string();
}

Value tagged(double number, bool as_float) {
  return as_float ? Value::floating(number) : Value::integer(number);
}

bool loosely_equal(const Value& a, const Value& b) {
  if (is_nothing(a) || is_nothing(b) || is_reference(a) == is_reference(b)) {
    const bool converts = (is_numeric(a) || is_numeric(b)) && !is_nothing(a) && !is_nothing(b);
    return converts ? to_number(a) == to_number(b) : strictly_equal(a, b);
  }
  if (is_reference(b)) return loosely_equal(b, a);
  return (a.is_list() || a.is_object()) && loosely_equal(to_joined_text(a), b);
}

Value raise(const Value& base, const Value& exponent) {
  const double a = to_number(base);
  const double b = to_number(exponent);
  const double result = std::pow(a, b);
  // C makes 1 of `1 ** NaN` and `1 ** Infinity`, where JavaScript makes NaN.
  if (!std::isfinite(result) || (std::abs(a) == 1 && !std::isfinite(b))) {
    fail("{} ** {} is not a finite number", describe(base), describe(exponent));
  }
  return tagged(result, is_float(base) || is_float(exponent) || b < 0);
}

Value apply_to_numbers(Operator op, const Value& left, const Value& right) {
  const double a = left.as_number();
  const double b = right.as_number();
  const bool floats = is_float(left) || is_float(right);
  // clang-format off
  switch (op) {
    case equal: return a == b;
    case not_equal: return a != b;
    case less: return a < b;
    case less_equal: return a <= b;
    case greater: return a > b;
    case greater_equal: return a >= b;
    case add: return tagged(a + b, floats);
    case subtract: return tagged(a - b, floats);
    case multiply: return tagged(a * b, floats);
    case divide: return Value::floating(a / b);
    case floor_divide: return tagged(std::floor(a / b), floats);
    case Operator::remainder: return tagged(std::fmod(a, b), floats);
    case power: return raise(left, right);
    default: fail_to_apply(op, left, right);
  }
  // clang-format on
}

bool contains(Operator op, const Value& item, const Value& container) {
  if (container.is_undefined()) return false;
  if (container.is_list() && !item.is_list() && !is_nothing(item)) {
    return std::ranges::any_of(container.as_list(),
                               [&](const Value& other) { return strictly_equal(item, other); });
  }
  if (item.is_string() && container.is_string()) {
    return find_text(container.as_string(), item.as_string()) != std::string_view::npos;
  }
  if (!item.is_string() || !container.is_object()) fail_to_apply(op, item, container);
  return container.as_object().contains(item.as_string());
}

Value join(Operator op, const Value& left, const Value& right, Budget& budget) {
  if (op == add && left.is_list() && right.is_list()) {
    budget.spend_on_making(left.size_bytes() + right.size_bytes());
    List items;
    items.reserve(left.as_list().size() + right.as_list().size());
    for (const Value* side : {&left, &right}) {
      items.insert(items.end(), side->as_list().begin(), side->as_list().end());
    }
    return items;
  }
  const bool joins_text = op == concatenate || left.is_string() || right.is_string();
  if (!joins_text || is_nothing(left) || is_nothing(right)) fail_to_apply(op, left, right);
  for (const Value* side : {&left, &right}) {
    if (!side->is_string()) budget.spend_on_reading(side->size_bytes());
  }
  Value text = to_joined_text(left) + to_joined_text(right);
  budget.spend_on_making(text.size_bytes());
  return text;
}

std::size_t length_of(const Value& sequence) {
  return sequence.is_list() ? sequence.as_list().size() : count_characters(sequence.as_string());
}

Value item_at(const Value& sequence, double index) {
  const auto length = static_cast<double>(length_of(sequence));
  if (std::isnan(index)) index = 0;
  if (index < -length || index >= length) return {};
  const auto position = static_cast<std::size_t>(index < 0 ? index + length : index);
  if (sequence.is_list()) return sequence.as_list()[position];
  std::string_view text = sequence.as_string();
  for (std::size_t i = 0; i < position; ++i) take_character(text);
  return take_character(text).bytes;
}

double slice_bound(const Value& bound, double otherwise) {
  if (bound.is_undefined()) return otherwise;
  if (!bound.is_integer()) fail("a slice needs integers, found {}", describe(bound));
  return bound.as_number();
}

}  // namespace

bool strictly_equal(const Value& a, const Value& b) {
  if (is_nothing(a) || is_nothing(b)) return is_nothing(a) && is_nothing(b);
  if (a.is_number() && b.is_number()) return a.as_number() == b.as_number();
  if (a.kind() != b.kind()) return false;
  if (a.is_bool()) return a.as_bool() == b.as_bool();
  return a.is_string() ? a.as_string() == b.as_string() : a.identity() == b.identity();
}

Value apply_unary(Operator op, const Value& operand) {
  if (op == logical_not) return !is_reference(operand) && !is_truthy(operand);
  if (!is_numeric(operand)) {
    fail("cannot apply \"{}\" to {}", syntax_of(op).spelling, describe(operand));
  }
  return tagged(op == subtract ? -to_number(operand) : to_number(operand), is_float(operand));
}

Value apply_binary(Operator op, const Value& left, const Value& right, Budget& budget) {
  if (left.is_number() && right.is_number() && op != concatenate) {
    return apply_to_numbers(op, left, right);
  }
  if (op == add || op == concatenate) return join(op, left, right, budget);
  budget.spend_on_reading(left.size_bytes() + (right.is_object() ? 0 : right.size_bytes()));
  if (op == equal || op == not_equal) return loosely_equal(left, right) == (op == equal);
  if (op == in || op == not_in) return contains(op, left, right) == (op == in);
  if (op != power || !is_numeric(left) || !is_numeric(right)) fail_to_apply(op, left, right);
  return raise(left, right);
}

Value member_of(const Value& container, const Value& key, Budget& budget) {
  const bool is_sequence = container.is_list() || container.is_string();
  if (container.is_string()) budget.spend_on_reading(container.size_bytes());
  if (is_sequence && key.is_integer()) return item_at(container, key.as_number());
  if (!key.is_string()) fail("cannot index {} with {}", describe(container), describe(key));

  const std::string& name = key.as_string();
  budget.spend_on_reading(static_cast<double>(name.size()));
  if (is_sequence && name == "length") return length_of(container);
  if (container.is_object() || container.is_namespace()) {
    const Object& members =
        container.is_object() ? container.as_object() : container.as_namespace();
    if (const Value* member = members.find(name)) return *member;
  }
  return bind_method(container, name);
}

Value slice_of(const Value& sequence, const Value& start, const Value& stop, const Value& step,
               Budget& budget) {
  if (!sequence.is_list() && !sequence.is_string()) fail("cannot slice {}", describe(sequence));
  const Value all = sequence.is_list() ? sequence : Value(characters_of(sequence.as_string()));
  const auto length = static_cast<double>(all.as_list().size());
  const double stride = slice_bound(step, 1);
  // Going backwards, a stop of -1 is the place before the first item, unlike in Python.
  const double least = stride < 0 ? -1 : 0;
  const auto position = [&](double bound, double least_absolute) {
    return std::clamp(bound < least_absolute ? bound + length : bound, least, length + least);
  };
  const double first = position(slice_bound(start, stride < 0 ? length - 1 : 0), 0);
  const double end = position(slice_bound(stop, stride < 0 ? -1 : length), least);

  List items;
  double index = first;
  while ((stride > 0 && index < end) || (stride < 0 && index > end)) {
    items.push_back(all.as_list()[static_cast<std::size_t>(index)]);
    index += stride;
  }
  Value slice = std::move(items);
  if (sequence.is_string()) {
    budget.spend_on_reading(all.size_bytes());
    slice = join_items(slice.as_list(), "");
  }
  budget.spend_on_making(slice.size_bytes());
  return slice;
}

}  // namespace wgk::lang

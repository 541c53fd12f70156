#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <set>
#include <span>

#include "core/dtype.h"
#include "core/fail.h"
#include "lang/convert.h"
#include "lang/limits.h"
#include "lang/operators.h"
#include "lang/scope.h"

namespace wgk::lang {
namespace {

using Items = std::span<const Value>;

std::int64_t rank_of(Items shape) {
  return std::ssize(shape);
}

std::int64_t wrap(std::int64_t axis, std::int64_t rank) {
  return (axis % rank + rank) % rank;
}

std::size_t checked_axis(const Value& axis, Items shape) {
  const std::int64_t rank = rank_of(shape);
  if (axis.as_integer() < -rank || axis.as_integer() >= rank) {
    fail("axis {} is out of range for rank {}", axis.as_integer(), rank);
  }
  return wrap(axis.as_integer(), rank);
}

/// The length of a list that is about to be made.
std::size_t checked_length(const Value& length) {
  if (length.as_integer() < 0) fail("the length {} is negative", length.as_integer());
  check_value_size(length.as_number() * sizeof(Value));
  return length.as_integer();
}

double product(Items sizes) {
  double result = 1;
  for (const Value& size : sizes) result *= to_number(size);
  return result;
}

struct Around {
  Items before, after;
};

Around around_axis(const List& arguments) {
  const Items shape = arguments[0].as_list();
  if (shape.empty()) return {};
  const std::size_t axis = wrap(arguments[1].as_integer(), rank_of(shape));
  return {shape.first(axis), shape.subspan(axis + 1)};
}

std::size_t cut_position(const List& arguments) {
  return std::clamp<std::int64_t>(arguments[1].as_integer(), 0, rank_of(arguments[0].as_list()));
}

double extreme(const List& arguments, double sign) {
  double best = -sign * std::numeric_limits<double>::infinity();
  for (const Value& argument : arguments) {
    const double number = to_number(argument);
    if (std::isnan(number) || number * sign > best * sign) best = number;
  }
  return best;
}

double log2_ceil(const Value& value) {
  const double number = to_number(value);
  return number <= 1 ? 0 : std::ceil(std::log2(number));
}

Value dim(const List& arguments) {
  const List& shape = arguments[0].as_list();
  return shape.empty() ? Value::none() : shape[around_axis(arguments).before.size()];
}

Value move_axis(const List& arguments) {
  List shape = arguments[0].as_list();
  const auto from = static_cast<std::ptrdiff_t>(checked_axis(arguments[1], shape));
  const auto to = static_cast<std::ptrdiff_t>(checked_axis(arguments[2], shape));
  const Value moved = shape[from];
  shape.erase(shape.begin() + from);
  shape.insert(shape.begin() + to, moved);
  return shape;
}

Value permute_shape(const List& arguments) {
  const List& shape = arguments[0].as_list();
  std::vector<bool> taken(shape.size());
  List permuted;
  for (const Value& entry : arguments[1].as_list()) {
    const std::size_t axis = checked_axis(entry, shape);
    if (!taken[axis]) permuted.push_back(shape[axis]);
    taken[axis] = true;
  }
  if (permuted.size() != shape.size() || arguments[1].as_list().size() != shape.size()) {
    fail("{} is not a permutation of {} axes", describe(arguments[1]), shape.size());
  }
  return permuted;
}

Value reversed_axes(const List& arguments) {
  List axes(checked_length(arguments[0]));
  for (std::size_t i = 0; i < axes.size(); ++i) axes[i] = axes.size() - 1 - i;
  return axes;
}

bool same_size(const Value& a, const Value& b) {
  return a.as_number() == b.as_number();
}

List broadcast(Items a, Items b) {
  const auto [shorter, longer] = a.size() < b.size() ? std::pair(a, b) : std::pair(b, a);
  List shape(longer.begin(), longer.end());
  auto size = shape.end() - rank_of(shorter);
  for (const Value& other : shorter) {
    if (same_size(*size, 1)) *size = other;
    if (!same_size(*size, other) && !same_size(other, 1)) {
      fail("shapes {} and {} do not broadcast", describe(Value::list_of(a)),
           describe(Value::list_of(b)));
    }
    ++size;
  }
  return shape;
}

Value matmul_shape(const List& arguments) {
  const Items a = arguments[0].as_list();
  const Items b = arguments[1].as_list();
  const auto batch = [](Items shape) {
    return shape.first(std::max<std::size_t>(shape.size(), 2) - 2);
  };
  if (a.empty() || b.empty() || !same_size(a.back(), b[batch(b).size()])) {
    fail("shapes {} and {} cannot be multiplied", describe(arguments[0]), describe(arguments[1]));
  }
  List shape = broadcast(batch(a), batch(b));
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b.back());
  return shape;
}

Value broadcastable(const List& arguments) {
  const Items from = arguments[0].as_list();
  const Items to = arguments[1].as_list();
  return from.size() <= to.size() &&
         std::ranges::equal(from, to.last(from.size()), [](const Value& a, const Value& b) {
           return same_size(a, 1) || same_size(a, b);
         });
}

std::optional<std::size_t> find_axis(const Value& axes, const Value& axis, const Value& rank) {
  const List& entries = axes.as_list();
  const std::int64_t modulus = rank.as_integer();
  for (std::size_t i = 0; i < entries.size() && modulus > 0; ++i) {
    if (wrap(entries[i].as_integer(), modulus) == wrap(axis.as_integer(), modulus)) return i;
  }
  return std::nullopt;
}

Value axis_value(const List& arguments) {
  const auto found = find_axis(arguments[1], arguments[2], arguments[3]);
  if (!found) return arguments[4];
  const List& values = arguments[0].as_list();
  return *found < values.size() ? values[*found] : Value();
}

Value is_unique_int_list(const List& arguments) {
  if (!arguments[0].is_list()) return false;
  const double low = to_number(arguments[1]);
  const double high = to_number(arguments[2]);
  const std::int64_t modulus = arguments.size() > 3 ? arguments[3].as_integer() : 0;
  std::set<std::int64_t> seen;
  return std::ranges::all_of(arguments[0].as_list(), [&](const Value& item) {
    if (!retagged(item).is_integer() || item.as_number() < low || item.as_number() >= high) {
      return false;
    }
    return seen.insert(modulus != 0 ? wrap(item.as_integer(), modulus) : item.as_integer()).second;
  });
}

Value has(const List& arguments) {
  return arguments[0].is_object() && arguments[0].as_object().contains(arguments[1].as_string());
}

Value pick(const List& arguments) {
  for (const Value& choice : arguments[0].as_list()) {
    const List& pair = choice.as_list();
    if (pair.size() != 2) fail("expected [condition, value], found {}", describe(choice));
    if (is_truthy(pair[0])) return pair[1];
  }
  return arguments.size() > 1 ? arguments[1] : Value();
}

Value dtype_bytes(const List& arguments) {
  const std::string& name = arguments[0].as_string();
  for (const DType dtype :
       {DType::float32, DType::float16, DType::int32, DType::uint32, DType::int64}) {
    if (name == wgsl_type(dtype)) return gpu_element_bytes(dtype);
  }
  return gpu_element_bytes(parse_dtype(name));
}

struct Helper {
  std::string_view name;
  std::size_t least_arguments;
  Value (*call)(const List& arguments);
};

// clang-format off
constexpr Helper helpers[] = {
    {"ceil", 1, [](const List& a) -> Value { return std::ceil(to_number(a[0])); }},
    {"floor", 1, [](const List& a) -> Value { return std::floor(to_number(a[0])); }},
    {"pow", 2, [](const List& a) -> Value { return std::pow(to_number(a[0]), to_number(a[1])); }},
    {"min", 0, [](const List& a) -> Value { return extreme(a, -1); }},
    {"max", 0, [](const List& a) -> Value { return extreme(a, 1); }},
    {"ceilDiv", 2, [](const List& a) -> Value {
       return std::ceil(to_number(a[0]) / to_number(a[1])); }},
    {"log2ceil", 1, [](const List& a) -> Value { return log2_ceil(a[0]); }},
    {"pow2ceil", 1, [](const List& a) -> Value { return std::exp2(log2_ceil(a[0])); }},
    {"numel", 1, [](const List& a) -> Value { return product(a[0].as_list()); }},
    {"dim", 2, dim},
    {"outer", 2, [](const List& a) -> Value { return product(around_axis(a).before); }},
    {"inner", 2, [](const List& a) -> Value { return product(around_axis(a).after); }},
    {"rows", 2, [](const List& a) -> Value {
       return product(around_axis(a).before) * product(around_axis(a).after); }},
    {"prefix", 2, [](const List& a) {
       return Value::list_of(Items(a[0].as_list()).first(cut_position(a))); }},
    {"suffix", 2, [](const List& a) {
       return Value::list_of(Items(a[0].as_list()).subspan(cut_position(a))); }},
    {"fill", 2, [](const List& a) -> Value { return List(checked_length(a[1]), a[0]); }},
    {"moveAxis", 3, move_axis},
    {"permuteShape", 2, permute_shape},
    {"reversedAxes", 1, reversed_axes},
    {"broadcastShape", 2, [](const List& a) -> Value {
       return broadcast(a[0].as_list(), a[1].as_list()); }},
    {"matmulShape", 2, matmul_shape},
    {"broadcastable", 2, broadcastable},
    {"sameShape", 2, [](const List& a) -> Value {
       return std::ranges::equal(a[0].as_list(), a[1].as_list(), strictly_equal); }},
    {"hasAxis", 3, [](const List& a) -> Value { return find_axis(a[0], a[1], a[2]).has_value(); }},
    {"axisValue", 5, axis_value},
    {"isUniqueIntList", 3, is_unique_int_list},
    {"has", 2, has},
    {"pick", 1, pick},
    {"dtypeBytes", 1, dtype_bytes},
    {"onnxDtypeCode", 1, [](const List& a) -> Value {
       return onnx_code(parse_dtype(a[0].as_string())); }},
};
// clang-format on

Value call_helper(const Helper& helper, const List& arguments, const Object& keywords) {
  return at_place(helper.name, [&] {
    if (!keywords.empty()) fail("takes no keyword arguments");
    if (arguments.size() < helper.least_arguments) {
      fail("expected {} arguments, found {}", helper.least_arguments, arguments.size());
    }
    const Value result = helper.call(arguments);
    check_value_size(result.size_bytes());
    return result.is_undefined() ? Value::none() : retagged(result);
  });
}

}  // namespace

const Scope& helper_scope() {
  static const Scope scope = [] {
    Scope all;
    for (const Helper& helper : helpers) {
      all.set(std::string(helper.name),
              Function{[&helper](const List& arguments, const Object& keywords) {
                return call_helper(helper, arguments, keywords);
              }});
    }
    return all;
  }();
  return scope;
}

}  // namespace wgk::lang

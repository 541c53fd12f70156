#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/suggest.h"
#include "lang/builtins.h"
#include "lang/operators.h"
#include "lang/text.h"

namespace wgk::lang {
namespace {

bool is_even(const Value& value) {
  if (!value.is_integer()) fail("only an integer is odd or even, found {}", describe(value));
  return std::fmod(value.as_number(), 2) == 0;
}

struct Test {
  std::string_view name;
  bool (*passes)(const Value& value);
};

// clang-format off
constexpr Test tests[] = {
    {"defined", [](const Value& v) { return !v.is_undefined(); }},
    {"undefined", [](const Value& v) { return v.is_undefined(); }},
    {"none", [](const Value& v) { return v.is_none(); }},
    {"boolean", [](const Value& v) { return v.is_bool(); }},
    {"true", [](const Value& v) { return v.is_bool() && v.as_bool(); }},
    {"false", [](const Value& v) { return v.is_bool() && !v.as_bool(); }},
    {"number", [](const Value& v) { return v.is_number(); }},
    {"integer", [](const Value& v) { return v.is_integer(); }},
    {"string", [](const Value& v) { return v.is_string(); }},
    {"mapping", [](const Value& v) { return v.is_object(); }},
    {"iterable", [](const Value& v) { return v.is_string() || (v.is_list() && !v.is_tuple()); }},
    {"sequence", [](const Value& v) { return v.is_string() || v.is_list() || v.is_object(); }},
    {"callable", [](const Value& v) { return v.is_function(); }},
    {"odd", [](const Value& v) { return !is_even(v); }},
    {"even", is_even},
    {"lower", [](const Value& v) { return v.is_string() && v.as_string() == to_lower(v.as_string()); }},
    {"upper", [](const Value& v) { return v.is_string() && v.as_string() == to_upper(v.as_string()); }},
};
// clang-format on

}  // namespace

bool apply_test(std::string_view name, const Value& operand, const Value* other) {
  const Test* test = std::ranges::find(tests, name, &Test::name);
  if (test != std::end(tests)) return test->passes(operand);
  if (name == "equalto" || name == "eq") {
    if (other == nullptr) fail("the test \"{}\" needs a value to compare with", name);
    return strictly_equal(operand, *other);
  }
  std::vector<std::string> known;
  for (const Test& entry : tests) known.emplace_back(entry.name);
  fail("unknown test {}{}", describe(name), did_you_mean(name, known));
}

}  // namespace wgk::lang

#include "lang/template_functions.h"

#include <utility>

#include "core/fail.h"
#include "lang/convert.h"
#include "lang/limits.h"

namespace wgk::lang {
namespace {

Value range(const List& arguments, const Object& /*keywords*/) {
  const auto given = [&](std::size_t index) {
    return index < arguments.size() && !arguments[index].is_undefined();
  };
  const double start = given(1) ? arguments[0].as_number() : 0;
  const double stop = given(1) ? to_number(arguments[1]) : given(0) ? to_number(arguments[0]) : 0;
  const double step = given(2) ? arguments[2].as_number() : 1;
  if (step == 0) fail("range: the step is 0");

  List numbers;
  double number = start;
  while (step > 0 ? number < stop : number > stop) {
    check_value_size(static_cast<double>(numbers.size() * sizeof(Value)));
    numbers.emplace_back(number);
    number += step;
  }
  return numbers;
}

Value raise_exception(const List& arguments, const Object& /*keywords*/) {
  fail("{}", arguments.empty() ? "raise_exception" : to_joined_text(arguments[0]));
}

Object namespace_members(const List& arguments, const Object& keywords) {
  if (arguments.size() > 1) fail("namespace: expected name=value, or one object");
  Object members;
  if (!arguments.empty() && arguments[0].is_list()) {
    for (const Value& item : arguments[0].as_list()) {
      const List& pair = item.as_list();
      if (pair.size() != 2) fail("namespace: expected [name, value], found {}", describe(item));
      members.set(pair[0].as_string(), pair[1]);
    }
  } else if (!arguments.empty()) {
    members = arguments[0].as_object();
  }
  for (const auto& [name, value] : keywords) members.set(name, value);
  return members;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): as_namespace throws only for other kinds of value.
TemplateFunctions::~TemplateFunctions() {
  for (const Value& name_space : namespaces_) name_space.as_namespace() = {};
}

Value TemplateFunctions::get(std::string_view name) {
  if (name == "range") return Function{range};
  if (name == "raise_exception") return Function{raise_exception};
  return Function{[this](const List& arguments, const Object& keywords) {
    return namespaces_.emplace_back(Value::name_space(namespace_members(arguments, keywords)));
  }};
}

}  // namespace wgk::lang

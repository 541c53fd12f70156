#include "plan/parameters.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include <fmt/ranges.h>

#include "core/fail.h"
#include "core/suggest.h"
#include "lang/attributes.h"

namespace wgk::plan {
namespace {

using lang::Value;

/// ONNX has no boolean attributes, so a flag and a number are one sort.
std::string_view sort_of(const Value& value) {
  if (value.is_number() || value.is_bool()) return "a number or a boolean";
  if (value.is_string()) return "a string";
  return value.is_list() ? "a list" : "";
}

float as_float(const Value& value) {
  return static_cast<float>(value.is_bool() ? value.as_bool() : value.as_number());
}

bool is_same_choice(const Value& a, const Value& b) {
  if (sort_of(a).empty() || sort_of(a) != sort_of(b)) return false;
  if (a.is_string()) return a.as_string() == b.as_string();
  if (a.is_list()) return std::ranges::equal(a.as_list(), b.as_list(), is_same_choice);
  return as_float(a) == as_float(b);
}

template <typename Integer>
bool is_whole_within(const Value& value) {
  if (!value.is_number()) return false;
  const double number = value.as_number();
  return number == std::trunc(number) && number >= std::numeric_limits<Integer>::min() &&
         number <= std::numeric_limits<Integer>::max();
}

void check_parameter(std::string_view kind, const package::Parameter& declared,
                     const Value& value) {
  const auto refuse = [&](std::string_view expected) {
    fail("{} {} is {}, expected {}", kind, declared.name, lang::describe(value), expected);
  };
  if (!declared.kind.empty() && !fits_scalar_type(value, declared.kind)) {
    refuse("a value of type " + declared.kind);
  }
  if (declared.choices) {
    std::vector<std::string> choices;
    for (const Value& choice : *declared.choices) {
      if (is_same_choice(choice, value)) return;
      choices.push_back(lang::describe(choice));
    }
    refuse(fmt::format("one of {}", fmt::join(choices, ", ")));
  }
}

void require_sort_of(std::string_view kind, const std::string& name, const Value& value,
                     const Value& model) {
  const std::string_view sort = sort_of(model);
  if (sort.empty() || sort == sort_of(value)) return;
  fail("{} {} is {}, expected {}", kind, name, lang::describe(value),
       model.is_number() ? "a number" : sort);
}

}  // namespace

bool fits_scalar_type(const Value& value, std::string_view type) {
  if (type == "u32") return is_whole_within<std::uint32_t>(value);
  if (type == "i32") return is_whole_within<std::int32_t>(value);
  if (type == "f32") return value.is_number() && !std::isnan(value.as_number());
  return type == "bool" ? value.is_bool() : value.is_string();
}

void require_known(std::string_view kind, const std::string& name,
                   const std::vector<std::string>& known) {
  if (std::ranges::count(known, name) > 0) return;
  std::string hint = did_you_mean(name, known);
  if (known.empty()) {
    hint = fmt::format("\n  this operator has no {}s", kind);
  } else if (hint.empty()) {
    hint = fmt::format("\n  the {}s are {}", kind, fmt::join(known, ", "));
  }
  fail("unknown {} \"{}\"{}", kind, name, hint);
}

lang::Object resolve_parameters(std::string_view kind,
                                const std::vector<package::Parameter>& declared,
                                const Attributes& given) {
  for (const auto& [name, value] : given) require_known(kind, name, package::names_of(declared));

  lang::Object values = lang::to_object(given);
  for (const package::Parameter& parameter : declared) {
    if (const Value* value = values.find(parameter.name)) {
      check_parameter(kind, parameter, *value);
    } else if (!parameter.default_value.is_undefined()) {
      values.set(parameter.name, parameter.default_value);
    } else if (parameter.required) {
      fail("{} {} is required", kind, parameter.name);
    }
  }
  return values;
}

void require_sorts_of_defaults(const std::vector<package::Parameter>& attributes,
                               const lang::Object& values) {
  for (const package::Parameter& attribute : attributes) {
    if (const Value* value = values.find(attribute.name)) {
      require_sort_of("attribute", attribute.name, *value, attribute.default_value);
    }
  }
}

lang::Object resolve_tunables(const package::Manifest& manifest, const Attributes& given) {
  if (given.empty()) return {};
  const lang::Object defaults = package::all_tunables(manifest);
  lang::Object values = lang::to_object(given);
  for (const auto& [name, value] : values) {
    require_known("tunable", name, defaults.keys());
    require_sort_of("tunable", name, value, *defaults.find(name));
  }
  return values;
}

}  // namespace wgk::plan

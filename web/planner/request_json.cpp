#include <cmath>
#include <string>

#include "core/dtype.h"
#include "core/fail.h"
#include "lang/attributes.h"
#include "planner/conversions.h"

namespace wgk::web {
namespace {

using lang::List;
using lang::Object;
using lang::Value;

/// Gives what `read` makes of a member, and names the member in its errors.
template <typename Read>
auto read_member(const Value& object, std::string_view key, const Read& read) {
  return at_place(key, [&] { return std::invoke(read, object[key]); });
}

/// The same for each member of an object that may be left out.
template <typename Map, typename Read>
void read_members(const Value& parent, std::string_view key, Map& members, const Read& read) {
  const Value& object = parent[key];
  if (object.is_undefined()) return;
  at_place(key, [&] {
    for (const auto& member : object.as_object()) {
      members.emplace(member.first, read_member(object, member.first, read));
    }
  });
}

DType read_dtype(const Value& name) {
  return parse_dtype(name.as_string());
}

std::vector<double> read_numbers(const Value& list) {
  std::vector<double> numbers;
  for (const Value& item : list.as_list()) {
    const auto named = item.is_string() ? lang::non_finite_named(item.as_string()) : std::nullopt;
    numbers.push_back(named ? *named : item.as_number());
  }
  return numbers;
}

plan::InputSpec read_input(const Value& json) {
  plan::InputSpec input{.dtype = read_member(json, "dtype", read_dtype),
                        .shape = read_member(json, "shape", &Value::as_integers)};
  if (!json["values"].is_undefined()) input.values = read_member(json, "values", read_numbers);
  return input;
}

OutputSpec read_output(const Value& json) {
  OutputSpec output;
  for (const std::string& key : json.as_object().keys()) {
    if (key == "shape") {
      output.shape = read_member(json, key, &Value::as_integers);
    } else if (key == "dtype") {
      output.dtype = read_member(json, key, read_dtype);
    } else {
      fail("unknown key {}\n  an output has a shape and a dtype", lang::describe(key));
    }
  }
  return output;
}

Attributes read_attributes(const Value& json) {
  return json.is_undefined() ? Attributes{} : lang::to_attributes(json.as_object());
}

/// JSON has no number that is not finite.
Value with_numbers_named(const Value& value) {
  if (value.is_list()) {
    List items;
    for (const Value& item : value.as_list()) items.push_back(with_numbers_named(item));
    return items;
  }
  if (value.is_object()) {
    Object members;
    for (const auto& [key, member] : value.as_object())
      members.set(key, with_numbers_named(member));
    return members;
  }
  if (!value.is_number() || std::isfinite(value.as_number())) return value;
  if (std::isnan(value.as_number())) return "NaN";
  return value.as_number() > 0 ? "Infinity" : "-Infinity";
}

}  // namespace

plan::Request read_request(const Value& json) {
  plan::Request request;
  CallOptions& options = request.options;
  read_members(json, "inputs", request.inputs, read_input);
  read_members(json, "outputs", options.outputs, read_output);
  options.attrs = read_member(json, "attrs", read_attributes);
  options.args = read_member(json, "args", read_attributes);
  options.tunables = read_member(json, "tunables", read_attributes);
  if (!json["variant"].is_undefined()) {
    options.variant = read_member(json, "variant", &Value::as_string);
  }
  return request;
}

Value to_json(const plan::Request& request) {
  const CallOptions& options = request.options;
  Object inputs;
  for (const auto& [name, input] : request.inputs) {
    inputs.set(name, Object{{"dtype", to_string(input.dtype)},
                            {"shape", Value::list_of(input.shape)},
                            {"values", input.values ? Value::list_of(*input.values) : Value()}});
  }
  Object outputs;
  for (const auto& [name, output] : options.outputs) {
    outputs.set(name, Object{{"dtype", output.dtype ? to_string(*output.dtype) : Value()},
                             {"shape", output.shape ? Value::list_of(*output.shape) : Value()}});
  }
  return with_numbers_named(Object{{"inputs", inputs},
                                   {"outputs", outputs},
                                   {"attrs", lang::to_object(options.attrs)},
                                   {"args", lang::to_object(options.args)},
                                   {"tunables", lang::to_object(options.tunables)},
                                   {"variant", options.variant}});
}

}  // namespace wgk::web

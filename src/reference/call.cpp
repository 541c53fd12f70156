#include "reference/call.h"

#include <cmath>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/shape.h"

namespace wgk::reference {
namespace {

template <typename T>
const T& as(const Attribute& attribute, std::string_view name, std::string_view expected) {
  const T* value = std::get_if<T>(&attribute.value());
  if (value == nullptr) fail("attribute {}: expected {}", name, expected);
  return *value;
}

std::int64_t as_integer(const Attribute& attribute, std::string_view name) {
  const double number = as<double>(attribute, name, "an integer");
  if (number != std::trunc(number) || std::abs(number) > 0x1p53) {
    fail("attribute {}: expected an integer, found {}", name, number);
  }
  return static_cast<std::int64_t>(number);
}

template <typename Item>
std::optional<std::vector<Item>> list_attribute(const Call& call, std::string_view name,
                                                std::string_view expected) {
  const auto found = call.attrs.find(name);
  if (found == call.attrs.end()) return std::nullopt;
  std::vector<Item> items;
  for (const Attribute& item : as<Attribute::List>(found->second, name, expected)) {
    items.push_back(as<Item>(item, name, expected));
  }
  return items;
}

}  // namespace

const HostTensor* optional_input(const Call& call, std::string_view name) {
  const auto found = call.inputs.find(name);
  return found != call.inputs.end() ? &found->second : nullptr;
}

const HostTensor& input(const Call& call, std::string_view name, std::size_t least_rank) {
  const HostTensor* tensor = optional_input(call, name);
  if (tensor == nullptr) fail("input {} is missing", name);
  if (tensor->shape().size() < least_rank) {
    fail("input {} has shape {}, but its rank must be at least {}", name,
         format_shape(tensor->shape()), least_rank);
  }
  return *tensor;
}

const HostTensor& floating_input(const Call& call, std::string_view name, std::size_t least_rank) {
  const HostTensor& tensor = input(call, name, least_rank);
  if (!is_floating(tensor.dtype())) {
    fail("input {} is {}, but must be float32 or float16", name, tensor.dtype());
  }
  return tensor;
}

std::optional<std::int64_t> integer_attribute(const Call& call, std::string_view name) {
  const auto found = call.attrs.find(name);
  if (found == call.attrs.end()) return std::nullopt;
  return as_integer(found->second, name);
}

std::optional<Integers> integers_attribute(const Call& call, std::string_view name) {
  const auto found = call.attrs.find(name);
  if (found == call.attrs.end()) return std::nullopt;
  Integers integers;
  for (const Attribute& item : as<Attribute::List>(found->second, name, "a list of integers")) {
    integers.push_back(as_integer(item, name));
  }
  return integers;
}

std::optional<double> number_attribute(const Call& call, std::string_view name) {
  const auto found = call.attrs.find(name);
  if (found == call.attrs.end()) return std::nullopt;
  return as<double>(found->second, name, "a number");
}

std::optional<std::vector<double>> numbers_attribute(const Call& call, std::string_view name) {
  return list_attribute<double>(call, name, "a list of numbers");
}

std::optional<std::vector<std::string>> strings_attribute(const Call& call, std::string_view name) {
  return list_attribute<std::string>(call, name, "a list of strings");
}

std::optional<std::string> string_attribute(const Call& call, std::string_view name) {
  const auto found = call.attrs.find(name);
  if (found == call.attrs.end()) return std::nullopt;
  return as<std::string>(found->second, name, "a string");
}

Integers per_axis_attribute(const Call& call, std::string_view name, std::size_t count,
                            std::optional<std::int64_t> fallback) {
  std::optional<Integers> integers = integers_attribute(call, name);
  if (!integers && !fallback) fail("attribute {} is missing", name);
  if (!integers) integers.emplace(count, *fallback);
  if (integers->size() != count) {
    fail("attribute {} has {} values, but needs {}", name, integers->size(), count);
  }
  return *integers;
}

std::size_t resolve_axis(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) fail("axis {} is out of range for rank {}", axis, rank);
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

}  // namespace wgk::reference

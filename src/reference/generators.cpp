#include <algorithm>
#include <cmath>
#include <string>
#include <variant>

#include "core/elements.h"
#include "core/fail.h"
#include "reference/conversion.h"
#include "reference/families.h"
#include "reference/positions.h"

namespace wgk::reference {
namespace generators {
namespace {

DType read_dtype(const Call& call, DType fallback) {
  const auto code = integer_attribute(call, "dtype");
  if (!code) return fallback;
  const auto dtype = find_dtype_by_onnx_code(static_cast<int>(*code));
  if (!dtype) fail("attribute dtype is {}, which is the code of no dtype here", *code);
  return *dtype;
}

double single_value(const Call& call, std::string_view name) {
  const HostTensor& tensor = input(call, name);
  if (tensor.element_count() != 1) fail("input {} must be a single value", name);
  return to_numbers(tensor).front();
}

HostTensor read_fill(const Call& call) {
  const DType dtype = read_dtype(call, DType::float32);
  const auto given = call.attrs.find("value");
  if (given == call.attrs.end()) return from_reals(dtype, {}, {0});
  const Attribute::Value& value = given->second.value();
  if (const auto* number = std::get_if<double>(&value)) return from_reals(dtype, {}, {*number});
  if (const auto* flag = std::get_if<bool>(&value))
    return from_reals(dtype, {}, {*flag ? 1.0 : 0.0});
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) fail("attribute value must be a number");
  if (dtype != DType::int64) return from_reals(dtype, {}, {std::stod(*text)});
  return {Shape{}, Integers{std::stoll(*text)}};
}

Tensors constant_of_shape(const Call& call) {
  return {{"output", rearranged(read_fill(call), to_integers(input(call, "input")),
                                [](const Integers&, std::int64_t, Integers&) {})}};
}

Tensors eye_like(const Call& call) {
  const HostTensor& like = input(call, "input", 2);
  const std::int64_t k = integer_attribute(call, "k").value_or(0);
  std::vector<double> numbers;
  for_each_position(like.shape(), [&](const Integers& at, std::int64_t) {
    numbers.push_back(at[1] == at[0] + k ? 1 : 0);
  });
  return {{"output", from_reals(read_dtype(call, like.dtype()), like.shape(), numbers)}};
}

Tensors one_hot(const Call& call) {
  const Shape& index_shape = input(call, "indices").shape();
  const std::vector<double> indices = to_numbers(input(call, "indices"));
  const double depth = std::trunc(single_value(call, "depth"));
  if (std::isnan(depth) || depth < 0 || depth > 0x1p40)
    fail("depth is {}, which is no size", depth);
  const auto axis = static_cast<std::ptrdiff_t>(
      resolve_axis(integer_attribute(call, "axis").value_or(-1), index_shape.size() + 1));
  Shape shape = index_shape;
  shape.insert(shape.begin() + axis, static_cast<std::int64_t>(depth));
  return {{"output", rearranged(input(call, "values", 1), shape,
                                [&](Integers at, std::int64_t, Integers& source) {
                                  const auto position = static_cast<double>(at[axis]);
                                  at.erase(at.begin() + axis);
                                  const double index = std::trunc(
                                      indices[index_of_position(at, index_shape).value_or(0)]);
                                  source[0] =
                                      index == position || index + depth == position ? 1 : 0;
                                })}};
}

Tensors range(const Call& call) {
  const double start = single_value(call, "start");
  const double delta = single_value(call, "delta");
  const double count = std::ceil((single_value(call, "limit") - start) / delta);
  if (!(count <= 0x1p31) || delta == 0) fail("the range has too many elements");
  std::vector<double> numbers(static_cast<std::size_t>(std::max(count, 0.0)));
  for (std::size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = start + static_cast<double>(i) * delta;
  return {{"output", from_reals(input(call, "start").dtype(), {std::ssize(numbers)}, numbers)}};
}

}  // namespace
}  // namespace generators

Family generators_family() {
  return {{"ai.onnx.ConstantOfShape", generators::constant_of_shape},
          {"ai.onnx.EyeLike", generators::eye_like},
          {"ai.onnx.OneHot", generators::one_hot},
          {"ai.onnx.Range", generators::range}};
}

}  // namespace wgk::reference

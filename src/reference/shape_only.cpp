#include <algorithm>
#include <random>
#include <set>
#include <utility>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "reference/call.h"
#include "reference/families.h"

namespace wgk::reference {
namespace {

HostTensor copy_with_shape(const HostTensor& data, const Shape& shape) {
  if (std::cmp_not_equal(element_count(shape), data.element_count())) {
    fail("shape {} does not hold the elements of {}", format_shape(shape),
         format_shape(data.shape()));
  }
  HostTensor copy(data.dtype(), shape);
  std::ranges::copy(data.bytes(), copy.bytes().begin());
  return copy;
}

Tensors identity_copy(const Call& call) {
  const HostTensor& x = input(call, "x");
  return {{"y", copy_with_shape(x, x.shape())}};
}

Tensors flatten_to_matrix(const Call& call) {
  const HostTensor& data = input(call, "input");
  const std::int64_t rank = std::ssize(data.shape());
  const std::int64_t axis = integer_attribute(call, "axis").value_or(1);
  if (axis < -rank || axis > rank) fail("axis {} is out of range for rank {}", axis, rank);
  Shape matrix{1, 1};
  for (std::int64_t i = 0; i < rank; ++i) {
    matrix[i < (axis < 0 ? axis + rank : axis) ? 0 : 1] *= data.shape()[i];
  }
  return {{"output", copy_with_shape(data, matrix)}};
}

Tensors reshape_data(const Call& call) {
  const HostTensor& data = input(call, "data");
  Shape shape = to_integers(input(call, "shape", 1));
  const bool zero_keeps = integer_attribute(call, "allowzero").value_or(0) == 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && zero_keeps) {
      shape[axis] =
          data.shape()[resolve_axis(static_cast<std::int64_t>(axis), data.shape().size())];
    }
  }
  if (const auto inferred = std::ranges::find(shape, -1); inferred != shape.end()) {
    *inferred = 1;
    const std::int64_t others = element_count(shape);
    if (others == 0) fail("-1 stands beside an empty axis");
    *inferred = element_count(data.shape()) / others;
  }
  return {{"reshaped", copy_with_shape(data, shape)}};
}

std::optional<Integers> unit_axes_given(const Call& call) {
  const HostTensor* axes = optional_input(call, "axes");
  return axes != nullptr ? to_integers(*axes) : integers_attribute(call, "axes");
}

std::set<std::size_t> distinct_unit_axes(const Integers& axes, std::size_t rank) {
  std::set<std::size_t> distinct;
  for (const std::int64_t axis : axes) {
    if (!distinct.insert(resolve_axis(axis, rank)).second) fail("axis {} is listed twice", axis);
  }
  return distinct;
}

Tensors squeeze_axes(const Call& call) {
  const HostTensor& data = input(call, "data");
  const std::optional<Integers> axes = unit_axes_given(call);
  const auto listed = distinct_unit_axes(axes.value_or(Integers{}), data.shape().size());
  Shape shape;
  for (std::size_t axis = 0; axis < data.shape().size(); ++axis) {
    const std::int64_t size = data.shape()[axis];
    if (axes ? !listed.contains(axis) : size != 1) {
      shape.push_back(size);
    } else if (size != 1) {
      fail("axis {} has size {}, so it cannot be removed", axis, size);
    }
  }
  return {{"squeezed", copy_with_shape(data, shape)}};
}

Tensors unsqueeze_axes(const Call& call) {
  const HostTensor& data = input(call, "data");
  const std::optional<Integers> axes = unit_axes_given(call);
  if (!axes) fail("input axes is missing");
  Shape shape = data.shape();
  for (const std::size_t axis : distinct_unit_axes(*axes, shape.size() + axes->size())) {
    shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
  }
  return {{"expanded", copy_with_shape(data, shape)}};
}

Tensors sizes_of_axes(const Call& call) {
  const Shape& shape = input(call, "data").shape();
  const std::int64_t rank = std::ssize(shape);
  const auto bound = [&](std::string_view name, std::int64_t fallback) {
    const std::int64_t axis = integer_attribute(call, name).value_or(fallback);
    return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const std::int64_t start = bound("start", 0);
  const Integers sizes(shape.begin() + start, shape.begin() + std::max(start, bound("end", rank)));
  return {{"shape", HostTensor(Shape{std::ssize(sizes)}, sizes)}};
}

Tensors count_of_elements(const Call& call) {
  return {{"size", HostTensor(Shape{}, Integers{element_count(input(call, "data").shape())})}};
}

/// A number or a list of them.
std::vector<double> constant_numbers(const Attribute& attribute) {
  const auto* list = std::get_if<Attribute::List>(&attribute.value());
  std::vector<double> numbers;
  for (const Attribute& item : list != nullptr ? *list : Attribute::List(1, attribute)) {
    if (const auto* flag = std::get_if<bool>(&item.value())) {
      numbers.push_back(*flag ? 1 : 0);
    } else if (const auto* number = std::get_if<double>(&item.value())) {
      numbers.push_back(*number);
    } else {
      fail("the attribute must hold numbers");
    }
  }
  return numbers;
}

const Attribute& constant_member(const Attribute& tensor, std::string_view name) {
  if (const auto* members = std::get_if<Attribute::Members>(&tensor.value())) {
    for (const auto& [key, member] : *members) {
      if (key == name) return member;
    }
  }
  fail("attribute value has no {}", name);
}

Tensors constant_of_attribute(const Call& call) {
  if (call.attrs.size() != 1) fail("exactly one attribute is required");
  const auto& [name, attribute] = *call.attrs.begin();
  const bool is_tensor = name == "value";
  const auto numbers =
      constant_numbers(is_tensor ? constant_member(attribute, "values") : attribute);

  DType dtype = name.starts_with("value_int") ? DType::int64 : DType::float32;
  Shape shape = name.ends_with('s') ? Shape{std::ssize(numbers)} : Shape{};
  if (is_tensor) {
    const auto* text = std::get_if<std::string>(&constant_member(attribute, "dtype").value());
    dtype = parse_dtype(text != nullptr ? *text : "");
    const Call sizes{.attrs = {{"shape", constant_member(attribute, "shape")}}};
    shape = *integers_attribute(sizes, "shape");
  }
  if (std::ssize(numbers) != element_count(shape)) fail("the values do not fill the shape");
  HostTensor output(dtype, shape);
  write_elements(output, 0, numbers);
  return {{"output", output}};
}

/// ONNX leaves the generator open. docs/operators/shapes.md defines wgk's.
std::vector<double> dropout_draws(std::size_t count, std::int64_t seed) {
  constexpr std::size_t block = 9984;
  std::vector<double> draws(count);
  for (std::size_t first = 0; first < count; first += block) {
    std::mt19937 engine(static_cast<std::uint32_t>(seed + first / block * 0x9e3779b9));
    for (std::size_t i = first; i < std::min(count, first + block); ++i) {
      const auto high = static_cast<double>(engine() >> 5);
      draws[i] = (high * 0x1p26 + static_cast<double>(engine() >> 6)) * 0x1p-53;
    }
  }
  return draws;
}

Tensors drop_elements(const Call& call) {
  const HostTensor& x = floating_input(call, "x");
  const bool training = integer_attribute(call, "training_mode").value_or(0) != 0;
  const double ratio = training ? number_attribute(call, "ratio").value_or(0.5) : 0;
  if (ratio < 0 || ratio >= 1) fail("attribute ratio must be at least 0 and less than 1");

  const auto draws = dropout_draws(x.element_count(), integer_attribute(call, "seed").value_or(0));
  std::vector<double> values(x.element_count());
  read_elements(x, 0, values);
  HostTensor mask(DType::boolean, x.shape());
  const std::span<bool> kept = mask.elements<bool>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    kept[i] = draws[i] >= ratio;
    values[i] *= kept[i] ? 1 / (1 - ratio) : 0;
  }
  HostTensor y(x.dtype(), x.shape());
  write_elements(y, 0, values);
  return {{"y", y}, {"mask", mask}};
}

}  // namespace

Family shape_only_family() {
  return {{"ai.onnx.Constant", constant_of_attribute}, {"ai.onnx.Dropout", drop_elements},
          {"ai.onnx.Flatten", flatten_to_matrix},      {"ai.onnx.Identity", identity_copy},
          {"ai.onnx.Reshape", reshape_data},           {"ai.onnx.Shape", sizes_of_axes},
          {"ai.onnx.Size", count_of_elements},         {"ai.onnx.Squeeze", squeeze_axes},
          {"ai.onnx.Unsqueeze", unsqueeze_axes}};
}

}  // namespace wgk::reference

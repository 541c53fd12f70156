#include <algorithm>
#include <numeric>

#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "reference/call.h"
#include "reference/families.h"

namespace wgk::reference {
namespace {

/// Calls `copy(part, offset in it, offset in the whole, length)` for each stretch of bytes.
template <typename Copy>
void for_each_stretch(const HostTensor& whole, std::size_t axis, const Integers& sizes,
                      const Copy& copy) {
  if (whole.element_count() == 0) return;
  const Shape& shape = whole.shape();
  const std::int64_t rows =
      element_count(Shape(shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(axis)));
  const std::int64_t slice_bytes = std::ssize(whole.bytes()) / rows / shape[axis];
  std::int64_t offset = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::size_t part = 0; part < sizes.size(); ++part) {
      const std::int64_t length = sizes[part] * slice_bytes;
      copy(part, row * length, offset, length);
      offset += length;
    }
  }
}

Tensors concatenated(const Call& call) {
  const HostTensor& first = input(call, "a", 1);
  const std::optional<std::int64_t> named_axis = integer_attribute(call, "axis");
  if (!named_axis) fail("attribute axis is missing");
  const std::size_t axis = resolve_axis(*named_axis, first.shape().size());

  Shape shape = first.shape();
  std::vector<const HostTensor*> parts;
  Integers sizes;
  for (const auto& [name, part] : call.inputs) {
    shape[axis] = input(call, name, shape.size()).shape()[axis];
    if (part.shape() != shape || part.dtype() != first.dtype())
      fail("input {} does not fit a", name);
    parts.push_back(&part);
    sizes.push_back(shape[axis]);
  }
  shape[axis] = std::reduce(sizes.begin(), sizes.end());

  HostTensor whole(first.dtype(), shape);
  for_each_stretch(whole, axis, sizes, [&](std::size_t part, auto from, auto to, auto length) {
    std::copy_n(parts[part]->bytes().begin() + from, length, whole.bytes().begin() + to);
  });
  return {{"c", whole}};
}

Integers sizes_of_parts(const Call& call, std::int64_t length) {
  if (const HostTensor* split = optional_input(call, "split")) return to_integers(*split);
  if (auto sizes = integers_attribute(call, "split")) return *sizes;
  const std::int64_t count = integer_attribute(call, "num_outputs").value_or(0);
  if (count < 1) fail("the reference needs split or num_outputs");
  const std::int64_t equal = (length + count - 1) / count;
  Integers sizes;
  for (std::int64_t left = length; std::ssize(sizes) < count; left -= sizes.back()) {
    sizes.push_back(std::min(equal, left));
  }
  return sizes;
}

Tensors split_into_parts(const Call& call) {
  const HostTensor& whole = input(call, "input", 1);
  Shape shape = whole.shape();
  const std::size_t axis = resolve_axis(integer_attribute(call, "axis").value_or(0), shape.size());
  const Integers sizes = sizes_of_parts(call, shape[axis]);
  if (std::reduce(sizes.begin(), sizes.end()) != shape[axis]) {
    fail("the sizes of the parts must add up to {}", shape[axis]);
  }

  std::vector<HostTensor> parts;
  for (const std::int64_t size : sizes) {
    shape[axis] = size;
    parts.emplace_back(whole.dtype(), shape);
  }
  for_each_stretch(whole, axis, sizes, [&](std::size_t part, auto to, auto from, auto length) {
    std::copy_n(whole.bytes().begin() + from, length, parts[part].bytes().begin() + to);
  });

  Tensors outputs;
  for (auto part = integer_attribute(call, "first_part").value_or(0); part < std::ssize(parts);
       ++part) {
    outputs.emplace(fmt::format("y{}", outputs.size()), parts.at(part));
  }
  return outputs;
}

}  // namespace

Family parts_family() {
  return {{"ai.onnx.Concat", concatenated}, {"ai.onnx.Split", split_into_parts}};
}

}  // namespace wgk::reference

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/shape.h"
#include "reference/call.h"
#include "reference/families.h"

namespace wgk::reference {
namespace {

enum class Mode { constant, reflect, edge, wrap };

struct Margins {
  std::int64_t before = 0;
  std::int64_t after = 0;
};

/// Stands for the constant among source positions.
constexpr std::int64_t outside = -1;

Mode read_mode(const Call& call) {
  const std::string name = string_attribute(call, "mode").value_or("constant");
  if (name == "constant") return Mode::constant;
  if (name == "reflect") return Mode::reflect;
  if (name == "edge") return Mode::edge;
  if (name == "wrap") return Mode::wrap;
  fail("attribute mode is \"{}\", but must be constant, reflect, edge or wrap", name);
}

std::vector<Margins> read_margins(const Call& call, std::size_t rank) {
  Integers every_axis(rank);
  std::iota(every_axis.begin(), every_axis.end(), 0);
  const Integers axes = integers_attribute(call, "axes").value_or(every_axis);
  const Integers pads = per_axis_attribute(call, "pads", 2 * axes.size());

  std::vector<Margins> margins(rank);
  std::vector<bool> named(rank);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t axis = resolve_axis(axes[i], rank);
    if (named[axis]) fail("attribute axes names axis {} twice", axis);
    named[axis] = true;
    margins[axis] = {pads[i], pads[axes.size() + i]};
  }
  return margins;
}

std::int64_t modulo(std::int64_t value, std::int64_t period) {
  return (value % period + period) % period;
}

/// Brings any position into [0, size), as numpy.pad does.
std::int64_t fold(std::int64_t position, std::int64_t size, Mode mode) {
  if (position >= 0 && position < size) return position;
  if (mode == Mode::constant) return outside;
  if (size <= 0) fail("only constant mode can pad an axis that has no elements left");
  if (mode == Mode::edge || size == 1) return std::clamp<std::int64_t>(position, 0, size - 1);
  if (mode == Mode::wrap) return modulo(position, size);
  const std::int64_t period = 2 * (size - 1);
  const std::int64_t phase = modulo(position, period);
  return std::min(phase, period - phase);
}

/// For each position along an output axis, the one it reads. Negative pads crop first.
Integers source_positions(std::int64_t size, Margins margins, Mode mode) {
  const std::int64_t first_kept = std::max<std::int64_t>(-margins.before, 0);
  const std::int64_t kept = size - first_kept - std::max<std::int64_t>(-margins.after, 0);
  Integers sources;
  for (std::int64_t i = -margins.before; i < size + margins.after; ++i) {
    const std::int64_t source = fold(i - first_kept, kept, mode);
    sources.push_back(source == outside ? outside : first_kept + source);
  }
  return sources;
}

/// Elements are moved as bytes, so that every dtype is exact.
struct Gather {
  const Shape& shape;
  std::vector<Integers> sources;
  std::span<const std::byte> data;
  std::span<const std::byte> constant;
  std::byte* destination;

  /// Writes the part of the output below `axis`. `offset` is the flat index of the axes before it.
  void write(std::size_t axis, std::int64_t offset) {
    if (axis == sources.size()) return write_element(offset);
    for (const std::int64_t source : sources[axis]) {
      const bool inside = offset != outside && source != outside;
      write(axis + 1, inside ? offset * shape[axis] + source : outside);
    }
  }

  void write_element(std::int64_t index) {
    const std::size_t size = constant.size();
    const std::byte* element =
        index == outside ? constant.data() : &data[static_cast<std::size_t>(index) * size];
    destination = std::copy_n(element, size, destination);
  }
};

std::span<const std::byte> read_constant(const Call& call, DType dtype) {
  static constexpr std::array<std::byte, 8> zero{};
  const HostTensor* constant = optional_input(call, "constant_value");
  if (constant == nullptr) return std::span(zero).first(host_element_bytes(dtype));
  if (constant->dtype() != dtype || constant->element_count() != 1) {
    fail("constant_value must be one {}, but is {} of shape {}", dtype, constant->dtype(),
         format_shape(constant->shape()));
  }
  return constant->bytes();
}

Tensors pad(const Call& call) {
  const HostTensor& data = input(call, "data");
  const Mode mode = read_mode(call);
  const std::vector<Margins> margins = read_margins(call, data.shape().size());

  Shape shape = data.shape();
  for (std::size_t i = 0; i < shape.size(); ++i) shape[i] += margins[i].before + margins[i].after;
  HostTensor output(data.dtype(), shape);

  Gather gather{.shape = data.shape(),
                .data = data.bytes(),
                .constant = read_constant(call, data.dtype()),
                .destination = output.bytes().data()};
  if (output.element_count() > 0) {
    for (std::size_t i = 0; i < shape.size(); ++i) {
      gather.sources.push_back(source_positions(data.shape()[i], margins[i], mode));
    }
    gather.write(0, 0);
  }
  return {{"output", output}};
}

}  // namespace

Family pad_family() {
  return {{"ai.onnx.Pad", pad}};
}

}  // namespace wgk::reference

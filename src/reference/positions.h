#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>

#include "core/dtype.h"
#include "core/shape.h"
#include "reference/call.h"

// For references that move elements. A position has a coordinate on each axis.
namespace wgk::reference {

/// Calls `visit(position, flat_index)` for each element of `shape`, in row-major order.
template <typename Visit>
void for_each_position(const Shape& shape, Visit visit) {
  Integers position(shape.size());
  const std::int64_t count = element_count(shape);
  for (std::int64_t index = 0; index < count; ++index) {
    visit(static_cast<const Integers&>(position), index);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (++position[axis] < shape[axis]) break;
      position[axis] = 0;
    }
  }
}

/// Nothing if the position lies outside the shape.
inline std::optional<std::int64_t> index_of_position(const Integers& position, const Shape& shape) {
  std::int64_t index = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (position.at(axis) < 0 || position[axis] >= shape[axis]) return std::nullopt;
    index = index * shape[axis] + position[axis];
  }
  return index;
}

/// Moves bytes, so that every dtype is exact.
inline void copy_one_element(const HostTensor& from, std::int64_t from_index, HostTensor& to,
                             std::int64_t to_index) {
  const std::size_t size = host_element_bytes(from.dtype());
  std::ranges::copy(from.bytes().subspan(from_index * size, size), &to.bytes()[to_index * size]);
}

/// A tensor of `shape`, for each position of which `locate(position, flat_index, source)` sets
/// `source` to a position of `data`. One outside `data` gives zero.
template <typename Locate>
HostTensor rearranged(const HostTensor& data, const Shape& shape, Locate locate) {
  HostTensor output(data.dtype(), shape);
  std::ranges::fill(output.bytes(), std::byte{0});
  Integers source(data.shape().size());
  for_each_position(shape, [&](const Integers& position, std::int64_t index) {
    locate(position, index, source);
    if (const auto found = index_of_position(source, data.shape())) {
      copy_one_element(data, *found, output, index);
    }
  });
  return output;
}

inline Integers indices_below(std::size_t count) {
  Integers indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

inline std::int64_t counted_from_start(std::int64_t index, std::int64_t size) {
  return index < 0 ? index + size : index;
}

}  // namespace wgk::reference

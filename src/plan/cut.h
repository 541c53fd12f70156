#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "plan/call.h"
#include "plan/plan.h"

namespace wgk::plan {

/// The tensors of a call that can be cut, and the axes along which they can.
struct Freedom {
  std::vector<std::size_t> tensors;  ///< Positions in Call::tensors.
  std::vector<std::size_t> axes;     ///< Outermost first.
  Shape shape;                       ///< What the axes refer to. An input may broadcast to it.
  bool from_first =
      false;  ///< Tensors of different rank match by their first axes, not their last.
};

/// A division into pieces that are 1 long on each axis but the last, and `extent` long on that,
/// where the final piece may be shorter.
struct Cut {
  std::vector<std::size_t> axes;
  Shape sizes;  ///< Of those axes.
  std::int64_t extent = 0;
  bool from_first = false;  ///< As in Freedom.
  std::size_t rank = 0;     ///< A tensor of lower rank lacks the first axes.

  [[nodiscard]] std::int64_t piece_count() const;
};

/// The part of a tensor that one piece has.
struct Box {
  Shape start;
  Shape shape;
};

/// What wgk.json's `split` allows. No axes if it has none.
[[nodiscard]] Freedom find_freedom(const Setting& setting, const Call& call);

/// The fewest pieces, nearly equal, in which each tensor that can be cut takes at most `max_bytes`.
/// It prefers pieces that start at multiples of `alignment` bytes. Nothing if there is no such cut.
[[nodiscard]] std::optional<Cut> choose_cut(const Call& call, const Freedom& freedom,
                                            std::uint64_t max_bytes, std::uint64_t alignment);

/// An axis along which the tensor is broadcast stays as it is.
[[nodiscard]] Box box_of(const Cut& cut, std::int64_t piece, const Shape& shape);

}  // namespace wgk::plan

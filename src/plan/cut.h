#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "plan/call.h"
#include "plan/plan.h"

namespace wgk::plan {

/// An axis of the outputs along which a call can be cut.
struct FreeAxis {
  std::int64_t size = 0;
  /// By position in Call::tensors: which of that tensor's axes this is, unless it stays whole.
  std::vector<std::optional<std::size_t>> own;
};

/// The tensors of a call that can be cut, and the axes along which they can.
struct Freedom {
  std::vector<std::size_t> tensors;  ///< Positions in Call::tensors.
  std::vector<FreeAxis> axes;        ///< Outermost first.
};

/// A division into pieces that are 1 long on each axis but the last, and `extent` long on that,
/// where the final piece may be shorter.
struct Cut {
  std::vector<FreeAxis> axes;
  std::int64_t extent = 0;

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

[[nodiscard]] Box box_of(const Cut& cut, std::int64_t piece, const Call& call, std::size_t tensor);

}  // namespace wgk::plan

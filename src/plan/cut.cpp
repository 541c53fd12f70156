#include "plan/cut.h"

#include <algorithm>
#include <numeric>

#include "core/shape.h"
#include "package/rules.h"
#include "plan/slots.h"

namespace wgk::plan {
namespace {

/// Which of a tensor's axes is `axis` of `rank`; nothing if it is broadcast along that.
std::optional<std::size_t> own_axis(const Shape& shape, std::size_t axis, std::size_t rank) {
  if (axis + shape.size() < rank) return std::nullopt;
  const std::size_t own = axis + shape.size() - rank;
  return shape[own] == 1 ? std::nullopt : std::optional(own);
}

std::optional<std::size_t> own_axis(const Shape& shape, std::size_t axis, const Cut& cut) {
  return cut.from_first ? axis : own_axis(shape, axis, cut.rank);
}

/// The length along `cut`'s last axis of its pieces; 0 if even a length of 1 is too large.
std::int64_t choose_extent(const Call& call, const Freedom& freedom, const Cut& cut,
                           std::uint64_t max_bytes, std::uint64_t alignment) {
  const auto size = static_cast<std::uint64_t>(cut.sizes.back());
  Cut slices = cut;
  slices.extent = 1;
  std::uint64_t longest = size;
  std::uint64_t granule = 1;
  for (const std::size_t position : freedom.tensors) {
    const Slot& tensor = call.tensors[position];
    const std::uint64_t element = element_bytes(tensor.storage);
    const std::uint64_t slice_bytes =
        element_count(box_of(slices, 0, tensor.shape).shape) * element;
    if (slice_bytes > max_bytes) return 0;
    const auto axis = own_axis(tensor.shape, cut.axes.back(), cut);
    if (slice_bytes == 0 || !axis) continue;
    longest = std::min(longest, max_bytes / 4 * 4 / slice_bytes);
    const std::uint64_t stride_bytes = strides_of(tensor.shape)[*axis] * element;
    granule = std::lcm(granule, alignment / std::gcd(alignment, stride_bytes));
  }
  if (longest == 0) return 0;
  if (longest < granule) granule = 1;
  const std::uint64_t count = ceil_div(size, longest / granule * granule);
  return static_cast<std::int64_t>(round_up(ceil_div(size, count), granule));
}

}  // namespace

std::int64_t Cut::piece_count() const {
  return element_count(sizes) / sizes.back() * ceil_div(sizes.back(), extent);
}

Freedom find_freedom(const Setting& setting, const Call& call) {
  const std::optional<package::SplitRule>& rule = setting.package.rules().split;
  Freedom freedom;
  if (!rule || has_only_empty_outputs(call)) return freedom;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    if (std::ranges::count(rule->ports, call.tensors[i].name) > 0) freedom.tensors.push_back(i);
  }

  Level level(setting.device_names, setting.budget);
  set_call_names(level, setting.package.manifest(), call);
  level.set("values", known_values(setting));
  // There is a tensor, since some output has elements and every output is listed.
  freedom.shape = call.tensors[freedom.tensors.back()].shape;
  freedom.from_first = rule->any_rank;
  const Shape& whole = freedom.shape;
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    const bool agreed = std::ranges::all_of(freedom.tensors, [&](std::size_t position) {
      const Shape& shape = call.tensors[position].shape;
      if (rule->any_rank) return axis < shape.size() && shape[axis] == whole[axis];
      if (rule->broadcast && call.tensors[position].role == Slot::Role::input &&
          shape.size() <= whole.size()) {
        const auto own = own_axis(shape, axis, whole.size());
        return !own || shape[*own] == whole[axis];
      }
      return shape.size() == whole.size() && shape[axis] == whole[axis];
    });
    level.set("axis", axis);
    if (agreed && whole[axis] > 1 && level.flag(rule->independent)) freedom.axes.push_back(axis);
  }
  return freedom;
}

std::optional<Cut> choose_cut(const Call& call, const Freedom& freedom, std::uint64_t max_bytes,
                              std::uint64_t alignment) {
  Cut cut;
  cut.rank = freedom.shape.size();
  cut.from_first = freedom.from_first;
  for (const std::size_t axis : freedom.axes) {
    cut.axes.push_back(axis);
    cut.sizes.push_back(freedom.shape[axis]);
    cut.extent = choose_extent(call, freedom, cut, max_bytes, alignment);
    if (cut.extent > 0) return cut;
  }
  return std::nullopt;
}

Box box_of(const Cut& cut, std::int64_t piece, const Shape& shape) {
  Box box{.start = Shape(shape.size()), .shape = shape};
  for (std::size_t i = cut.axes.size(); i-- > 0;) {
    const std::int64_t extent = i + 1 == cut.axes.size() ? cut.extent : 1;
    const std::int64_t count = ceil_div(cut.sizes[i], extent);
    if (const auto axis = own_axis(shape, cut.axes[i], cut)) {
      box.start[*axis] = piece % count * extent;
      box.shape[*axis] = std::min(extent, shape[*axis] - box.start[*axis]);
    }
    piece /= count;
  }
  return box;
}

}  // namespace wgk::plan

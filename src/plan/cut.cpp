#include "plan/cut.h"

#include <algorithm>
#include <numeric>

#include "core/fail.h"
#include "core/shape.h"
#include "package/rules.h"
#include "plan/slots.h"

namespace wgk::plan {
namespace {

/// Whether `tensor` can be cut with `axis` of `whole`. Sets `own` unless it stays whole along that.
bool match_axis(const package::SplitRule& rule, Level& level, const Slot& tensor,
                const Shape& whole, std::size_t axis, std::optional<std::size_t>& own) {
  const std::int64_t rank = std::ssize(tensor.shape);
  std::int64_t from_first = static_cast<std::int64_t>(axis) + rank - std::ssize(whole);
  bool may_stay_whole =
      rule.broadcast && tensor.role == Slot::Role::input && rank <= std::ssize(whole);
  if (const auto given = rule.own_axes.find(tensor.name); given != rule.own_axes.end()) {
    const lang::Value value = level.evaluate(given->second);
    if (value.is_none()) return true;
    from_first = at_place(given->second.place(), [&] { return value.as_integer(); });
    if (from_first < 0) from_first += rank;
    may_stay_whole = true;
  } else if (rule.any_rank) {
    from_first = static_cast<std::int64_t>(axis);
    may_stay_whole = false;
  } else if (!may_stay_whole && rank != std::ssize(whole)) {
    return false;
  }
  if (from_first < 0 || from_first >= rank || tensor.shape[from_first] == 1) return may_stay_whole;
  own = from_first;
  return tensor.shape[from_first] == whole[axis];
}

/// The length along `cut`'s last axis of its pieces; 0 if even a length of 1 is too large.
std::int64_t choose_extent(const Call& call, const Freedom& freedom, const Cut& cut,
                           std::uint64_t max_bytes, std::uint64_t alignment) {
  const auto size = static_cast<std::uint64_t>(cut.axes.back().size);
  Cut slices = cut;
  slices.extent = 1;
  std::uint64_t longest = size;
  std::uint64_t granule = 1;
  for (const std::size_t position : freedom.tensors) {
    const Slot& tensor = call.tensors[position];
    const std::uint64_t element = element_bytes(tensor.storage);
    const std::uint64_t slice_bytes =
        element_count(box_of(slices, 0, call, position).shape) * element;
    if (slice_bytes > max_bytes) return 0;
    const auto axis = cut.axes.back().own[position];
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
  std::int64_t count = ceil_div(axes.back().size, extent);
  for (std::size_t i = 0; i + 1 < axes.size(); ++i) count *= axes[i].size;
  return count;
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
  const Shape& whole = call.tensors[freedom.tensors.back()].shape;
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    if (whole[axis] <= 1) continue;
    level.set("axis", axis);
    FreeAxis free{.size = whole[axis]};
    free.own.resize(call.tensors.size());
    const bool agreed = std::ranges::all_of(freedom.tensors, [&](std::size_t position) {
      return match_axis(*rule, level, call.tensors[position], whole, axis, free.own[position]);
    });
    if (agreed && level.flag(rule->independent)) freedom.axes.push_back(std::move(free));
  }
  return freedom;
}

std::optional<Cut> choose_cut(const Call& call, const Freedom& freedom, std::uint64_t max_bytes,
                              std::uint64_t alignment) {
  Cut cut;
  for (const FreeAxis& axis : freedom.axes) {
    cut.axes.push_back(axis);
    cut.extent = choose_extent(call, freedom, cut, max_bytes, alignment);
    if (cut.extent > 0) return cut;
  }
  return std::nullopt;
}

Box box_of(const Cut& cut, std::int64_t piece, const Call& call, std::size_t tensor) {
  const Shape& shape = call.tensors[tensor].shape;
  Box box{.start = Shape(shape.size()), .shape = shape};
  for (std::size_t i = cut.axes.size(); i-- > 0;) {
    const std::int64_t extent = i + 1 == cut.axes.size() ? cut.extent : 1;
    const std::int64_t count = ceil_div(cut.axes[i].size, extent);
    if (const auto axis = cut.axes[i].own[tensor]) {
      box.start[*axis] = piece % count * extent;
      box.shape[*axis] = std::min(extent, shape[*axis] - box.start[*axis]);
    }
    piece /= count;
  }
  return box;
}

}  // namespace wgk::plan

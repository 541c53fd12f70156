#include "plan/narrowing.h"

#include <algorithm>
#include <set>
#include <string>

#include "core/fail.h"
#include "core/shape.h"
#include "plan/slots.h"

namespace wgk::plan {
namespace {

std::set<std::string> counter_names(const std::vector<Slot>& slots) {
  std::set<std::string> names;
  for (const Slot& slot : slots) {
    if (slot.narrowing) names.insert(slot.narrowing->counter);
  }
  return names;
}

}  // namespace

void take_given_size(const Request& request, Slot& output) {
  const auto spec = request.options.outputs.find(output.name);
  if (!output.narrowing || spec == request.options.outputs.end() || !spec->second.shape) return;
  const Shape& given = *spec->second.shape;
  const std::size_t axis = output.narrowing->axis;
  Shape nearest = output.shape;
  if (axis < given.size()) nearest[axis] = std::clamp<std::int64_t>(given[axis], 0, nearest[axis]);
  if (given != nearest) {
    fail("output {} is given the shape {}, but this request makes it {}, or less on axis {}",
         output.name, format_shape(given), format_shape(output.shape), axis);
  }
  set_shape(output, given);
  output.narrowing->is_given = true;
}

bool awaits_size(const Slot& slot) {
  return slot.narrowing && !slot.narrowing->is_given && slot.shape[slot.narrowing->axis] > 0;
}

void put_counters_first(std::vector<Slot>& slots) {
  const std::set<std::string> counters = counter_names(slots);
  if (counters.empty()) return;
  std::ranges::stable_partition(slots, [&](const Slot& slot) {
    return slot.role != Slot::Role::scratch || counters.contains(slot.name);
  });
}

std::vector<Slot> expose_counters(Plan& plan) {
  if (std::ranges::none_of(plan.slots, awaits_size)) return {};
  const std::set<std::string> counters = counter_names(plan.slots);
  std::vector<Slot> exposed;
  for (Slot& slot : plan.slots) {
    if (slot.role != Slot::Role::scratch || !counters.contains(slot.name)) continue;
    slot.role = Slot::Role::output;
    slot.stays_zero = false;
    exposed.push_back(slot);
  }
  return exposed;
}

std::optional<std::size_t> find_counter(std::span<const Slot> slots, const Slot& output) {
  if (!output.narrowing) return std::nullopt;
  const auto counter = std::ranges::find_if(slots, [&](const Slot& slot) {
    return slot.role == Slot::Role::scratch && slot.name == output.narrowing->counter;
  });
  if (counter == slots.end()) return std::nullopt;
  return counter - slots.begin();
}

Shape found_shape(const Slot& output, std::int64_t found) {
  const Narrowing& narrowing = output.narrowing.value();
  Shape shape = output.shape;
  std::int64_t& size = shape[narrowing.axis];
  if (narrowing.is_given ? found != size : found > size) {
    fail("{}: the kernel found the size {} for axis {}, but {} is {}", output.name, found,
         narrowing.axis, narrowing.is_given ? "the given size" : "the bound in wgk.json", size);
  }
  size = found;
  return shape;
}

}  // namespace wgk::plan

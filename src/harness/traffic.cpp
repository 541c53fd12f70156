#include "harness/traffic.h"

#include <algorithm>

#include "core/shape.h"
#include "harness/checked_run.h"

namespace wgk::harness {

Traffic traffic_of(const plan::Plan& plan) {
  using Role = plan::Slot::Role;
  Traffic traffic;
  for (const plan::Slot& slot : plan.slots) {
    const bool in_place = slot.role == Role::in_place;
    if (in_place || slot.role == Role::input) traffic.read_bytes += slot.size_bytes;
    if (in_place || slot.role == Role::output) traffic.written_bytes += slot.size_bytes;
  }
  return traffic;
}

std::size_t sets_for_timing(const plan::DeviceProfile& device, const Traffic& traffic) {
  const bool software = device.is_fallback_adapter;
  const std::uint64_t wanted_bytes = software ? 8 << 20 : 256 << 20;
  const std::uint64_t most_sets = software ? 2 : 1024;
  const std::uint64_t set_bytes = set_stride(device.limits, traffic.total_bytes());
  const std::uint64_t fitting = device.limits.max_buffer_size / set_bytes;
  return std::max<std::uint64_t>(1,
                                 std::min({ceil_div(wanted_bytes, set_bytes), most_sets, fitting}));
}

}  // namespace wgk::harness

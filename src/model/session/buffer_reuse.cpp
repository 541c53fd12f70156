#include "model/session/buffer_reuse.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

namespace wgk::model {

BufferReuse reuse_buffers(std::span<const Lifetime> lifetimes) {
  std::vector<std::size_t> order(lifetimes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t index) { return lifetimes[index].size_bytes; });

  BufferReuse reuse{.buffers = std::vector<std::size_t>(lifetimes.size())};
  using Bookings = std::map<std::size_t, std::size_t>;  // From a last call to its first.
  std::vector<Bookings> bookings;
  for (const std::size_t index : order) {
    const Lifetime& lifetime = lifetimes[index];
    const auto is_free = [&](const Bookings& booked) {
      const auto next = booked.lower_bound(lifetime.first_call);
      return next == booked.end() || next->second > lifetime.last_call;
    };
    const auto buffer =
        static_cast<std::size_t>(std::ranges::find_if(bookings, is_free) - bookings.begin());
    if (buffer == bookings.size()) {
      bookings.emplace_back();
      reuse.sizes_bytes.push_back(lifetime.size_bytes);
    }
    bookings[buffer].emplace(lifetime.last_call, lifetime.first_call);
    reuse.buffers[index] = buffer;
  }
  return reuse;
}

std::uint64_t largest_live_set(std::span<const Lifetime> lifetimes) {
  std::map<std::size_t, std::int64_t> changes;
  for (const Lifetime& lifetime : lifetimes) {
    changes[lifetime.first_call] += static_cast<std::int64_t>(lifetime.size_bytes);
    changes[lifetime.last_call + 1] -= static_cast<std::int64_t>(lifetime.size_bytes);
  }
  std::int64_t live = 0;
  std::int64_t largest = 0;
  for (const auto& [call, change] : changes) largest = std::max(largest, live += change);
  return static_cast<std::uint64_t>(largest);
}

}  // namespace wgk::model

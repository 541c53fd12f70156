#include "model/session/buffer_reuse.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace wgk::model {
namespace {

class SharedBuffer {
 public:
  explicit SharedBuffer(const Lifetime& first)
      : size_bytes_(first.size_bytes), bookings_{{first.last, first.first}} {}

  bool try_to_book(const Lifetime& lifetime) {
    if (lifetime.size_bytes > size_bytes_) return false;
    const auto next = bookings_.lower_bound(lifetime.first);
    if (next != bookings_.end() && next->second <= lifetime.last) return false;
    bookings_.emplace(lifetime.last, lifetime.first);
    return true;
  }

 private:
  std::uint64_t size_bytes_;
  std::map<std::size_t, std::size_t> bookings_;  ///< From a last moment to its first.
};

/// The largest go first, each to the first buffer that is free. Equal ones go in order of time.
BufferReuse fit_by_size(std::span<const Lifetime> lifetimes, std::span<const Lifetime> lent,
                        bool goes_backwards) {
  std::vector<std::size_t> order(lifetimes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::size_t one, std::size_t other) {
    const Lifetime& a = lifetimes[one];
    const Lifetime& b = lifetimes[other];
    if (a.size_bytes != b.size_bytes) return a.size_bytes > b.size_bytes;
    return goes_backwards ? a.last > b.last : a.first < b.first;
  });

  BufferReuse reuse{.buffers = std::vector<std::size_t>(lifetimes.size())};
  std::vector<SharedBuffer> buffers;
  for (const Lifetime& lifetime : lent) buffers.emplace_back(lifetime);
  for (const std::size_t index : order) {
    const Lifetime& lifetime = lifetimes[index];
    std::size_t buffer = 0;
    while (buffer < buffers.size() && !buffers[buffer].try_to_book(lifetime)) ++buffer;
    if (buffer == buffers.size()) {
      buffers.emplace_back(lifetime);
      reuse.sizes_bytes.push_back(lifetime.size_bytes);
    }
    reuse.buffers[index] = buffer;
  }
  return reuse;
}

}  // namespace

BufferReuse reuse_buffers(std::span<const Lifetime> lifetimes, std::span<const Lifetime> lent) {
  // Going backwards suits lent buffers, which are taken at the end, but neither way always wins.
  return std::ranges::min({fit_by_size(lifetimes, lent, false), fit_by_size(lifetimes, lent, true)},
                          {}, [](const BufferReuse& reuse) {
                            return std::reduce(reuse.sizes_bytes.begin(), reuse.sizes_bytes.end());
                          });
}

std::uint64_t largest_live_set(std::span<const Lifetime> lifetimes) {
  std::map<std::size_t, std::int64_t> changes;
  for (const Lifetime& lifetime : lifetimes) {
    changes[lifetime.first] += static_cast<std::int64_t>(lifetime.size_bytes);
    changes[lifetime.last + 1] -= static_cast<std::int64_t>(lifetime.size_bytes);
  }
  std::int64_t live = 0;
  std::int64_t largest = 0;
  for (const auto& [moment, change] : changes) largest = std::max(largest, live += change);
  return static_cast<std::uint64_t>(largest);
}

}  // namespace wgk::model

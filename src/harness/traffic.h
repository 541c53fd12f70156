#pragma once

#include <cstddef>
#include <cstdint>

#include "plan/device_profile.h"
#include "plan/plan.h"

namespace wgk::harness {

/// Each input read once and each output written once.
struct Traffic {
  std::uint64_t read_bytes = 0;
  std::uint64_t written_bytes = 0;

  [[nodiscard]] std::uint64_t total_bytes() const { return read_bytes + written_bytes; }
};

[[nodiscard]] Traffic traffic_of(const plan::Plan& plan);

/// How many sets of tensors it takes to overflow a GPU's last-level cache.
[[nodiscard]] std::size_t sets_for_timing(const plan::DeviceProfile& device,
                                          const Traffic& traffic);

}  // namespace wgk::harness

#include "gpu/timer.h"

#include <array>
#include <chrono>

namespace wgk::gpu {

double Timer::seconds(const std::function<void()>& record) {
  stream_.finish();
  if (!device_.facts().profile.features.contains("timestamp-query")) return host_seconds(record);

  std::array<std::uint64_t, 2> ticks{};
  if (!resolved_) {
    const WGPUQuerySetDescriptor descriptor{.type = WGPUQueryType_Timestamp, .count = 2};
    queries_.reset(wgpuDeviceCreateQuerySet(device_.handle(), &descriptor));
    resolved_ =
        device_.create_buffer(sizeof ticks, WGPUBufferUsage_QueryResolve | WGPUBufferUsage_CopySrc);
  }
  stream_.write_start_time(queries_.get());
  record();
  stream_.write_end_time(queries_.get());
  stream_.resolve_timestamps(queries_.get(), 2, resolved_.get());
  const Staging::Range range{{resolved_.get(), 0}, std::as_writable_bytes(std::span(ticks))};
  staging_.read({&range, 1});
  return static_cast<double>(ticks[1] - ticks[0]) *
         native::timestamp_period_seconds(device_.queue());
}

double Timer::host_seconds(const std::function<void()>& record) {
  record();
  const auto start = std::chrono::steady_clock::now();
  stream_.finish();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace wgk::gpu

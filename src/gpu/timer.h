#pragma once

#include <functional>

#include "gpu/command_stream.h"
#include "gpu/staging.h"

namespace wgk::gpu {

/// Times a batch of commands by the GPU's clock, or by the host's where there are no timestamps.
class Timer {
 public:
  Timer(Device& device, CommandStream& stream, Staging& staging)
      : device_(device), stream_(stream), staging_(staging) {}

  /// `record` adds commands to the stream without submitting them.
  [[nodiscard]] double seconds(const std::function<void()>& record);

 private:
  [[nodiscard]] double host_seconds(const std::function<void()>& record);

  Device& device_;
  CommandStream& stream_;
  Staging& staging_;
  Handle<WGPUQuerySet> queries_;
  Handle<WGPUBuffer> resolved_;
};

}  // namespace wgk::gpu

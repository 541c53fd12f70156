#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "gpu/device.h"
#include "gpu/native.h"

namespace wgk::gpu {

/// A place in a buffer.
struct Address {
  WGPUBuffer buffer = nullptr;
  std::uint64_t offset_bytes = 0;
};

/// Records commands in order and submits them in batches, since a submission costs as much as
/// dozens of dispatches. Not thread-safe.
class CommandStream {
 public:
  explicit CommandStream(Device& device) : device_(device) {}
  /// Records into an application's encoder, and never submits.
  CommandStream(Device& device, WGPUCommandEncoder lent);
  ~CommandStream();
  CommandStream(const CommandStream&) = delete;
  CommandStream& operator=(const CommandStream&) = delete;

  void dispatch(WGPUComputePipeline pipeline, WGPUBindGroup bindings,
                const std::array<std::uint32_t, 3>& workgroups);
  void copy(Address source, Address destination, std::uint64_t size_bytes);
  void clear(Address destination, std::uint64_t size_bytes);

  /// Writes query 0, the time at which the next commands begin on an idle device.
  void write_start_time(WGPUQuerySet queries);
  /// Writes query 1, the time at which all earlier commands have finished. No dispatch may follow.
  void write_end_time(WGPUQuerySet queries);
  void resolve_timestamps(WGPUQuerySet queries, std::uint32_t count, WGPUBuffer destination);

  /// Dispatches recorded and not yet submitted.
  [[nodiscard]] std::uint32_t pending_dispatches() const { return pending_dispatches_; }

  /// Hooks that run once each, just before and just after the next submission.
  void around_next_submission(std::function<void()> before, std::function<void()> after);

  /// Submits what is recorded. If any of it is invalid, drops it all and throws Error of `kind`.
  void submit(Error::Kind kind = Error::Kind::device);

  [[nodiscard]] native::SubmissionIndex last_submission() const { return last_submission_; }

  /// Waits until `done` is true, which must be so soon after `submission` has finished. With a
  /// checkpoint, the caller must have locked the device once, and other threads get it meanwhile.
  void wait(native::SubmissionIndex submission, const std::function<bool()>& done,
            const Checkpoint& checkpoint = {});

  /// Submits, then waits for everything.
  void finish(const Checkpoint& checkpoint = {});

 private:
  struct Hooks {
    std::function<void()> before;
    std::function<void()> after;
  };

  /// With no pass open.
  WGPUCommandEncoder encoder();
  void begin_pass(const WGPUPassTimestampWrites* timestamps);

  Device& device_;
  bool is_lent_ = false;
  Handle<WGPUCommandEncoder> encoder_;
  Handle<WGPUComputePassEncoder> pass_;
  WGPUComputePipeline bound_pipeline_ = nullptr;
  std::uint32_t pending_dispatches_ = 0;
  std::vector<Hooks> hooks_;
  native::SubmissionIndex last_submission_ = 0;
};

}  // namespace wgk::gpu

#include "gpu/command_stream.h"

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>
#include <utility>

namespace wgk::gpu {
namespace {

/// Gives up the caller's lock for as long as this lives.
class Unlocked {
 public:
  explicit Unlocked(Device& device) : device_(device) { device_.unlock(); }
  ~Unlocked() { device_.lock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

 private:
  Device& device_;
};

}  // namespace

CommandStream::CommandStream(Device& device, WGPUCommandEncoder lent)
    : device_(device), is_lent_(true), encoder_(share(lent, wgpuCommandEncoderAddRef)) {}

CommandStream::~CommandStream() {
  if (is_lent_ && pass_) wgpuComputePassEncoderEnd(pass_.get());
}

WGPUCommandEncoder CommandStream::encoder() {
  if (pass_) {
    wgpuComputePassEncoderEnd(pass_.get());
    pass_.reset();
  }
  if (!encoder_) encoder_.reset(wgpuDeviceCreateCommandEncoder(device_.handle(), nullptr));
  return encoder_.get();
}

void CommandStream::begin_pass(const WGPUPassTimestampWrites* timestamps) {
  const WGPUComputePassDescriptor descriptor{.timestampWrites = timestamps};
  pass_.reset(wgpuCommandEncoderBeginComputePass(encoder(), &descriptor));
  bound_pipeline_ = nullptr;
}

void CommandStream::dispatch(WGPUComputePipeline pipeline, WGPUBindGroup bindings,
                             const std::array<std::uint32_t, 3>& workgroups) {
  if (!pass_) begin_pass(nullptr);
  if (std::exchange(bound_pipeline_, pipeline) != pipeline) {
    wgpuComputePassEncoderSetPipeline(pass_.get(), pipeline);
  }
  wgpuComputePassEncoderSetBindGroup(pass_.get(), 0, bindings, 0, nullptr);
  wgpuComputePassEncoderDispatchWorkgroups(pass_.get(), workgroups[0], workgroups[1],
                                           workgroups[2]);
  ++pending_dispatches_;
}

void CommandStream::copy(Address source, Address destination, std::uint64_t size_bytes) {
  wgpuCommandEncoderCopyBufferToBuffer(encoder(), source.buffer, source.offset_bytes,
                                       destination.buffer, destination.offset_bytes, size_bytes);
}

void CommandStream::clear(Address destination, std::uint64_t size_bytes) {
  wgpuCommandEncoderClearBuffer(encoder(), destination.buffer, destination.offset_bytes,
                                size_bytes);
}

// WebGPU writes timestamps only at the ends of a pass.
void CommandStream::write_start_time(WGPUQuerySet queries) {
  const WGPUPassTimestampWrites timestamps{.querySet = queries,
                                           .beginningOfPassWriteIndex = 0,
                                           .endOfPassWriteIndex = WGPU_QUERY_SET_INDEX_UNDEFINED};
  begin_pass(&timestamps);
}

void CommandStream::write_end_time(WGPUQuerySet queries) {
  // Only the end of a pass is sure to wait for earlier work.
  const WGPUPassTimestampWrites timestamps{
      .querySet = queries,
      .beginningOfPassWriteIndex = WGPU_QUERY_SET_INDEX_UNDEFINED,
      .endOfPassWriteIndex = 1};
  begin_pass(&timestamps);
}

void CommandStream::resolve_timestamps(WGPUQuerySet queries, std::uint32_t count,
                                       WGPUBuffer destination) {
  wgpuCommandEncoderResolveQuerySet(encoder(), queries, 0, count, destination, 0);
}

void CommandStream::around_next_submission(std::function<void()> before,
                                           std::function<void()> after) {
  hooks_.push_back({std::move(before), std::move(after)});
}

void CommandStream::submit(Error::Kind kind) {
  if (is_lent_ || (!encoder_ && hooks_.empty())) return;
  const Handle<WGPUCommandBuffer> commands(wgpuCommandEncoderFinish(encoder(), nullptr));
  encoder_.reset();
  pending_dispatches_ = 0;
  device_.check(kind);  // Submitting invalid commands would abort the process.

  const std::vector<Hooks> hooks = std::exchange(hooks_, {});
  for (const Hooks& hook : hooks) hook.before();
  device_.check();
  last_submission_ = native::submit(device_.queue(), commands.get());
  for (const Hooks& hook : hooks) hook.after();
}

void CommandStream::wait(native::SubmissionIndex submission, const std::function<bool()>& done,
                         const Checkpoint& checkpoint) {
  // Waking from a sleep takes about 0.3 ms, so only a wait a hundred times as long may sleep. A
  // software adapter needs the core.
  using namespace std::chrono_literals;
  const auto spin_until = std::chrono::steady_clock::now() + (device_.is_software() ? 0ms : 30ms);
  device_.check();
  while (!done()) {
    const bool may_sleep = std::chrono::steady_clock::now() >= spin_until;
    if (checkpoint) {
      const Unlocked unlocked(device_);
      if (may_sleep) std::this_thread::sleep_for(100us);
      checkpoint();
    }
    if (may_sleep && !checkpoint) {
      native::wait_for(device_.handle(), submission);
    } else {
      native::poll(device_.handle(), last_submission_);
    }
    device_.check();
  }
  device_.check();
}

// wgpu-native's poll should tell whether the queue is empty, but says so while work is running.
void CommandStream::finish(const Checkpoint& checkpoint) {
  submit();
  using Flag = std::shared_ptr<std::atomic<bool>>;  // The callback may outlive a wait that throws.
  const auto on_done = [](WGPUQueueWorkDoneStatus, WGPUStringView, void* flag, void*) {
    **std::unique_ptr<Flag>(static_cast<Flag*>(flag)) = true;
  };
  const Flag finished = std::make_shared<std::atomic<bool>>(false);
  device_.check();
  wgpuQueueOnSubmittedWorkDone(device_.queue(), {.mode = WGPUCallbackMode_AllowSpontaneous,
                                                 .callback = on_done,
                                                 .userdata1 = new Flag(finished)});
  native::poll(device_.handle(), last_submission_);
  wait(last_submission_, [&] { return finished->load(); }, checkpoint);
}

}  // namespace wgk::gpu

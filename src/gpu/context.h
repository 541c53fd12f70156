#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/buffer.h"
#include "plan/device_profile.h"
#include "plan/plan.h"
#include "wgk/device.h"

// What webgpu.h's handles point to.
struct WGPUAdapterImpl;
struct WGPUBufferImpl;
struct WGPUCommandEncoderImpl;
struct WGPUDeviceImpl;

namespace wgk::gpu {

struct AdapterFacts {
  Adapter adapter;
  plan::DeviceProfile profile;
};

/// Best first. Empty if there is no driver.
[[nodiscard]] std::vector<AdapterFacts> list_adapters();

/// The one that ContextOptions::adapter would open. Throws Error if there is none.
[[nodiscard]] Adapter find_adapter(std::string_view wanted);

struct ContextOptions {
  std::string adapter{};  ///< As in DeviceOptions.
  /// Features to go without, in WebGPU's spelling.
  std::vector<std::string> disabled_features{};
  /// Asks for no more than every WebGPU device guarantees.
  bool default_limits = false;
  /// An application's own, to use in place of a new device. The members above are then ignored.
  WGPUAdapterImpl* lent_adapter = nullptr;
  WGPUDeviceImpl* lent_device = nullptr;
};

/// Running totals, by which tests show that a repeated call creates nothing.
struct Counters {
  std::uint64_t pipelines_compiled = 0;
  std::uint64_t buffers_created = 0;
  std::uint64_t bind_groups_created = 0;
  std::uint64_t live_bytes = 0;    ///< In buffers that are in use.
  std::uint64_t pooled_bytes = 0;  ///< In buffers kept for reuse.
};

/// Called again and again while the host waits for the GPU, with the device unlocked. It may throw,
/// which ends the wait and leaves the work running.
using Checkpoint = std::function<void()>;

struct Readback {
  BufferView source;
  std::span<std::byte> bytes;
};

/// A plan with its pipelines compiled and its uniforms uploaded.
class Program;

/// One call of a list that is to be recorded.
struct ListedCall {
  std::shared_ptr<Program> program;  ///< If null, the first buffer is copied to the second.
  /// Positions among the list's buffers: one for each slot, scratch included.
  std::vector<std::size_t> buffers;
  std::uint64_t copied_bytes = 0;
};

/// A list of calls with their bind groups made. One thread at a time may replay it.
class Recording;

/// An open device and its queue. Work takes effect in the order of the calls here, though it is
/// submitted in batches. Safe to use from several threads. Failures are thrown as Error.
class Context {
 public:
  explicit Context(const ContextOptions& options = {});
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  [[nodiscard]] const Adapter& adapter() const;
  /// What this device was opened with, which the options may have cut down.
  [[nodiscard]] const plan::DeviceProfile& profile() const;
  [[nodiscard]] Counters counters() const;

  /// The contents are whatever the last user left. The size is rounded up to 4, and at least 4.
  [[nodiscard]] BufferView allocate(std::uint64_t size_bytes);
  /// The same for scratch that stays zero. It is zero, and must be so again when it is released.
  [[nodiscard]] BufferView allocate_zeroed(std::uint64_t size_bytes);
  /// A range of an application's buffer. Throws Error unless a kernel could bind it.
  [[nodiscard]] BufferView borrow(WGPUBufferImpl* buffer, std::uint64_t offset_bytes,
                                  std::uint64_t size_bytes);
  /// Frees the buffers that are kept for reuse.
  void release_idle_buffers();

  /// Copies to the start of `destination`, padding to a multiple of 4 with zeros.
  void write(const BufferView& destination, std::span<const std::byte> bytes);
  /// Waits for earlier work, then copies from the start of `source`.
  void read(const BufferView& source, std::span<std::byte> bytes);
  /// The same for several buffers, with one wait.
  void read(std::span<const Readback> readbacks, const Checkpoint& checkpoint = {});
  /// Pays now for what makes a device's first read slow: a driver takes long over that memory.
  void prepare_to_read();
  /// Copies all of `source` to the start of `destination`, which must be another buffer.
  void copy(const BufferView& source, const BufferView& destination);
  void clear(const BufferView& destination);

  /// `plan` may have been made for any profile that this device can serve.
  [[nodiscard]] std::shared_ptr<Program> prepare(const plan::Plan& plan);

  /// Queues one call. `tensors` has a view for each slot that is not scratch, in the plan's order.
  void run(Program& program, std::span<const BufferView> tensors);

  /// Empty views among `buffers`, which must come first, are left for each replay to supply.
  [[nodiscard]] std::shared_ptr<Recording> record(std::span<const ListedCall> calls,
                                                  std::span<const BufferView> buffers);

  /// Queues the calls. If `checkpoint` is set, it is called between submissions and may throw, and
  /// the host stays only a few submissions ahead of the GPU, so that little is left to finish.
  void replay(Recording& recording, std::span<const BufferView> buffers,
              const Checkpoint& checkpoint = {});

  /// Puts what `work` queues on this thread into `encoder`, uploads aside. The result holds the
  /// buffers that those commands use.
  [[nodiscard]] std::shared_ptr<const void> record_into(WGPUCommandEncoderImpl* encoder,
                                                        const std::function<void()>& work);
  /// Whether this thread is inside `record_into`.
  [[nodiscard]] bool is_recording() const;

  /// Starts the queued work.
  void submit();
  void wait(const Checkpoint& checkpoint = {});

  /// The GPU's time in seconds for the calls to `run` that `enqueue` makes, submitted as one batch.
  /// Without the timestamp-query feature it is the host's time from submission to completion.
  /// Calls that write the same buffer, even at different offsets, wait for one another.
  [[nodiscard]] double time(const std::function<void()>& enqueue);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace wgk::gpu

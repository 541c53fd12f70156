#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "gpu/buffer.h"
#include "plan/device_profile.h"
#include "plan/plan.h"
#include "wgk/device.h"

namespace wgk::gpu {

struct AdapterFacts {
  Adapter adapter;
  plan::DeviceProfile profile;
};

/// Best first. Empty if there is no driver.
[[nodiscard]] std::vector<AdapterFacts> list_adapters();

struct ContextOptions {
  std::string adapter{};  ///< As in DeviceOptions.
  /// Features to go without, in WebGPU's spelling.
  std::vector<std::string> disabled_features{};
  /// Asks for no more than every WebGPU device guarantees.
  bool default_limits = false;
};

/// Running totals, by which tests show that a repeated call creates nothing.
struct Counters {
  std::uint64_t pipelines_compiled = 0;
  std::uint64_t buffers_created = 0;
  std::uint64_t bind_groups_created = 0;
  std::uint64_t live_bytes = 0;    ///< In buffers that are in use.
  std::uint64_t pooled_bytes = 0;  ///< In buffers kept for reuse.
};

/// A plan with its pipelines compiled and its uniforms uploaded.
class Program;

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

  /// Copies to the start of `destination`, padding to a multiple of 4 with zeros.
  void write(const BufferView& destination, std::span<const std::byte> bytes);
  /// Waits for earlier work, then copies from the start of `source`.
  void read(const BufferView& source, std::span<std::byte> bytes);
  /// Copies all of `source` to the start of `destination`, which must be another buffer.
  void copy(const BufferView& source, const BufferView& destination);

  /// `plan` may have been made for any profile that this device can serve.
  [[nodiscard]] std::shared_ptr<Program> prepare(const plan::Plan& plan);

  /// Queues one call. `tensors` has a view for each slot that is not scratch, in the plan's order.
  void run(Program& program, std::span<const BufferView> tensors);

  void wait();

  /// The GPU's time in seconds for the calls to `run` that `enqueue` makes, submitted as one batch.
  /// Without the timestamp-query feature it is the host's time from submission to completion.
  /// Calls that write the same buffer, even at different offsets, wait for one another.
  [[nodiscard]] double time(const std::function<void()>& enqueue);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace wgk::gpu

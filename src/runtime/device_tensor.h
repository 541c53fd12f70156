#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "gpu/context.h"
#include "plan/plan.h"
#include "wgk/host_tensor.h"
#include "wgk/tensor.h"

namespace wgk::runtime {

class Session;

/// A buffer with room for a tensor to grow along one axis: each run of elements from that axis on
/// starts `stride_bytes` after the one before. Both sizes are multiples of 4.
struct Spacing {
  std::uint64_t runs = 0;
  std::uint64_t run_bytes = 0;
  std::uint64_t stride_bytes = 0;
};

/// Memory in which a tensor grows. Its older, shorter selves share it, and stay valid.
struct GrowingMemory {
  gpu::BufferView view;
  std::atomic<std::uint64_t> used_run_bytes = 0;  ///< Of the longest tensor in it.
};

/// Copies the runs to where `stride_bytes` would space them.
void copy_runs(gpu::Context& context, const gpu::BufferView& source, const Spacing& spacing,
               const gpu::BufferView& destination, std::uint64_t stride_bytes);

/// What a Tensor is. Safe to use from several threads.
class DeviceTensor {
 public:
  /// Allocates the memory that `slot` describes, and leaves it as it finds it.
  DeviceTensor(std::shared_ptr<Session> session, const plan::Slot& slot);

  /// Takes `view`, which must have the size that `slot` gives.
  DeviceTensor(std::shared_ptr<Session> session, const plan::Slot& slot, gpu::BufferView view);

  /// Stays in `memory` until something needs it dense.
  DeviceTensor(std::shared_ptr<Session> session, DType dtype, Shape shape,
               std::shared_ptr<GrowingMemory> memory, const Spacing& spacing);

  /// Shares the memory of `viewed`.
  DeviceTensor(const DeviceTensor& viewed, Shape shape);

  /// The first elements of `tensor` under `shape`, which must not have more. Neither may then be
  /// changed in place, since each keeps its own copies.
  [[nodiscard]] static Tensor view_of(const Tensor& tensor, Shape shape);

  /// Throws Error for a tensor of another device.
  [[nodiscard]] static const std::shared_ptr<DeviceTensor>& of(const Tensor& tensor,
                                                               const Session& session);

  [[nodiscard]] const Session& session() const { return *session_; }
  /// Logical.
  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// Dense.
  [[nodiscard]] const gpu::BufferView& view() const;

  /// Null for an ordinary tensor, and once a kernel has changed this one in place.
  [[nodiscard]] const std::shared_ptr<GrowingMemory>& growing_memory() const { return growing_; }
  [[nodiscard]] const Spacing& spacing() const { return spacing_; }

  void write(const HostTensor& tensor);
  void read(HostTensor& tensor) const;
  [[nodiscard]] HostTensor to_host() const;

  /// Whether a kernel can bind this to `slot` as it is.
  [[nodiscard]] bool suits(const plan::Slot& slot) const;

  /// A copy in the storage of `slot`, made by way of the host and kept for the next call.
  [[nodiscard]] gpu::BufferView converted_for(const plan::Slot& slot);

  /// The elements, read back once and kept.
  [[nodiscard]] std::vector<double> numbers();

  /// Drops what was kept, because a kernel is about to change the elements.
  void forget_copies();

 private:
  std::shared_ptr<Session> session_;
  DType dtype_;
  Shape shape_;
  plan::Storage storage_;
  mutable gpu::BufferView view_;  ///< Made on first use if the tensor is in growing memory.
  mutable std::once_flag gathered_;
  std::shared_ptr<GrowingMemory> growing_;
  Spacing spacing_;

  std::mutex copies_mutex_;
  plan::Storage converted_storage_;
  gpu::BufferView converted_;
  std::optional<std::vector<double>> numbers_;
};

}  // namespace wgk::runtime

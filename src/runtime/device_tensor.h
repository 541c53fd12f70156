#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "gpu/context.h"
#include "plan/plan.h"
#include "wgk/host_tensor.h"
#include "wgk/tensor.h"

namespace wgk::runtime {

class Session;

/// Elements that lie in some other form until something needs them dense.
class DeferredElements {
 public:
  virtual ~DeferredElements() = default;
  [[nodiscard]] virtual gpu::BufferView gather() const = 0;
};

/// What a Tensor is. Safe to use from several threads.
class DeviceTensor {
 public:
  /// Allocates the memory that `slot` describes, and leaves it as it finds it.
  DeviceTensor(std::shared_ptr<Session> session, const plan::Slot& slot);

  /// Takes `view`, which must have the size that `slot` gives.
  DeviceTensor(std::shared_ptr<Session> session, const plan::Slot& slot, gpu::BufferView view);

  DeviceTensor(std::shared_ptr<Session> session, DType dtype, Shape shape,
               std::shared_ptr<const DeferredElements> elements);

  /// Shares the memory of `viewed`.
  DeviceTensor(const DeviceTensor& viewed, Shape shape);

  /// The first elements of `tensor` under `shape`, which must not have more. Neither may then be
  /// changed in place, since each keeps its own copies.
  [[nodiscard]] static Tensor view_of(const Tensor& tensor, Shape shape);

  /// Throws Error for a tensor of another device.
  [[nodiscard]] static const std::shared_ptr<DeviceTensor>& of(const Tensor& tensor,
                                                               const Session& session);

  /// The elements in their usual storage, for work that wgk does not queue itself.
  [[nodiscard]] static gpu::BufferView exposed(const Tensor& tensor);

  /// Reads tensors of one device back with one wait.
  [[nodiscard]] static std::vector<HostTensor> read_together(
      std::span<const Tensor> tensors, const gpu::Checkpoint& checkpoint = {});

  [[nodiscard]] const Session& session() const { return *session_; }
  /// Logical.
  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// Dense.
  [[nodiscard]] const gpu::BufferView& view() const;

  /// Null for an ordinary tensor, and once a kernel has changed this one in place.
  [[nodiscard]] const DeferredElements* deferred() const { return deferred_.get(); }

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
  /// Whether an application can change the elements, so that no copy of them stays true.
  [[nodiscard]] bool is_lent() const;

  std::shared_ptr<Session> session_;
  DType dtype_;
  Shape shape_;
  plan::Storage storage_;
  mutable gpu::BufferView view_;  ///< Made on first use if the elements are deferred.
  mutable std::once_flag gathered_;
  std::shared_ptr<const DeferredElements> deferred_;

  std::mutex copies_mutex_;
  plan::Storage converted_storage_;
  gpu::BufferView converted_;
  std::optional<std::vector<double>> numbers_;
};

}  // namespace wgk::runtime

#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "gpu/buffer.h"
#include "plan/plan.h"
#include "wgk/host_tensor.h"
#include "wgk/tensor.h"

namespace wgk::runtime {

class Session;

/// What a Tensor is. Safe to use from several threads.
class DeviceTensor {
 public:
  /// Allocates the memory that `slot` describes, and leaves it as it finds it.
  DeviceTensor(std::shared_ptr<Session> session, const plan::Slot& slot);

  /// Shares the memory of `viewed`.
  DeviceTensor(const DeviceTensor& viewed, Shape shape);

  /// The first elements of `tensor` under `shape`, which must not have more. Neither may then be
  /// changed in place, since each keeps its own copies.
  [[nodiscard]] static Tensor view_of(const Tensor& tensor, Shape shape);

  [[nodiscard]] const Session& session() const { return *session_; }
  /// Logical.
  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const gpu::BufferView& view() const { return view_; }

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
  gpu::BufferView view_;

  std::mutex copies_mutex_;
  plan::Storage converted_storage_;
  gpu::BufferView converted_;
  std::optional<std::vector<double>> numbers_;
};

}  // namespace wgk::runtime

#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "wgk/host_tensor.h"

namespace wgk {

namespace runtime {
class DeviceTensor;
class Operator;
}  // namespace runtime

/// A tensor on the GPU. Copies share their elements, and keep the device alive.
class Tensor {
 public:
  /// For wgk's own use: tensors come from Device::upload and from kernels.
  explicit Tensor(std::shared_ptr<runtime::DeviceTensor> state) : state_(std::move(state)) {}

  [[nodiscard]] DType dtype() const;
  [[nodiscard]] const Shape& shape() const;

  /// Waits for the work that produces this tensor, then reads it back.
  [[nodiscard]] HostTensor to_host() const;

  /// The same into existing memory, which is faster for a large tensor.
  /// Throws Error unless `destination` has this dtype and shape.
  void copy_to(HostTensor& destination) const;

  /// Throws Error unless `T` is this tensor's element type.
  template <typename T>
  [[nodiscard]] std::vector<T> to_vector() const {
    const HostTensor host = to_host();
    const auto elements = host.elements<T>();
    return {elements.begin(), elements.end()};
  }

 private:
  friend class runtime::DeviceTensor;
  friend class runtime::Operator;
  std::shared_ptr<runtime::DeviceTensor> state_;
};

}  // namespace wgk

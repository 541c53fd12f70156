#pragma once

#include <memory>
#include <optional>

#include "runtime/session.h"
#include "wgk/host_tensor.h"
#include "wgk/tensor.h"

namespace wgk::model {

/// A tensor of a running model. It crosses between the host and the GPU only when it is asked
/// for on the other side, and then once. Copies and views share their elements.
class Value {
 public:
  explicit Value(const HostTensor& tensor);
  explicit Value(const Tensor& tensor);

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// Throws Error unless `shape` has as many elements.
  [[nodiscard]] Value viewed_as(Shape shape) const;

  [[nodiscard]] HostTensor on_host() const;
  [[nodiscard]] Tensor on_device(runtime::Session& session) const;

 private:
  /// At least one is set. Their shapes may differ from that of a view.
  struct Elements {
    std::optional<HostTensor> host;
    std::optional<Tensor> device;
  };

  DType dtype_;
  Shape shape_;
  std::shared_ptr<Elements> elements_;
};

}  // namespace wgk::model

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "model/constant.h"
#include "runtime/session.h"
#include "wgk/host_tensor.h"
#include "wgk/tensor.h"

namespace wgk::model {

/// A tensor of a model: a constant, the elements of one run, or, while a plan is made, a
/// placeholder for those of any run. It crosses between the host and the GPU only when it is asked
/// for on the other side. Copies and views share their elements.
class Value {
 public:
  explicit Value(const HostTensor& tensor);
  explicit Value(const Tensor& tensor);
  explicit Value(std::shared_ptr<Constant> constant);

  [[nodiscard]] static Value constant_of(const HostTensor& tensor);
  [[nodiscard]] static Value placeholder_for(DType dtype, Shape shape, std::size_t index);

  /// A placeholder whose elements are this value's in every run of its plan.
  [[nodiscard]] Value revealed_placeholder(std::size_t index) const;

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// Null unless it is one.
  [[nodiscard]] const std::shared_ptr<Constant>& constant() const { return constant_; }
  [[nodiscard]] const std::optional<std::size_t>& placeholder() const { return placeholder_; }
  /// Null unless the elements are those of a run, and on the GPU.
  [[nodiscard]] const Tensor* on_device_already() const {
    return elements_ && elements_->device ? &*elements_->device : nullptr;
  }
  [[nodiscard]] bool has_elements() const { return constant_ || elements_; }

  /// Throws Error unless `shape` has as many elements.
  [[nodiscard]] Value viewed_as(Shape shape) const;

  // These need `has_elements`.
  [[nodiscard]] HostTensor on_host() const;
  /// A constant is copied, so that a kernel that works in place cannot change it.
  [[nodiscard]] Tensor to_tensor(runtime::Session& session) const;
  /// For a kernel to read as `slot`.
  [[nodiscard]] gpu::BufferView bound_to(runtime::Session& session, const plan::Slot& slot) const;
  /// The same by way of the host, at the start of a buffer that earlier work may still use.
  void upload_into(runtime::Session& session, const plan::Slot& slot,
                   const gpu::BufferView& destination) const;

 private:
  /// At least one is set. Their shapes may differ from that of a view.
  struct Elements {
    std::optional<HostTensor> host;
    std::optional<Tensor> device;
  };

  Value(DType dtype, Shape shape) : dtype_(dtype), shape_(std::move(shape)) {}

  /// A buffer that nothing else has.
  [[nodiscard]] gpu::BufferView uploaded_for(runtime::Session& session,
                                             const plan::Slot& slot) const;

  DType dtype_;
  Shape shape_;
  std::shared_ptr<Constant> constant_;
  std::shared_ptr<Elements> elements_;
  std::optional<std::size_t> placeholder_;
};

/// A node's inputs or outputs by position. One that the node leaves out is unset.
using NodeValues = std::vector<std::optional<Value>>;

}  // namespace wgk::model

#include "model/value.h"

#include <algorithm>
#include <utility>

#include "core/fail.h"
#include "core/shape.h"
#include "runtime/device_tensor.h"

namespace wgk::model {

Value::Value(const HostTensor& tensor)
    : dtype_(tensor.dtype()),
      shape_(tensor.shape()),
      elements_(std::make_shared<Elements>(Elements{.host = tensor})) {}

Value::Value(const Tensor& tensor)
    : dtype_(tensor.dtype()),
      shape_(tensor.shape()),
      elements_(std::make_shared<Elements>(Elements{.device = tensor})) {}

Value Value::viewed_as(Shape shape) const {
  if (element_count(shape) != element_count(shape_)) {
    fail("a tensor of shape {} cannot be viewed as {}", format_shape(shape_), format_shape(shape));
  }
  Value view = *this;
  view.shape_ = std::move(shape);
  return view;
}

HostTensor Value::on_host() const {
  std::optional<HostTensor>& host = elements_->host;
  if (!host) host = elements_->device->to_host();
  if (host->shape() == shape_) return *host;
  HostTensor reshaped(dtype_, shape_);
  std::ranges::copy(host->bytes(), reshaped.bytes().begin());
  return reshaped;
}

Tensor Value::on_device(runtime::Session& session) const {
  std::optional<Tensor>& device = elements_->device;
  if (!device) device = session.upload(*elements_->host);
  return device->shape() == shape_ ? *device : runtime::DeviceTensor::view_of(*device, shape_);
}

}  // namespace wgk::model

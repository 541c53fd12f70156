#include "model/value.h"

#include <algorithm>
#include <utility>

#include "core/fail.h"
#include "core/shape.h"
#include "plan/slots.h"
#include "runtime/device_tensor.h"
#include "runtime/transfer.h"

namespace wgk::model {

Value::Value(const HostTensor& tensor) : Value(tensor.dtype(), tensor.shape()) {
  elements_ = std::make_shared<Elements>(Elements{.host = tensor});
}

Value::Value(const Tensor& tensor) : Value(tensor.dtype(), tensor.shape()) {
  elements_ = std::make_shared<Elements>(Elements{.device = tensor});
}

Value::Value(std::shared_ptr<Constant> constant) : Value(constant->dtype(), constant->shape()) {
  constant_ = std::move(constant);
}

Value Value::constant_of(const HostTensor& tensor) {
  return Value(std::make_shared<Constant>(tensor));
}

Value Value::placeholder_for(DType dtype, Shape shape, std::size_t index) {
  Value value(dtype, std::move(shape));
  value.placeholder_ = index;
  return value;
}

Value Value::revealed_placeholder(std::size_t index) const {
  Value value(on_host());
  value.placeholder_ = index;
  return value;
}

Value Value::viewed_as(Shape shape) const {
  if (element_count(shape) != element_count(shape_)) {
    fail("a tensor of shape {} cannot be viewed as {}", format_shape(shape_), format_shape(shape));
  }
  Value view = *this;
  view.shape_ = std::move(shape);
  return view;
}

HostTensor Value::on_host() const {
  if (!constant_ && !elements_->host) elements_->host = elements_->device->to_host();
  HostTensor host = constant_ ? constant_->on_host() : *elements_->host;
  if (host.shape() == shape_) return host;
  HostTensor reshaped(dtype_, shape_);
  std::ranges::copy(host.bytes(), reshaped.bytes().begin());
  return reshaped;
}

Tensor Value::to_tensor(runtime::Session& session) const {
  if (constant_) {
    const plan::Slot slot = plan::plain_slot(dtype_, shape_);
    const auto copy = std::make_shared<runtime::DeviceTensor>(session.shared_from_this(), slot);
    session.context().copy(bound_to(session, slot), copy->view());
    return Tensor(copy);
  }
  std::optional<Tensor>& device = elements_->device;
  if (!device) device = session.upload(*elements_->host);
  return device->shape() == shape_ ? *device : runtime::DeviceTensor::view_of(*device, shape_);
}

gpu::BufferView Value::bound_to(runtime::Session& session, const plan::Slot& slot) const {
  if (constant_) {
    Holdings holdings;
    return constant_->on_device(session.context(), slot.storage, holdings);
  }
  std::optional<Tensor>& device = elements_->device;
  if (elements_->host && slot.storage != plan::Storage{.dtype = dtype_}) {
    return uploaded_for(session, slot);
  }
  if (!device) device = session.upload(*elements_->host);
  runtime::DeviceTensor& tensor = *runtime::DeviceTensor::of(*device, session);
  return tensor.suits(slot) ? tensor.view() : tensor.converted_for(slot);
}

void Value::upload_into(runtime::Session& session, const plan::Slot& slot,
                        const gpu::BufferView& destination) const {
  gpu::Context& context = session.context();
  if (context.is_recording()) {
    // An upload would overtake the recorded work, but a copy takes its turn.
    context.copy(uploaded_for(session, slot), destination);
  } else {
    runtime::upload(context, on_host(), slot.storage, destination);
  }
}

gpu::BufferView Value::uploaded_for(runtime::Session& session, const plan::Slot& slot) const {
  gpu::BufferView view = session.context().allocate(slot.size_bytes);
  runtime::upload(session.context(), on_host(), slot.storage, view);
  return view;
}

}  // namespace wgk::model

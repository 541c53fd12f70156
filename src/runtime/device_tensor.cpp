#include "runtime/device_tensor.h"

#include <utility>

#include "core/elements.h"
#include "runtime/session.h"
#include "runtime/transfer.h"

namespace wgk::runtime {

DeviceTensor::DeviceTensor(std::shared_ptr<Session> session, const plan::Slot& slot)
    : session_(std::move(session)),
      dtype_(slot.dtype),
      shape_(slot.shape),
      storage_(slot.storage),
      view_(session_->context().allocate(slot.size_bytes)) {}

DeviceTensor::DeviceTensor(const DeviceTensor& viewed, Shape shape)
    : session_(viewed.session_),
      dtype_(viewed.dtype_),
      shape_(std::move(shape)),
      storage_(viewed.storage_),
      view_(viewed.view_) {}

Tensor DeviceTensor::view_of(const Tensor& tensor, Shape shape) {
  return Tensor(std::make_shared<DeviceTensor>(*tensor.state_, std::move(shape)));
}

void DeviceTensor::write(const HostTensor& tensor) {
  upload(session_->context(), tensor, storage_, view_);
}

void DeviceTensor::read(HostTensor& tensor) const {
  download(session_->context(), view_, storage_, tensor);
}

HostTensor DeviceTensor::to_host() const {
  HostTensor tensor(dtype_, shape_);
  read(tensor);
  return tensor;
}

bool DeviceTensor::suits(const plan::Slot& slot) const {
  return storage_.dtype == slot.storage.dtype && storage_.packed == slot.storage.packed;
}

gpu::BufferView DeviceTensor::converted_for(const plan::Slot& slot) {
  const std::scoped_lock lock(copies_mutex_);
  if (!converted_.buffer || converted_storage_ != slot.storage) {
    gpu::BufferView view = session_->context().allocate(slot.size_bytes);
    upload(session_->context(), to_host(), slot.storage, view);
    converted_ = std::move(view);
    converted_storage_ = slot.storage;
  }
  return converted_;
}

std::vector<double> DeviceTensor::numbers() {
  const std::scoped_lock lock(copies_mutex_);
  if (!numbers_) numbers_ = to_numbers(to_host());
  return *numbers_;
}

void DeviceTensor::forget_copies() {
  const std::scoped_lock lock(copies_mutex_);
  converted_ = {};
  numbers_.reset();
}

}  // namespace wgk::runtime

#include "runtime/device_tensor.h"

#include <utility>

#include "core/elements.h"
#include "core/fail.h"
#include "gpu/buffer_pool.h"
#include "plan/slots.h"
#include "runtime/session.h"
#include "runtime/transfer.h"

namespace wgk::runtime {

DeviceTensor::DeviceTensor(std::shared_ptr<Session> session, const plan::Slot& slot)
    : session_(std::move(session)),
      dtype_(slot.dtype),
      shape_(slot.shape),
      storage_(slot.storage),
      view_(session_->context().allocate(slot.size_bytes)) {}

DeviceTensor::DeviceTensor(std::shared_ptr<Session> session, const plan::Slot& slot,
                           gpu::BufferView view)
    : session_(std::move(session)),
      dtype_(slot.dtype),
      shape_(slot.shape),
      storage_(slot.storage),
      view_(std::move(view)) {}

DeviceTensor::DeviceTensor(std::shared_ptr<Session> session, DType dtype, Shape shape,
                           std::shared_ptr<const DeferredElements> elements)
    : session_(std::move(session)),
      dtype_(dtype),
      shape_(std::move(shape)),
      storage_{.dtype = dtype},
      deferred_(std::move(elements)) {}

DeviceTensor::DeviceTensor(const DeviceTensor& viewed, Shape shape)
    : session_(viewed.session_),
      dtype_(viewed.dtype_),
      shape_(std::move(shape)),
      storage_(viewed.storage_),
      view_(viewed.view()) {}

Tensor DeviceTensor::view_of(const Tensor& tensor, Shape shape) {
  return Tensor(std::make_shared<DeviceTensor>(*tensor.state_, std::move(shape)));
}

const std::shared_ptr<DeviceTensor>& DeviceTensor::of(const Tensor& tensor,
                                                      const Session& session) {
  if (&tensor.state_->session() != &session) {
    fail("the tensor is on another Device\n  move it with to_host() and upload()");
  }
  return tensor.state_;
}

gpu::BufferView DeviceTensor::exposed(const Tensor& tensor) {
  DeviceTensor& state = *tensor.state_;
  const plan::Slot usual = plan::plain_slot(state.dtype_, state.shape_);
  gpu::BufferView view = state.suits(usual) ? state.view() : state.converted_for(usual);
  state.session_->context().submit();
  return view;
}

std::vector<HostTensor> DeviceTensor::read_together(std::span<const Tensor> tensors,
                                                    const gpu::Checkpoint& checkpoint) {
  if (tensors.empty()) return {};
  Session& session = *tensors.front().state_->session_;
  std::vector<HostTensor> results;
  std::vector<Download> downloads;
  for (const Tensor& tensor : tensors) {
    const DeviceTensor& state = *of(tensor, session);
    downloads.push_back(
        {state.view(), state.storage_, results.emplace_back(state.dtype_, state.shape_)});
  }
  download(session.context(), downloads, checkpoint);
  return results;
}

bool DeviceTensor::is_lent() const {
  return view().buffer->is_lent;
}

const gpu::BufferView& DeviceTensor::view() const {
  if (deferred_) std::call_once(gathered_, [&] { view_ = deferred_->gather(); });
  return view_;
}

void DeviceTensor::write(const HostTensor& tensor) {
  upload(session_->context(), tensor, storage_, view());
}

void DeviceTensor::read(HostTensor& tensor) const {
  download(session_->context(), view(), storage_, tensor);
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
  if (!converted_.buffer || is_lent() || converted_storage_ != slot.storage) {
    gpu::BufferView view = session_->context().allocate(slot.size_bytes);
    upload(session_->context(), to_host(), slot.storage, view);
    converted_ = std::move(view);
    converted_storage_ = slot.storage;
  }
  return converted_;
}

std::vector<double> DeviceTensor::numbers() {
  const std::scoped_lock lock(copies_mutex_);
  if (!numbers_ || is_lent()) numbers_ = to_numbers(to_host());
  return *numbers_;
}

void DeviceTensor::forget_copies() {
  const std::scoped_lock lock(copies_mutex_);
  view_ = view();
  deferred_.reset();
  converted_ = {};
  numbers_.reset();
}

}  // namespace wgk::runtime

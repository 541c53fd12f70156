#include "wgk/interop.h"

#include <utility>

#include "core/fail.h"
#include "gpu/buffer_pool.h"
#include "plan/slots.h"
#include "runtime/device_tensor.h"
#include "runtime/session.h"

namespace wgk::interop {

using runtime::DeviceTensor;
using runtime::Session;

Device borrow_device(WGPUAdapter adapter, WGPUDevice device, const DeviceOptions& options) {
  if (adapter == nullptr || device == nullptr) fail("borrow_device: a handle is null");
  const gpu::ContextOptions lent{.lent_adapter = adapter, .lent_device = device};
  return std::make_shared<Session>(options, lent)->as_device();
}

Tensor borrow_buffer(const Device& device, WGPUBuffer buffer, DType dtype, Shape shape,
                     std::uint64_t offset_bytes) {
  return at_place("borrow_buffer", [&] {
    const std::shared_ptr<Session>& session = Session::of(device);
    const plan::Slot slot = plan::plain_slot(dtype, std::move(shape));
    gpu::BufferView view = session->context().borrow(buffer, offset_bytes, slot.size_bytes);
    return Tensor(std::make_shared<DeviceTensor>(session, slot, std::move(view)));
  });
}

BufferRange buffer_of(const Tensor& tensor) {
  const gpu::BufferView view = DeviceTensor::exposed(tensor);
  return {view.buffer->handle.get(), view.offset_bytes, view.size_bytes};
}

Recorded record(const Device& device, WGPUCommandEncoder encoder,
                const std::function<void()>& work) {
  if (encoder == nullptr) fail("record: the encoder is null");
  return Session::of(device)->context().record_into(encoder, work);
}

}  // namespace wgk::interop

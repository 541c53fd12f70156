// The classes of include/wgk are handles on this room's objects.

#include "core/dtype.h"
#include "core/fail.h"
#include "core/shape.h"
#include "hub/open_package.h"
#include "runtime/device_tensor.h"
#include "runtime/operator.h"
#include "runtime/session.h"
#include "wgk/wgk.h"

namespace wgk {

Device::Device(const DeviceOptions& options)
    : session_(std::make_shared<runtime::Session>(
          options, gpu::ContextOptions{.adapter = options.adapter})) {}

std::vector<Adapter> Device::adapters() {
  std::vector<Adapter> adapters;
  for (gpu::AdapterFacts& facts : gpu::list_adapters())
    adapters.push_back(std::move(facts.adapter));
  return adapters;
}

const Adapter& Device::adapter() const {
  return session_->context().adapter();
}

Kernel Device::kernel(std::string_view name, const LoadOptions& options) const {
  return session_->kernel(hub::open_package(name, options));
}

Tensor Device::upload(const HostTensor& tensor) const {
  return session_->upload(tensor);
}

void Device::wait() const {
  session_->context().wait();
}

const std::string& Kernel::id() const {
  return state_->id();
}

Outputs Kernel::operator()(const Inputs& inputs, const CallOptions& options) const {
  return state_->call(inputs, options);
}

DType Tensor::dtype() const {
  return state_->dtype();
}

const Shape& Tensor::shape() const {
  return state_->shape();
}

HostTensor Tensor::to_host() const {
  return state_->to_host();
}

void Tensor::copy_to(HostTensor& destination) const {
  if (destination.dtype() != dtype() || destination.shape() != shape()) {
    fail("cannot copy a {} tensor of shape {} into a {} tensor of shape {}", dtype(),
         format_shape(shape()), destination.dtype(), format_shape(destination.shape()));
  }
  state_->read(destination);
}

}  // namespace wgk

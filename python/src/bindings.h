#pragma once

#include <nanobind/nanobind.h>

#include "process.h"
#include "wgk/wgk.h"

// The module wgk._core. python/wgk builds the public package on it.
namespace wgk::python {

namespace nb = nanobind;

using DeviceObject = Guarded<Device>;

struct TensorObject {
  Guarded<Tensor> tensor;
  DeviceObject device;
};

/// A TensorObject for each name.
[[nodiscard]] nb::dict to_python(const Outputs& outputs, const DeviceObject& device);

/// `revision` and `trust_remote_code`, and a download that Ctrl-C can stop.
[[nodiscard]] LoadOptions load_options(std::string revision, bool trust_remote_code);

void bind_device(nb::module_& module);
void bind_tensor(nb::module_& module);
void bind_kernel(nb::module_& module);
void bind_model(nb::module_& module);

}  // namespace wgk::python

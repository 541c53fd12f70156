#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "conversion.h"
#include "runtime/session.h"

namespace wgk::python {
namespace {

/// May be called on any thread.
void warn_in_python(std::string_view message) {
  const nb::gil_scoped_acquire gil;
  const std::string text(message);
  if (PyErr_WarnFormat(PyExc_UserWarning, 2, "%s", text.c_str()) != 0)
    PyErr_WriteUnraisable(nullptr);
}

TensorObject upload(const DeviceObject& device, nb::handle array) {
  const Input input = to_input("array", array, std::nullopt);
  const nb::gil_scoped_release released;
  const auto* const tensor = std::get_if<Tensor>(&input);
  const HostTensor host = tensor != nullptr ? tensor->to_host() : std::get<HostTensor>(input);
  return {Guarded(device.get().upload(host)), device};
}

void wait_for_device(const DeviceObject& device) {
  runtime::Session::of(device.get())->context().wait(SignalCheck());
}

}  // namespace

LoadOptions load_options(std::string revision, bool trust_remote_code) {
  return {.revision = std::move(revision),
          .trust_remote_code = trust_remote_code,
          .on_progress = [check_signals = SignalCheck()](auto...) mutable { check_signals(); }};
}

void bind_device(nb::module_& module) {
  const auto without_gil = nb::call_guard<nb::gil_scoped_release>();
  nb::class_<Adapter>(module, "Adapter", "A GPU, or a program that stands in for one.")
      .def_ro("index", &Adapter::index)
      .def_ro("name", &Adapter::name)
      .def_ro("vendor", &Adapter::vendor)
      .def_ro("driver", &Adapter::driver)
      .def_ro("backend", &Adapter::backend)
      .def_ro("type", &Adapter::type)
      .def("__repr__", [](const Adapter& adapter) {
        return nb::str("<wgk.Adapter {}: {}>").format(adapter.index, adapter.name);
      });
  module.def(
      "adapters",
      [] {
        enter_driver();
        return Device::adapters();
      },
      without_gil, "Best first: discrete, integrated, then software.");
  module.def(
      "adapter_index",
      [](const std::string& wanted) {
        enter_driver();
        return gpu::find_adapter(wanted).index;
      },
      without_gil);

  nb::class_<DeviceObject>(module, "Device")
      .def(
          "__init__",
          [](DeviceObject* self, const std::string& adapter) {
            enter_driver();
            new (self) DeviceObject(Device({.adapter = adapter, .on_warning = warn_in_python}));
          },
          without_gil)
      .def_prop_ro("adapter", [](const DeviceObject& self) { return self.facts().adapter(); })
      .def("upload", upload, nb::arg("array").none())
      .def("wait", wait_for_device, without_gil);
}

}  // namespace wgk::python

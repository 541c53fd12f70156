#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "conversion.h"
#include "runtime/device_tensor.h"

namespace wgk::python {
namespace {

constexpr const char* always_a_copy = "a wgk.Tensor is on the GPU, so reading it takes a copy";

std::vector<nb::object> read_together(const std::vector<TensorObject>& objects) {
  std::vector<Tensor> tensors;
  tensors.reserve(objects.size());
  for (const TensorObject& object : objects) tensors.push_back(object.tensor.get());
  std::vector<HostTensor> read = [&] {
    const nb::gil_scoped_release released;
    return runtime::DeviceTensor::read_together(tensors, SignalCheck());
  }();
  std::vector<nb::object> arrays;
  arrays.reserve(read.size());
  for (HostTensor& tensor : read) arrays.push_back(to_numpy(std::move(tensor)));
  return arrays;
}

nb::object read_back(const TensorObject& self) {
  return read_together({self}).front();
}

nb::tuple shape_of(const TensorObject& self) {
  return nb::tuple(nb::cast(self.tensor.facts().shape()));
}

nb::object numpy_dtype_of(const TensorObject& self) {
  return nb::module_::import_("numpy").attr("dtype")(to_string(self.tensor.facts().dtype()));
}

bool forbids_copy(nb::handle copy) {
  return copy.is(nb::bool_(false));
}

nb::object as_array(const TensorObject& self, nb::handle dtype, nb::handle copy) {
  if (forbids_copy(copy)) throw nb::value_error(always_a_copy);
  const nb::object array = read_back(self);
  return dtype.is_none() ? array : array.attr("astype")(dtype, nb::arg("copy") = false);
}

nb::object as_dlpack(const TensorObject& self, const nb::kwargs& options) {
  if (forbids_copy(options.get("copy", nb::none()))) throw nb::buffer_error(always_a_copy);
  return read_back(self).attr("__dlpack__")(**options);
}

}  // namespace

nb::dict to_python(const Outputs& outputs, const DeviceObject& device) {
  nb::dict tensors;
  for (const auto& [name, tensor] : outputs) {
    tensors[nb::cast(name)] = TensorObject{Guarded(tensor), device};
  }
  return tensors;
}

void bind_tensor(nb::module_& module) {
  nb::class_<TensorObject>(module, "Tensor", "A tensor on the GPU. Reading it waits for its work.")
      .def_prop_ro("shape", shape_of)
      .def_prop_ro("dtype", numpy_dtype_of)
      .def_prop_ro(
          "adapter", [](const TensorObject& self) { return self.device.facts().adapter().index; },
          "The index of its adapter.")
      .def("numpy", read_back, "A copy in host memory.")
      .def("__array__", as_array, nb::arg("dtype") = nb::none(), nb::arg("copy") = nb::none())
      // No other library shares a WebGPU buffer, so DLPack hands over the copy on the host.
      .def("__dlpack__", as_dlpack)
      .def("__dlpack_device__", [](const TensorObject&) { return nb::make_tuple(1, 0); })
      // Like any object, a tensor would otherwise be true whatever it holds.
      .def("__bool__", [](const TensorObject& self) { return read_back(self).attr("__bool__")(); })
      .def("__repr__", [](const TensorObject& self) {
        return nb::str("<wgk.Tensor {} {}>").format(numpy_dtype_of(self), shape_of(self));
      });
  module.def("read_together", read_together);
}

}  // namespace wgk::python

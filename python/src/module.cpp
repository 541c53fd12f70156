#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "core/dtype.h"
#include "lang/json.h"
#include "package/package.h"

namespace wgk::python {
namespace {

const char* exception_name(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::invalid_input:
      return "InvalidInputError";
    case Error::Kind::shader:
      return "ShaderError";
    case Error::Kind::out_of_memory:
      return "OutOfMemoryError";
    case Error::Kind::device:
      return "DeviceError";
    case Error::Kind::network:
      break;
  }
  return "NetworkError";
}

nb::dict onnx_codes() {
  nb::dict codes;
  for (const DType dtype : all_dtypes()) codes[nb::cast(to_string(dtype))] = onnx_code(dtype);
  return codes;
}

void translate_error(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type = nb::module_::import_("wgk._errors").attr(exception_name(error.kind()));
    // A message may quote a damaged file's bytes.
    const nb::object message = nb::bytes(error.what()).attr("decode")("utf-8", "backslashreplace");
    PyErr_SetObject(type.ptr(), message.ptr());
  }
}

}  // namespace
}  // namespace wgk::python

NB_MODULE(_core, module) {
  using namespace wgk::python;
  // Devices live in a cache until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_error);
  module.attr("version") = WGK_VERSION;
  module.attr("onnx_codes") = onnx_codes();
  module.def("note_fork", note_fork);
  module.def("builtin_ids", wgk::package::builtin_ids);
  module.def("builtin_manifest", [](const std::string& id) {
    const wgk::package::PackagePtr package = wgk::package::find_builtin(id);
    if (!package) throw nb::key_error(id.c_str());
    return wgk::lang::to_json(package->manifest_json());
  });
  bind_device(module);
  bind_tensor(module);
  bind_kernel(module);
  bind_model(module);
}

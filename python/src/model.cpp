#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "conversion.h"
#include "model/engine.h"
#include "model/onnx_file.h"
#include "package/manifest.h"

namespace wgk::python {
namespace {

struct ModelObject {
  Guarded<Model> model;
  DeviceObject device;
};

std::string_view view_of(const nb::bytes& bytes) {
  return {bytes.c_str(), bytes.size()};
}

void open_model(ModelObject* self, const DeviceObject& device, nb::handle name_or_bytes,
                std::vector<std::string> packages, std::string revision, bool trust_remote_code) {
  const ModelOptions options{std::move(packages),
                             load_options(std::move(revision), trust_remote_code)};
  const bool is_bytes = nb::isinstance<nb::bytes>(name_or_bytes);
  const std::string_view source = is_bytes ? view_of(nb::borrow<nb::bytes>(name_or_bytes))
                                           : nb::cast<std::string_view>(name_or_bytes);
  const nb::gil_scoped_release released;
  const auto& session = runtime::Session::of(device.get());
  const auto load = is_bytes ? model::load_graph_from_bytes : model::load_graph;
  auto engine =
      std::make_shared<model::Engine>(session, load(source, options, session->warning_handler()));
  new (self) ModelObject{Guarded(Model(std::move(engine))), device};
}

nb::dict run_model(const ModelObject& self, const nb::dict& feed) {
  const Model& model = self.model.get();
  Inputs inputs;
  for (const auto [key, value] : feed) {
    const std::string name = nb::str(key).c_str();
    const TensorDeclaration* const declared = package::find_named(model.inputs(), name);
    inputs.emplace(name, to_input(name, value, declared ? declared->dtype : std::nullopt));
  }
  const Outputs outputs = [&] {
    const nb::gil_scoped_release released;
    return model.run(inputs, {.is_cancelled = [check_signals = SignalCheck()]() mutable {
                       check_signals();
                       return false;
                     }});
  }();
  return to_python(outputs, self.device);
}

/// As onnxruntime gives it: a number, a symbol or None for each axis.
nb::list sizes_of(const TensorDeclaration& tensor) {
  nb::list sizes;
  for (const auto& [size, symbol] : tensor.shape.value_or(std::vector<AxisSize>())) {
    sizes.append(size || symbol.empty() ? nb::cast(size) : nb::cast(symbol));
  }
  return sizes;
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<TensorDeclaration>(module, "TensorDeclaration")
      .def_ro("name", &TensorDeclaration::name)
      .def_ro("has_default", &TensorDeclaration::has_default)
      .def_prop_ro("shape", sizes_of)
      .def_prop_ro("dtype", [](const TensorDeclaration& self) {
        return self.dtype ? to_string(*self.dtype) : "undefined";
      });
  nb::class_<ModelObject>(module, "Model")
      .def("__init__", open_model)
      .def_prop_ro("inputs", [](const ModelObject& self) { return self.model.facts().inputs(); })
      .def_prop_ro("outputs", [](const ModelObject& self) { return self.model.facts().outputs(); })
      .def("run", run_model);
  module.def("lacks_nothing", [](const nb::bytes& bytes) {
    return model::find_lacks(model::parse_onnx(view_of(bytes))).empty();
  });
}

}  // namespace wgk::python

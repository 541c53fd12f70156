#include <algorithm>

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "conversion.h"
#include "core/dtype.h"
#include "core/fail.h"
#include "hub/open_package.h"
#include "package/manifest.h"
#include "plan/parameters.h"
#include "runtime/session.h"

namespace wgk::python {
namespace {

using package::find_named;

struct KernelObject {
  package::PackagePtr package;
  Guarded<Kernel> kernel;
  DeviceObject device;
};

/// Sorts a call's keywords by what the manifest says that they are.
class CallBuilder {
 public:
  explicit CallBuilder(const package::Manifest& manifest) : manifest_(manifest) {}

  void add(std::string_view name, nb::handle value) {
    if (const package::Port* port = find_named(manifest_.inputs, name)) {
      add_input(*port, value);
    } else if (find_named(manifest_.attributes, name) != nullptr) {
      add_attribute(options.attrs, name, value);
    } else if (find_named(manifest_.args, name) != nullptr) {
      add_attribute(options.args, name, value);
    } else {
      add_option(name, value);
    }
  }

  /// A plain number takes the dtype of the tensor that it must match.
  void finish() {
    for (const auto& [port, value] : unconverted_) {
      inputs.emplace(port->name, to_input(port->name, value, dtype_for(*port)));
    }
  }

  Inputs inputs;
  CallOptions options;

 private:
  void add_input(const package::Port& port, nb::handle value) {
    if (value.is_none()) return;
    if (std::optional<Input> input = as_input(value)) {
      inputs.emplace(port.name, std::move(*input));
    } else {
      unconverted_.emplace_back(&port, value);
    }
  }

  static void add_attribute(Attributes& attributes, std::string_view name, nb::handle value) {
    if (!value.is_none()) attributes.emplace(name, to_attribute(name, value));
  }

  void add_option(std::string_view name, nb::handle value) {
    std::vector<std::string> known{"outputs", "tunables", "variant"};
    if (std::ranges::find(known, name) == known.end()) {
      for (const auto& names :
           {package::names_of(manifest_.args), package::names_of(manifest_.attributes),
            package::names_of(manifest_.inputs)}) {
        known.insert(known.begin(), names.begin(), names.end());
      }
      plan::require_known("argument", std::string(name), known);
    }
    if (value.is_none()) return;
    if (name == "variant") {
      options.variant = nb::str(value).c_str();
    } else if (name == "tunables") {
      if (!nb::isinstance<nb::dict>(value)) fail("tunables must be a dict");
      for (const auto [key, item] : nb::borrow<nb::dict>(value)) {
        add_attribute(options.tunables, nb::str(key).c_str(), item);
      }
    } else {
      add_outputs(value);
    }
  }

  void add_outputs(nb::handle value) {
    for (const nb::handle spec :
         nb::module_::import_("wgk._coercion").attr("output_specs")(value)) {
      OutputSpec& output = options.outputs[nb::cast<std::string>(spec[0])];
      if (!spec[1].is_none()) output.shape = nb::cast<Shape>(spec[1]);
      if (!spec[2].is_none()) output.dtype = parse_dtype(nb::cast<std::string>(spec[2]));
    }
  }

  [[nodiscard]] std::optional<DType> dtype_for(const package::Port& port) const {
    if (port.dtypes.size() == 1) return port.dtypes.front();
    for (const auto& [name, input] : inputs) {
      if (find_named(manifest_.inputs, name)->type_variable != port.type_variable) continue;
      return std::visit([](const auto& tensor) { return tensor.dtype(); }, input);
    }
    return std::nullopt;
  }

  const package::Manifest& manifest_;
  std::vector<std::pair<const package::Port*, nb::handle>> unconverted_;
};

nb::dict call_kernel(const KernelObject& self, const nb::dict& arguments) {
  const Kernel& kernel = self.kernel.get();
  CallBuilder call(self.package->manifest());
  at_place(kernel.id(), [&] {
    for (const auto [key, value] : arguments) call.add(nb::cast<std::string_view>(key), value);
    call.finish();
  });
  const Outputs outputs = [&] {
    const nb::gil_scoped_release released;
    return kernel(call.inputs, call.options);
  }();
  return to_python(outputs, self.device);
}

void open_kernel(KernelObject* self, const DeviceObject& device, const std::string& name,
                 const std::string& revision, bool trust_remote_code) {
  const package::PackagePtr package =
      hub::open_package(name, load_options(revision, trust_remote_code));
  Guarded kernel(runtime::Session::of(device.get())->kernel(package));
  new (self) KernelObject{package, std::move(kernel), device};
}

}  // namespace

void bind_kernel(nb::module_& module) {
  nb::class_<KernelObject>(module, "Kernel")
      .def("__init__", open_kernel, nb::call_guard<nb::gil_scoped_release>())
      .def_prop_ro("id", [](const KernelObject& self) { return self.package->id(); })
      .def_prop_ro("is_builtin",
                   [](const KernelObject& self) { return self.package->is_builtin(); })
      .def("call", call_kernel);
}

}  // namespace wgk::python

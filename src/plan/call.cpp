#include "plan/call.h"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/shape.h"
#include "package/rules.h"
#include "plan/device_names.h"
#include "plan/narrowing.h"
#include "plan/output_shapes.h"
#include "plan/parameters.h"
#include "plan/slots.h"

namespace wgk::plan {
namespace {

using package::find_named;
using package::Port;

bool allows(const Port& port, DType dtype) {
  return std::ranges::count(port.dtypes, dtype) > 0;
}

Storage storage_of(const Port& port, DType dtype) {
  const bool narrowed = dtype == DType::int64 && port.int64_storage;
  return {.dtype = narrowed ? *port.int64_storage : dtype,
          .packed = port.packed && dtype == DType::uint8,
          .saturating = narrowed && port.saturating};
}

/// Gives each type variable the dtype of the first tensor that has it, and holds the rest to that.
class TypeVariables {
 public:
  explicit TypeVariables(const Request& request) : request_(request) {}

  [[nodiscard]] std::optional<DType> bound(const Port& port) const {
    const auto found = first_.find(port.type_variable);
    return found != first_.end() ? std::optional(found->second.dtype) : std::nullopt;
  }

  /// The logical dtype of a tensor that is said to be `given`.
  DType bind(const Port& port, DType given) {
    const bool is_narrowed = port.int64_storage == given && allows(port, DType::int64) &&
                             (!allows(port, given) || bound(port) == DType::int64);
    const DType dtype = is_narrowed ? DType::int64 : given;
    if (!allows(port, dtype)) {
      fail("{} is {}, expected {}", describe_port(request_, port.name), given,
           fmt::join(port.dtypes, " or "));
    }
    const First& first = first_.try_emplace(port.type_variable, First{&port, dtype}).first->second;
    if (first.dtype != dtype) {
      fail("{} is {}, but {} is {}\n  they must have the same dtype",
           describe_port(request_, port.name), dtype, describe_port(request_, first.port->name),
           first.dtype);
    }
    if (storage_of(*first.port, dtype).dtype != storage_of(port, dtype).dtype) {
      fail("{} and {} share the type {}, but the manifest gives them different storage",
           first.port->name, port.name, port.type_variable);
    }
    return dtype;
  }

 private:
  struct First {
    const Port* port;
    DType dtype;
  };

  const Request& request_;
  std::map<std::string, First> first_;
};

std::vector<Slot> resolve_inputs(const Setting& setting, TypeVariables& types) {
  const package::Manifest& manifest = setting.package.manifest();
  std::vector<Slot> slots;
  for (const Port& port : manifest.inputs) {
    const auto given = setting.request.inputs.find(port.name);
    if (given == setting.request.inputs.end()) {
      if (!port.optional) fail("input {} is missing", port.name);
      continue;
    }
    const bool in_place = find_named(manifest.outputs, port.name) != nullptr;
    const DType dtype = types.bind(port, given->second.dtype);
    Slot& slot =
        slots.emplace_back(Slot{.name = port.name,
                                .role = in_place ? Slot::Role::in_place : Slot::Role::input,
                                .dtype = dtype,
                                .storage = storage_of(port, dtype)});
    at_place(describe_port(setting.request, port.name),
             [&] { set_shape(slot, given->second.shape); });
  }
  return slots;
}

/// The dtype that one of ONNX's attributes for that purpose asks for.
std::optional<DType> dtype_from_attribute(const Call& call, const Port& port) {
  for (const std::string_view name : dtype_attributes) {
    const lang::Value* code = call.attrs.find(name);
    if (code == nullptr || !fits_scalar_type(*code, "i32") || code->as_integer() == 0) continue;
    const auto dtype = find_dtype_by_onnx_code(static_cast<int>(code->as_integer()));
    if (dtype && allows(port, *dtype)) return dtype;
    fail("attribute {} is {}, expected the ONNX code of {}", name, code->as_integer(),
         fmt::join(port.dtypes, " or "));
  }
  return std::nullopt;
}

DType infer_dtype(const package::Manifest& manifest, const Call& call, const Port& port) {
  if (port.dtypes.size() == 1) return port.dtypes.front();
  if (manifest.domain == "ai.onnx") {
    if (const auto dtype = dtype_from_attribute(call, port)) return *dtype;
  }
  for (const Slot& input : call.tensors) {
    if (allows(port, input.dtype)) return input.dtype;
  }
  fail("nothing says which dtype output {} has\n  give it one of {}", port.name,
       fmt::join(port.dtypes, ", "));
}

/// The outputs that exist and are not inputs too, as yet without shapes.
std::vector<Slot> resolve_outputs(const Setting& setting, const Call& call, TypeVariables& types) {
  const package::Manifest& manifest = setting.package.manifest();
  const auto& asked = setting.request.options.outputs;
  for (const auto& [name, spec] : asked) {
    if (spec.dtype) types.bind(*find_named(manifest.outputs, name), *spec.dtype);
  }

  std::vector<Slot> slots;
  for (const Port& port : manifest.outputs) {
    if (find_named(manifest.inputs, port.name) != nullptr) continue;
    if (port.optional && !asked.contains(port.name)) continue;
    const auto bound = types.bound(port);
    const DType dtype = types.bind(port, bound ? *bound : infer_dtype(manifest, call, port));
    slots.push_back({.name = port.name,
                     .role = Slot::Role::output,
                     .dtype = dtype,
                     .storage = storage_of(port, dtype),
                     .zero_init = !setting.package.is_builtin()});
  }
  return slots;
}

}  // namespace

Setting::Setting(const package::Package& of, const Request& given, const DeviceProfile& target)
    : package(of), request(given), device(target), device_names(device_scope(target)) {}

Call resolve_call(const Setting& setting) {
  const package::Manifest& manifest = setting.package.manifest();
  const CallOptions& options = setting.request.options;
  for (const auto& [name, spec] : setting.request.inputs) {
    require_known("input", name, package::names_of(manifest.inputs));
  }
  for (const auto& [name, spec] : options.outputs) {
    require_known("output", name, package::names_of(manifest.outputs));
  }
  if (!options.variant.empty()) {
    require_known("variant", options.variant, package::variant_ids(manifest));
  }

  TypeVariables types(setting.request);
  Call call{.tensors = resolve_inputs(setting, types),
            .attrs = resolve_parameters("attribute", manifest.attributes, options.attrs),
            .args = resolve_parameters("argument", manifest.args, options.args),
            .tunables = resolve_tunables(manifest, options.tunables)};
  if (setting.package.is_builtin()) require_sorts_of_defaults(manifest.attributes, call.attrs);
  std::vector<Slot> outputs = resolve_outputs(setting, call, types);
  check_and_shape_outputs(setting, call, outputs);
  call.tensors.insert(call.tensors.end(), outputs.begin(), outputs.end());
  return call;
}

void set_call_names(Level& level, const package::Manifest& manifest, const Call& call) {
  lang::Object shapes;
  lang::Object ranks;
  lang::Object tensor_dtypes;
  lang::Object present;
  lang::Object dtypes;
  lang::Object logical_dtypes;
  for (const auto* ports : {&manifest.inputs, &manifest.outputs}) {
    for (const Port& port : *ports) {
      const Slot* slot = find_named(call.tensors, port.name);
      present.set(port.name, slot != nullptr);
      if (slot == nullptr) continue;
      shapes.set(port.name, lang::Value::list_of(slot->shape));
      ranks.set(port.name, slot->shape.size());
      tensor_dtypes.set(port.name, to_string(slot->storage.dtype));
      dtypes.set(port.type_variable, wgsl_type(slot->storage.dtype));
      logical_dtypes.set(port.type_variable, to_string(slot->dtype));
    }
  }
  level.set("shapes", std::move(shapes));
  level.set("ranks", std::move(ranks));
  level.set("tensorDtypes", std::move(tensor_dtypes));
  level.set("present", std::move(present));
  level.set("dtypes", std::move(dtypes));
  level.set("logicalDtypes", std::move(logical_dtypes));
  level.set("attrs", call.attrs);
  level.set("args", call.args);
  level.set("tunables", overlaid(manifest.tunables, call.tunables));
  level.set("repeat", lang::Object());
}

lang::Object known_values(const Setting& setting) {
  lang::Object values;
  for (const std::string& name : setting.package.rules().read_inputs) {
    const auto input = setting.request.inputs.find(name);
    if (input == setting.request.inputs.end() || !input->second.values) continue;
    values.set(name, lang::Value::list_of(*input->second.values));
  }
  return values;
}

lang::Object overlaid(lang::Object base, const lang::Object& top) {
  for (const auto& [name, value] : top) base.set(name, value);
  return base;
}

bool has_only_empty_outputs(const Call& call) {
  return std::ranges::all_of(call.tensors, [](const Slot& slot) {
    return slot.role == Slot::Role::input || (element_count(slot.shape) == 0 && !awaits_size(slot));
  });
}

const Port& port_of(const Setting& setting, const Slot& tensor) {
  const package::Manifest& manifest = setting.package.manifest();
  return *find_named(tensor.role == Slot::Role::output ? manifest.outputs : manifest.inputs,
                     tensor.name);
}

std::string describe_port(const Request& request, const std::string& name) {
  const auto input = request.inputs.find(name);
  if (input == request.inputs.end() || input->second.origin.empty()) return name;
  return fmt::format("{} ({})", name, input->second.origin);
}

void explain_failure(const Setting& setting, const Call& call) {
  require_sorts_of_defaults(setting.package.manifest().attributes, call.attrs);
  Level level(setting.device_names, setting.budget);
  set_call_names(level, setting.package.manifest(), call);
  for (const Slot& slot : call.tensors) {
    const std::optional<package::Formula>& declared = port_of(setting, slot).rank;
    if (!declared) continue;
    std::size_t rank = 0;
    try {
      rank = level.count(*declared, max_rank);
    } catch (const Error&) {
      continue;
    }
    if (rank == slot.shape.size()) continue;
    fail("{} has shape {}, expected rank {}", describe_port(setting.request, slot.name),
         format_shape(slot.shape), rank);
  }
}

void require_f16_support(const Setting& setting, const Call& call) {
  if (setting.device.features.contains("shader-f16")) return;
  for (const Slot& slot : call.tensors) {
    if (slot.dtype != DType::float16) continue;
    fail("{} is float16, but the device \"{}\" lacks the feature shader-f16\n  use float32",
         describe_port(setting.request, slot.name), setting.device.name);
  }
}

}  // namespace wgk::plan

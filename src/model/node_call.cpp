#include "model/node_call.h"

#include <algorithm>
#include <utility>

#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "lang/attributes.h"
#include "lang/scope.h"
#include "plan/call.h"

namespace wgk::model {
namespace {

/// The numbers of an attribute are doubles, which are whole and exact up to here.
constexpr std::int64_t max_exact_integer = std::int64_t{1} << 53;
constexpr std::int64_t max_attribute_elements = 1 << 16;

void require_attribute_size(const Shape& shape) {
  if (element_count(shape) <= max_attribute_elements) return;
  fail("it has shape {}, but an attribute holds at most {} numbers", format_shape(shape),
       max_attribute_elements);
}

lang::List numbers_of(const HostTensor& tensor) {
  require_attribute_size(tensor.shape());
  std::vector<double> numbers(tensor.element_count());
  read_elements(tensor, 0, numbers);
  if (tensor.dtype() == DType::int64) {
    constexpr auto limit = static_cast<double>(max_exact_integer);
    for (double& number : numbers) number = std::clamp(number, -limit, limit);
  }
  return {numbers.begin(), numbers.end()};
}

lang::Value number_or_list(const HostTensor& tensor) {
  lang::List numbers = numbers_of(tensor);
  return tensor.shape().empty() ? numbers.front() : lang::Value(std::move(numbers));
}

/// These elements are data rather than sizes, so they are never clamped.
lang::Value tensor_attribute(const HostTensor& tensor) {
  if (tensor.dtype() == DType::int64) {
    for (const std::int64_t element : tensor.elements<std::int64_t>()) {
      if (element >= -max_exact_integer && element <= max_exact_integer) continue;
      fail("it holds {}, but an attribute holds an int64 exactly only up to 2^53", element);
    }
  }
  return lang::Object{{"dtype", to_string(tensor.dtype())},
                      {"shape", lang::Value::list_of(tensor.shape())},
                      {"values", numbers_of(tensor)}};
}

lang::Value value_of(const NodeAttribute& attribute) {
  switch (attribute.kind) {
    case NodeAttribute::Kind::numbers:
      return number_or_list(*attribute.tensor);
    case NodeAttribute::Kind::tensor:
      return tensor_attribute(*attribute.tensor);
    case NodeAttribute::Kind::text:
      return attribute.texts.front();
    case NodeAttribute::Kind::graph:
      fail("it is a graph, which only If, Loop and Scan take");
    case NodeAttribute::Kind::texts:
      break;
  }
  return lang::Value::list_of(attribute.texts);
}

/// All that a mapping's expressions see, but for `attrs`.
lang::Scope mapping_scope(const Step& step, const NodeCall& call) {
  lang::Object shapes;
  lang::Object ranks;
  lang::Object dtypes;
  for (const auto& [port, value] : call.inputs) {
    shapes.set(port, lang::Value::list_of(value.shape()));
    ranks.set(port, value.shape().size());
    dtypes.set(port, to_string(value.dtype()));
  }
  const package::Manifest& manifest = step.package->manifest();
  lang::Object present;
  for (const package::Port& port : manifest.outputs) {
    present.set(port.name, !port.optional || call.options.outputs.contains(port.name));
  }
  for (const package::Port& port : manifest.inputs) {
    present.set(port.name, call.inputs.contains(port.name));
    if (!port.optional && !call.inputs.contains(port.name)) fail("input {} is missing", port.name);
  }

  lang::Scope scope(&lang::helper_scope());
  scope.set("shapes", std::move(shapes));
  scope.set("ranks", std::move(ranks));
  scope.set("tensorDtypes", std::move(dtypes));
  scope.set("present", std::move(present));
  scope.set("opset", step.node.opset);
  scope.set("outputCount", step.node.outputs.size());
  return scope;
}

lang::Object with_member(const lang::Object& object, const std::string& name,
                         const lang::Value& value) {
  lang::Object changed;
  for (const auto& [key, member] : object) {
    if (key != name) changed.set(key, member);
  }
  if (!value.is_none() && !value.is_undefined()) changed.set(name, value);
  return changed;
}

void apply_reshapes(const package::NodeMapping& mapping, const lang::Scope& scope, NodeCall& call) {
  for (const package::Derive& entry : mapping.reshapes) {
    const auto input = call.inputs.find(entry.name);
    if (input == call.inputs.end() && !call.options.outputs.contains(entry.name)) continue;
    const lang::Value sizes = entry.formula.evaluate(scope);
    const Shape shape = at_place(entry.formula.place(), [&] { return sizes.as_integers(); });
    if (input == call.inputs.end()) {
      call.output_views[entry.name] = shape;
    } else {
      input->second = at_place(entry.name, [&] { return input->second.viewed_as(shape); });
    }
  }
}

std::size_t port_named(const std::vector<plan::Slot>& ports, const std::string& name) {
  return static_cast<std::size_t>(std::ranges::find(ports, name, &plan::Slot::name) -
                                  ports.begin());
}

}  // namespace

NodeCall map_node(const Step& step, const NodeValues& inputs, const lang::Value& group) {
  const package::NodeMapping& mapping = *step.mapping;
  NodeCall call;
  lang::Object attrs;
  for (const auto& entry : step.node.attributes) {
    at_place("attribute " + entry.first, [&] { attrs.set(entry.first, value_of(entry.second)); });
  }
  for (std::size_t position = 0; position < inputs.size(); ++position) {
    if (!inputs[position]) continue;
    const package::NodeInput& input = mapping.inputs[position];
    if (input.use == package::NodeInput::Use::port) {
      call.inputs.emplace(input.name, *inputs[position]);
    } else if (input.use == package::NodeInput::Use::attribute) {
      at_place("input " + input.name, [&] {
        require_attribute_size(inputs[position]->shape());
        attrs.set(input.name, number_or_list(inputs[position]->on_host()));
      });
    }
  }
  for (std::size_t position = 0; position < step.node.outputs.size(); ++position) {
    if (!step.node.outputs[position].empty()) call.options.outputs[mapping.outputs[position]] = {};
  }

  lang::Scope scope = mapping_scope(step, call);
  scope.set("group", group);
  scope.set("attrs", attrs);
  for (const package::Derive& entry : mapping.attrs) {
    attrs = with_member(attrs, entry.name, entry.formula.evaluate(scope));
    scope.set("attrs", attrs);
  }
  call.options.attrs = lang::to_attributes(attrs);
  for (const package::Parameter& arg : step.package->manifest().args) {
    call.options.args.insert(call.options.attrs.extract(arg.name));
  }
  apply_reshapes(mapping, scope, call);
  return call;
}

ResolvedCall resolve_node(const Step& step, const NodeValues& inputs, const lang::Value& group,
                          const plan::DeviceProfile& device) {
  const package::NodeMapping& mapping = *step.mapping;
  NodeCall mapped = map_node(step, inputs, group);
  ResolvedCall call{.request = {.options = std::move(mapped.options)}};
  for (const auto& [port, value] : mapped.inputs) {
    call.request.inputs[port] = {.dtype = value.dtype(), .shape = value.shape()};
  }
  for (const std::size_t position : step.host_inputs) {
    const package::NodeInput& input = mapping.inputs[position];
    if (input.use != package::NodeInput::Use::port) continue;
    if (element_count(inputs[position]->shape()) > max_attribute_elements) continue;
    call.request.inputs.at(input.name).values = to_numbers(inputs[position]->on_host());
  }
  call.ports = plan::resolve_call(plan::Setting(*step.package, call.request, device)).tensors;

  for (std::size_t position = 0; position < inputs.size(); ++position) {
    const package::NodeInput& input = mapping.inputs[position];
    if (!inputs[position] || input.use != package::NodeInput::Use::port) continue;
    call.inputs.push_back(
        {position, port_named(call.ports, input.name), inputs[position]->shape()});
  }
  for (std::size_t position = 0; position < step.node.outputs.size(); ++position) {
    if (step.node.outputs[position].empty()) continue;
    const std::string& name = mapping.outputs[position];
    const std::size_t port = port_named(call.ports, name);
    if (port == call.ports.size()) fail("output {} changes an input that is left out", name);
    const auto view = mapped.output_views.find(name);
    call.outputs.push_back(
        {position, port,
         view != mapped.output_views.end() ? view->second : call.ports[port].shape});
  }
  return call;
}

std::vector<std::size_t> viewed_inputs(const Step& step, const ResolvedCall& call) {
  std::vector<std::size_t> positions;
  for (const ResolvedCall::Link& output : call.outputs) {
    const auto view = step.mapping->views.find(call.ports[output.port].name);
    if (view == step.mapping->views.end()) return {};
    const auto input = std::ranges::find(call.inputs, port_named(call.ports, view->second),
                                         &ResolvedCall::Link::port);
    if (input == call.inputs.end()) return {};
    positions.push_back(input->position);
  }
  return positions;
}

}  // namespace wgk::model

#include "model/host_evaluation.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/shape.h"
#include "model/variadic.h"
#include "reference/reference.h"

namespace wgk::model {
namespace {

NodeValues as_values(const HostValues& tensors) {
  NodeValues values;
  for (const std::optional<HostTensor>& tensor : tensors) {
    values.push_back(tensor ? std::optional(Value(*tensor)) : std::nullopt);
  }
  return values;
}

NodeValues evaluate_group(const Step& step, const NodeValues& inputs, const lang::Value& group) {
  static const plan::DeviceProfile device = plan::simulated_device("full");
  const ResolvedCall call = resolve_node(step, inputs, group, device);
  if (const std::vector<std::size_t> viewed = viewed_inputs(step, call); !viewed.empty()) {
    NodeValues outputs(step.node.outputs.size());
    for (std::size_t index = 0; index < viewed.size(); ++index) {
      const ResolvedCall::Link& output = call.outputs[index];
      outputs[output.position] = inputs[viewed[index]]->viewed_as(output.shape);
    }
    return outputs;
  }
  const std::optional<HostValues> outputs = run_reference(step, call, inputs);
  if (!outputs) fail("it has no CPU reference");
  return as_values(*outputs);
}

HostValues evaluate_fused(const Node& node, const HostValues& inputs) {
  auto known = node.fused_from->initializers;
  for (std::size_t position = 0; position < inputs.size(); ++position) {
    if (inputs[position]) known.insert_or_assign(node.inputs[position], *inputs[position]);
  }
  const auto values_of = [&](const std::vector<std::string>& names) {
    HostValues values;
    for (const std::string& name : names) {
      if (!name.empty() && !known.contains(name)) fail("the fused nodes lack \"{}\"", name);
      values.push_back(name.empty() ? std::nullopt : std::optional(known.at(name)));
    }
    return values;
  };
  for (const Node& part : node.fused_from->nodes) {
    const HostValues made = evaluate_on_host(part, values_of(part.inputs));
    for (std::size_t position = 0; position < made.size(); ++position) {
      if (made[position]) known.insert_or_assign(part.outputs[position], *made[position]);
    }
  }
  return values_of(node.outputs);
}

}  // namespace

std::optional<HostValues> run_reference(const Step& step, const ResolvedCall& call,
                                        const NodeValues& inputs) {
  const reference::Function function = reference::find(step.package->id());
  if (function == nullptr) return std::nullopt;
  reference::Call asked{.attrs = call.request.options.attrs, .args = call.request.options.args};
  for (const ResolvedCall::Link& input : call.inputs) {
    const plan::Slot& port = call.ports[input.port];
    asked.inputs.emplace(port.name, inputs[input.position]->viewed_as(port.shape).on_host());
  }
  for (const ResolvedCall::Link& output : call.outputs) {
    const plan::Slot& port = call.ports[output.port];
    if (!port.narrowing) asked.output_shapes.emplace(port.name, port.shape);
  }
  const reference::Tensors results = function(asked);

  HostValues outputs(step.node.outputs.size());
  for (const ResolvedCall::Link& output : call.outputs) {
    const plan::Slot& port = call.ports[output.port];
    const auto result = results.find(port.name);
    if (result == results.end()) fail("the CPU reference gives no output {}", port.name);
    if (result->second.dtype() != port.dtype) {
      fail("the CPU reference gives {} as {}, not {}", port.name, result->second.dtype(),
           port.dtype);
    }
    outputs[output.position] =
        port.narrowing ? result->second : Value(result->second).viewed_as(output.shape).on_host();
  }
  return outputs;
}

HostValues evaluate_on_host(const Node& node, const HostValues& inputs) {
  if (node.fused_from) return evaluate_fused(node, inputs);
  const Step step = make_step(node);
  if (step.mapping->is_constant) return {held_value(step)};
  HostValues outputs;
  at_place(node.operator_id(), [&] {
    for (const auto& value : run_in_groups(step, as_values(inputs), evaluate_group)) {
      outputs.push_back(value ? std::optional(value->on_host()) : std::nullopt);
    }
  });
  return outputs;
}

bool has_reference(const Node& node) {
  if (node.fused_from) return std::ranges::all_of(node.fused_from->nodes, has_reference);
  return reference::find(node.operator_id()) != nullptr;
}

}  // namespace wgk::model

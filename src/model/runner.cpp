#include "model/runner.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "model/variadic.h"
#include "package/rules.h"
#include "plan/call.h"

namespace wgk::model {
namespace {

bool is_read_by_planner(const package::Package& package, const std::string& port) {
  return std::ranges::count(package.rules().read_inputs, port) > 0;
}

bool is_only_views(const package::NodeMapping& mapping, const NodeCall& call) {
  return std::ranges::all_of(call.options.outputs, [&](const auto& output) {
    const auto view = mapping.views.find(output.first);
    return view != mapping.views.end() && call.inputs.contains(view->second);
  });
}

}  // namespace

Runner::Runner(Model model, std::shared_ptr<runtime::Session> session)
    : model_(std::move(model)), session_(std::move(session)) {
  for (const auto& [name, tensor] : model_.constants) constants_.emplace(name, Value(tensor));
}

HostTensors Runner::run(const HostTensors& inputs) {
  check_inputs(model_, inputs);
  NamedValues live = constants_;
  for (const auto& [name, tensor] : inputs) live.insert_or_assign(name, Value(tensor));

  for (const Step& step : model_.steps) {
    NodeValues given;
    for (const std::string& name : step.node.inputs) {
      given.push_back(name.empty() ? std::nullopt : std::optional(live.at(name)));
    }
    const NodeValues made = at_place(step.place, [&] {
      return run_in_groups(step, given, std::bind_front(&Runner::run_step, this));
    });
    for (std::size_t position = 0; position < made.size(); ++position) {
      if (made[position]) live.emplace(step.node.outputs[position], *made[position]);
    }
    // A buffer returns to the pool when its last view goes.
    for (const std::string& name : step.last_uses) live.erase(name);
  }

  HostTensors outputs;
  for (const std::string& name : model_.outputs) outputs.emplace(name, live.at(name).on_host());
  return outputs;
}

NodeValues Runner::run_step(const Step& step, const NodeValues& inputs, const lang::Value& group) {
  const std::string& id = step.package->id();
  const NodeCall call = at_place(id, [&] { return map_node(step, inputs, group); });
  const NamedValues by_port = is_only_views(*step.mapping, call)
                                  ? at_place(id, [&] { return make_views(step, call); })
                                  : run_kernel(step.package, call);

  NodeValues outputs(step.node.outputs.size());
  for (std::size_t position = 0; position < outputs.size(); ++position) {
    if (step.node.outputs[position].empty()) continue;
    const std::string& port = step.mapping->outputs[position];
    const auto view = call.output_views.find(port);
    const Value& value = by_port.at(port);
    outputs[position] = view != call.output_views.end() ? value.viewed_as(view->second) : value;
  }
  return outputs;
}

NamedValues Runner::run_kernel(const package::PackagePtr& package, const NodeCall& call) {
  Inputs inputs;
  for (const auto& [port, value] : call.inputs) {
    // A kernel changes only its own copy of a host tensor, and other nodes may read this one.
    const bool in_place = package::find_named(package->manifest().outputs, port) != nullptr;
    if (in_place || is_read_by_planner(*package, port)) {
      inputs.emplace(port, value.on_host());
    } else {
      inputs.emplace(port, value.on_device(*session_));
    }
  }
  auto kernel = kernels_.find(package->id());
  if (kernel == kernels_.end()) {
    kernel = kernels_.emplace(package->id(), session_->kernel(package)).first;
  }
  NamedValues outputs;
  for (const auto& [port, tensor] : kernel->second(inputs, call.options)) {
    outputs.emplace(port, Value(tensor));
  }
  return outputs;
}

NamedValues Runner::make_views(const Step& step, const NodeCall& call) const {
  plan::Request request{.options = call.options};
  for (const auto& [port, value] : call.inputs) {
    plan::InputSpec& spec = request.inputs[port] = {.dtype = value.dtype(), .shape = value.shape()};
    if (is_read_by_planner(*step.package, port)) {
      spec.values = to_numbers(value.on_host());
    }
  }
  const plan::Setting setting(*step.package, request, session_->context().profile());
  NamedValues outputs;
  for (const plan::Slot& slot : plan::resolve_call(setting).tensors) {
    if (!call.options.outputs.contains(slot.name)) continue;
    const Value& input = call.inputs.at(step.mapping->views.at(slot.name));
    outputs.emplace(slot.name, input.viewed_as(slot.shape));
  }
  return outputs;
}

}  // namespace wgk::model

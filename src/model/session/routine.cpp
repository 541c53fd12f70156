#include "model/session/routine.h"

#include <unordered_map>
#include <utility>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/shape.h"

namespace wgk::model {
namespace {

class RoutineBuilder {
 public:
  explicit RoutineBuilder(RoutineBuilder* outer) : outer_(outer) {}

  Routine build(const Graph& graph) {
    for (const GraphInput& input : graph.inputs) routine_.inputs.push_back(define(input.name));
    for (const auto& [name, tensor] : graph.initializers) {
      const TensorId id = ids_.contains(name) ? ids_.at(name) : define(name);
      routine_.constants[id] = Value::constant_of(tensor);
    }
    for (std::size_t position = 0; position < graph.nodes.size(); ++position) {
      const Node& node = graph.nodes[position];
      const std::string place = describe_node(node.position.value_or(position), node.name);
      at_place(place, [&] { add(node, place); });
    }
    for (const std::string& name : graph.outputs) routine_.outputs.push_back(id_of(name));
    routine_.mark_last_uses();
    return std::move(routine_);
  }

 private:
  TensorId define(const std::string& name) { return ids_[name] = routine_.add_tensor(); }

  TensorId id_of(const std::string& name) {
    if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
    if (outer_ == nullptr) fail("nothing makes \"{}\"", name);
    captures_.push_back(outer_->id_of(name));
    routine_.inputs.push_back(define(name));
    return routine_.inputs.back();
  }

  Body make_body(const Graph& graph) {
    RoutineBuilder inner(this);
    Body body{.routine = std::make_shared<const Routine>(inner.build(graph))};
    body.captures = std::move(inner.captures_);
    for (const std::string& name : graph.outputs) {
      const auto type = graph.declared_types.find(name);
      body.output_types.push_back(type != graph.declared_types.end() ? type->second
                                                                     : DeclaredType{});
    }
    return body;
  }

  void add(const Node& node, const std::string& place) {
    Instruction instruction{.step = is_control_flow(node) ? Step{.node = node, .place = place}
                                                          : make_step(node, place)};
    if (instruction.step.package && instruction.step.mapping->is_constant) {
      const TensorId id = define(node.outputs.front());
      routine_.constants[id] = Value::constant_of(held_value(instruction.step));
      return;
    }
    for (const std::string& name : node.inputs) {
      instruction.inputs.push_back(name.empty() ? std::nullopt : std::optional(id_of(name)));
    }
    for (auto& [name, attribute] : instruction.step.node.attributes) {
      // The graph goes, so that its weights can leave the host.
      if (const auto graph = std::exchange(attribute.graph, nullptr)) {
        instruction.bodies.emplace(name, make_body(*graph));
      }
    }
    for (const std::string& name : node.outputs) {
      instruction.outputs.push_back(name.empty() ? std::nullopt : std::optional(define(name)));
    }
    routine_.instructions.push_back(std::move(instruction));
  }

  RoutineBuilder* outer_;
  Routine routine_;
  std::unordered_map<std::string, TensorId> ids_;
  std::vector<TensorId> captures_;  ///< In the outer routine.
};

}  // namespace

TensorId Routine::add_tensor() {
  constants.emplace_back();
  return constants.size() - 1;
}

void Routine::mark_last_uses() {
  needed_until.assign(constants.size(), 0);
  for (std::size_t position = 0; position < instructions.size(); ++position) {
    for (const std::optional<TensorId>& id : instructions[position].inputs) {
      if (id) needed_until[*id] = position + 1;
    }
    for (const auto& [name, body] : instructions[position].bodies) {
      for (const TensorId id : body.captures) needed_until[id] = position + 1;
    }
  }
  for (const TensorId id : outputs) needed_until[id] = instructions.size() + 1;
}

Routine make_routine(const Graph& graph) {
  return RoutineBuilder(nullptr).build(graph);
}

std::uint64_t weights_bytes(const Routine& routine) {
  std::uint64_t bytes = 0;
  for (const std::optional<Value>& constant : routine.constants) {
    if (constant) bytes += host_bytes(constant->dtype(), constant->shape());
  }
  for (const Instruction& instruction : routine.instructions) {
    for (const auto& [name, body] : instruction.bodies) bytes += weights_bytes(*body.routine);
  }
  return bytes;
}

}  // namespace wgk::model

#include "model/decoding/padded_routines.h"

#include <algorithm>
#include <set>
#include <utility>

#include "model/decoding/cache.h"

namespace wgk::model {
namespace {

/// Whether the operand only says what shape the output has, so that it must grow with the padding.
bool is_only_a_size(const Instruction& instruction, std::size_t operand) {
  const Step& step = instruction.step;
  if (is_group_query_attention(step.node)) return operand == group_query::total_length;
  const bool reshapes = !step.mapping->views.empty() || is_onnx(step.node, "Expand");
  return reshapes && std::ranges::count(step.host_inputs, operand) > 0;
}

/// The lengths that GroupQueryAttention gets from shapes, which padding would spoil.
std::set<TensorId> lengths_from_shapes(const DecoderForm& form) {
  const std::vector<bool> from_elements = dependence_on(form.routine, form.routine.inputs);
  std::set<TensorId> lengths;
  for (const CacheUse& use : form.caches) {
    const Instruction& instruction = form.routine.instructions[use.instruction];
    if (instruction.inputs.size() <= group_query::lengths) continue;
    const std::optional<TensorId> id = instruction.inputs[group_query::lengths];
    if (id && !from_elements[*id]) lengths.insert(*id);
  }
  return lengths;
}

std::set<TensorId> find_frontier(const DecoderForm& form, const std::set<TensorId>& lengths) {
  const Routine& routine = form.routine;
  const std::vector<bool> from_caches = dependence_on(routine, pasts_of(form));
  const auto is_from_caches = [&](const auto& id) { return id && from_caches[*id]; };

  std::set<TensorId> frontier;
  for (const Instruction& instruction : routine.instructions) {
    if (std::ranges::none_of(instruction.outputs, is_from_caches)) continue;
    for (std::size_t operand = 0; operand < instruction.inputs.size(); ++operand) {
      const std::optional<TensorId> id = instruction.inputs[operand];
      if (!id || from_caches[*id] || is_only_a_size(instruction, operand)) continue;
      const bool is_replaced = is_group_query_attention(instruction.step.node) &&
                               operand == group_query::lengths && lengths.contains(*id);
      if (!is_replaced && !routine.constants[*id]) frontier.insert(*id);
    }
  }
  for (const TensorId id : routine.outputs) {
    if (!from_caches[id]) frontier.insert(id);
  }
  return frontier;
}

void append_in_place(Instruction& concat, std::size_t axis, TensorId row) {
  Node node{.domain = "wgk",
            .type = "CopyRows",
            .inputs = {"cache", "new rows", "row"},
            .outputs = concat.step.node.outputs,
            .package = row_copy_package()};
  node.attributes["axis"] = {.tensor =
                                 HostTensor(Shape{}, std::vector{static_cast<std::int64_t>(axis)})};
  concat.step = make_step(std::move(node), concat.step.place);
  concat.inputs.emplace_back(row);
}

package::NodeMapping with_cache_ports(package::NodeMapping mapping) {
  mapping.inputs[group_query::past_key].name = mapping.outputs[1] = "keyCacheT";
  mapping.inputs[group_query::past_key + 1].name = mapping.outputs[2] = "valueCacheT";
  mapping.inputs[group_query::total_length] = {};
  return mapping;
}

}  // namespace

Routine sizing_routine(const DecoderForm& form) {
  Routine routine = form.routine;
  const TensorId present = routine.outputs[form.caches.front().output];
  routine.instructions.resize(form.caches.front().instruction + 1);
  routine.outputs = {routine.add_tensor()};
  const Node shape{.domain = "ai.onnx",
                   .type = "Shape",
                   .opset = 21,
                   .inputs = {"present"},
                   .outputs = {"sizes"}};
  routine.instructions.push_back({make_step(shape), {present}, {routine.outputs.front()}});
  routine.mark_last_uses();
  return routine;
}

PaddedRoutines::PaddedRoutines(const DecoderForm& form) : step(form.routine), probe(form.routine) {
  const std::set<TensorId> lengths = lengths_from_shapes(form);
  const std::set<TensorId> frontier = find_frontier(form, lengths);
  probe.outputs.assign(lengths.begin(), lengths.end());
  probe.outputs.insert(probe.outputs.end(), frontier.begin(), frontier.end());
  probe.mark_last_uses();
  length_count = lengths.size();

  const TensorId row = step.add_tensor();
  for (const CacheUse& use : form.caches) {
    Instruction& instruction = step.instructions[use.instruction];
    instruction.inputs[use.operand] = step.inputs.emplace_back(step.add_tensor());
    if (std::exchange(instruction.overwrites_inputs, true)) continue;
    if (!is_group_query_attention(instruction.step.node)) {
      append_in_place(instruction, use.axis, row);
      continue;
    }
    if (!in_place_attention_) in_place_attention_ = with_cache_ports(*instruction.step.mapping);
    instruction.step =
        make_step(instruction.step.node, instruction.step.place, &*in_place_attention_);
    if (instruction.inputs.size() <= group_query::lengths) continue;
    std::optional<TensorId>& length = instruction.inputs[group_query::lengths];
    if (length && lengths.contains(*length)) length = row;
  }
  step.inputs.push_back(row);
  step.mark_last_uses();
}

}  // namespace wgk::model

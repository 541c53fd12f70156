#include "model/session/weight_folding.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "model/session/trace.h"

namespace wgk::model {
namespace {

/// The instructions that read only constants, with all that they make as outputs.
Routine constant_part(const Routine& routine) {
  Routine part{.constants = routine.constants};
  for (const TensorId id : routine.inputs) part.constants[id].reset();  // A run may replace these.
  std::vector<bool> is_made(routine.constants.size());
  const auto is_constant = [&](const std::optional<TensorId>& id) {
    return !id || part.constants[*id] || is_made[*id];
  };
  for (const Instruction& instruction : routine.instructions) {
    if (!instruction.step.package || !std::ranges::all_of(instruction.inputs, is_constant))
      continue;
    part.instructions.push_back(instruction);
    for (const std::optional<TensorId>& id : instruction.outputs) {
      if (id) is_made[part.outputs.emplace_back(*id)] = true;
    }
  }
  part.mark_last_uses();
  return part;
}

}  // namespace

void fold_weights(Routine& routine, runtime::Session& session) {
  const Routine part = constant_part(routine);
  if (part.instructions.empty()) return;
  CallMemo memo(session.context().profile());
  Derivations derivations(session);
  const Trace trace = trace_routine(part, 0, part.instructions.size(), {}, memo, derivations);
  for (const auto& [id, value] : trace.results) {
    if (!value.constant()) continue;
    value.constant()->treat_as_weight();
    routine.constants[id] = value;
  }

  const auto is_folded = [&](const std::optional<TensorId>& id) {
    return !id || routine.constants[*id];
  };
  std::erase_if(routine.instructions, [&](const Instruction& instruction) {
    return !instruction.outputs.empty() && std::ranges::all_of(instruction.outputs, is_folded);
  });
  routine.mark_last_uses();
  for (TensorId id = 0; id < routine.constants.size(); ++id) {
    if (routine.needed_until[id] == 0 && std::ranges::count(routine.inputs, id) == 0) {
      routine.constants[id].reset();
    }
  }
}

}  // namespace wgk::model

#include "model/decoding/cache_uses.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/dtype.h"
#include "model/session/call_memo.h"

namespace wgk::model {
namespace {

std::optional<std::size_t> position_in(const std::vector<TensorId>& ids, TensorId id) {
  const auto found = std::ranges::find(ids, id);
  if (found == ids.end()) return std::nullopt;
  return static_cast<std::size_t>(found - ids.begin());
}

std::optional<std::size_t> find_mask(const std::vector<TensorDeclaration>& inputs) {
  for (const std::string_view name : {"decoder_attention_mask", "attention_mask"}) {
    const auto found = std::ranges::find(inputs, name, &TensorDeclaration::name);
    if (found != inputs.end()) return static_cast<std::size_t>(found - inputs.begin());
  }
  return std::nullopt;
}

bool attends(const Instruction& instruction) {
  const std::string& type = instruction.step.node.type;
  return type == "Softmax" || type.ends_with("Attention");
}

/// The then-branch of the routine's only instruction, with the routine's inputs and outputs.
Routine as_top_level(const Routine& routine) {
  const Instruction& choice = routine.instructions.front();
  const Body& body = choice.bodies.at("then_branch");
  Routine branch = *body.routine;
  const std::vector<TensorId> captured = std::exchange(branch.inputs, {});
  for (const TensorId input : routine.inputs) {
    const std::optional<std::size_t> capture = position_in(body.captures, input);
    branch.inputs.push_back(capture ? captured[*capture] : branch.add_tensor());
  }
  for (std::size_t capture = 0; capture < captured.size(); ++capture) {
    branch.constants[captured[capture]] = routine.constants[body.captures[capture]];
  }
  const std::vector<TensorId> made = std::exchange(branch.outputs, {});
  for (const TensorId output : routine.outputs) {
    const auto found = std::ranges::find(choice.outputs, output);
    branch.outputs.push_back(made[found - choice.outputs.begin()]);
  }
  return branch;
}

/// The input that an If around all of the routine asks about.
std::optional<std::size_t> find_condition(const Routine& routine) {
  if (routine.instructions.size() != 1) return std::nullopt;
  const Instruction& only = routine.instructions.front();
  const auto makes = [&](TensorId id) { return std::ranges::count(only.outputs, id) > 0; };
  if (!is_onnx(only.step.node, "If") || !std::ranges::all_of(routine.outputs, makes)) {
    return std::nullopt;
  }
  return position_in(routine.inputs, *only.inputs.front());
}

void bypass_identities(Routine& routine) {
  std::vector<TensorId> originals(routine.constants.size());
  std::iota(originals.begin(), originals.end(), 0);
  std::vector<Instruction> kept;
  for (Instruction& instruction : routine.instructions) {
    for (std::optional<TensorId>& id : instruction.inputs) {
      if (id) id = originals[*id];
    }
    const bool renames = is_onnx(instruction.step.node, "Identity") &&
                         instruction.inputs.size() == 1 && instruction.inputs.front() &&
                         instruction.outputs.size() == 1 && instruction.outputs.front();
    if (renames) {
      originals[*instruction.outputs.front()] = *instruction.inputs.front();
    } else {
      kept.push_back(std::move(instruction));
    }
  }
  routine.instructions = std::move(kept);
  for (TensorId& id : routine.outputs) id = originals[id];
}

class CacheFinder {
 public:
  CacheFinder(const Routine& routine, const std::vector<TensorDeclaration>& inputs)
      : routine_(routine), inputs_(inputs), readers_(routine.constants.size()) {
    for (const Instruction& instruction : routine.instructions) {
      if (reads_only_shapes(instruction.step.node)) continue;
      for (const std::optional<TensorId>& id : instruction.inputs) {
        if (id) ++readers_[*id];
      }
    }
    for (const TensorId id : routine.outputs) ++readers_[id];
  }

  [[nodiscard]] std::vector<CacheUse> find() const {
    std::vector<CacheUse> uses;
    for (std::size_t position = 0; position < routine_.instructions.size(); ++position) {
      const Node& node = routine_.instructions[position].step.node;
      if (is_group_query_attention(node)) {
        const auto keys = use_at(position, group_query::past_key, 1, 2);
        const auto values = use_at(position, group_query::past_key + 1, 2, 2);
        if (keys && values) uses.insert(uses.end(), {*keys, *values});
      } else if (const auto axis = axis_of_concat(node)) {
        if (const auto use = use_at(position, 0, 0, *axis)) uses.push_back(*use);
      }
    }
    return uses;
  }

 private:
  static std::optional<std::int64_t> axis_of_concat(const Node& node) {
    if (!is_onnx(node, "Concat") || node.inputs.size() != 2) return std::nullopt;
    const auto axis = node.attributes.find("axis");
    if (axis == node.attributes.end() || node.inputs.back().empty()) return std::nullopt;
    const std::optional<HostTensor>& value = axis->second.tensor;
    if (!value || value->dtype() != DType::int64 || value->element_count() != 1)
      return std::nullopt;
    return value->elements<std::int64_t>().front();
  }

  [[nodiscard]] std::optional<CacheUse> use_at(std::size_t position, std::size_t operand,
                                               std::size_t result, std::int64_t axis) const {
    const Instruction& instruction = routine_.instructions[position];
    if (operand >= instruction.inputs.size() || result >= instruction.outputs.size()) return {};
    const std::optional<TensorId> past = instruction.inputs[operand];
    const std::optional<TensorId> present = instruction.outputs[result];
    if (!past || !present || readers_[*past] != 1) return {};
    const std::optional<std::size_t> input = position_in(routine_.inputs, *past);
    const std::optional<std::size_t> output = position_in(routine_.outputs, *present);
    if (!input || !output || std::ranges::count(routine_.outputs, *present) != 1) return {};
    const TensorDeclaration& declared = inputs_[*input];
    if (!declared.shape || !is_floating(*declared.dtype)) return {};
    const auto rank = std::ssize(*declared.shape);
    if (axis < 0) axis += rank;
    if (axis < 0 || axis >= rank || (*declared.shape)[axis].size) return {};
    return CacheUse{*input,   *output, declared.shape->size(), static_cast<std::size_t>(axis),
                    position, operand};
  }

  const Routine& routine_;
  const std::vector<TensorDeclaration>& inputs_;
  std::vector<std::size_t> readers_;  ///< By tensor: how many read its elements.
};

}  // namespace

bool is_group_query_attention(const Node& node) {
  return !node.package && node.type == "GroupQueryAttention" && node.domain == "com.microsoft";
}

std::optional<DecoderForm> find_decoder_form(const Routine& routine,
                                             const std::vector<TensorDeclaration>& inputs) {
  if (routine.outputs.size() < 2) return std::nullopt;
  const std::optional<std::size_t> condition = find_condition(routine);
  DecoderForm form{condition ? as_top_level(routine) : routine, {}, find_mask(inputs), condition};
  const auto has_bodies = [](const Instruction& instruction) {
    return !instruction.bodies.empty();
  };
  if (std::ranges::any_of(form.routine.instructions, has_bodies)) return std::nullopt;
  if (!form.mask && std::ranges::none_of(form.routine.instructions, attends)) return std::nullopt;
  bypass_identities(form.routine);
  form.caches = CacheFinder(form.routine, inputs).find();
  if (form.caches.empty()) return std::nullopt;
  form.shortfall = form.routine.inputs.emplace_back(form.routine.add_tensor());
  form.key_counts = form.routine.inputs.emplace_back(form.routine.add_tensor());
  return form;
}

std::vector<TensorId> pasts_of(const DecoderForm& form) {
  std::vector<TensorId> pasts;
  pasts.reserve(form.caches.size());
  for (const CacheUse& use : form.caches) pasts.push_back(form.routine.inputs[use.input]);
  return pasts;
}

std::vector<bool> dependence_on(const Routine& routine, const std::vector<TensorId>& sources) {
  std::vector<bool> depends(routine.constants.size());
  for (const TensorId id : sources) depends[id] = true;
  const auto is_dependent = [&](const std::optional<TensorId>& id) { return id && depends[*id]; };
  for (const Instruction& instruction : routine.instructions) {
    if (reads_only_shapes(instruction.step.node)) continue;
    if (std::ranges::none_of(instruction.inputs, is_dependent)) continue;
    for (const std::optional<TensorId>& id : instruction.outputs) {
      if (id) depends[*id] = true;
    }
  }
  return depends;
}

}  // namespace wgk::model

#include <algorithm>

#include "model/passes/kit/inference.h"
#include "model/passes/kit/match.h"
#include "model/passes/passes.h"

namespace wgk::model::passes {
namespace {

bool lists_only(const std::optional<Integers>& values, std::int64_t value) {
  return values && std::ranges::count(*values, value) == std::ssize(*values);
}

/// Whether the output is the first input, given that it has that shape.
bool keeps_elements(const Editor& editor, const Node& node) {
  if (is(node, "Slice")) return lists_only(integers_operand(editor, node, 4, "", Sizes()), 1);
  if (is(node, "Pad")) return lists_only(integers_operand(editor, node, 1, "pads"), 0);
  return is(node, "Expand") || is(node, "Tile");
}

bool is_plain_copy(const Editor& editor, const Node& node) {
  if (is(node, "Identity")) return node.inputs.size() == 1 && node.attributes.empty();
  if (is(node, "Dropout")) {
    return input(node, 2).empty() || uniform_value(editor, input(node, 2)) == 0;
  }
  const Facts& operand = editor.facts(input(node, 0));
  const Facts& result = editor.facts(output(node));
  if (is(node, "Cast")) return operand.dtype && operand.dtype == result.dtype;
  if (!have_same_shape(operand, result)) return false;
  const bool is_alone = node.inputs.size() == 1 && (is(node, "Concat") || is(node, "Sum"));
  return is_alone || keeps_elements(editor, node);
}

/// The tensor that a run of views leads back to.
Name start_of_round_trip(const Editor& editor, const Node& node) {
  for (const Name& source : sources_of_views(editor, output(node))) {
    if (have_same_shape(editor.facts(source), editor.facts(output(node)))) return source;
  }
  return {};
}

/// The operand that a neutral constant leaves as it is. Adding 0.0 is not neutral: it changes -0.
Name operand_left_unchanged(const Editor& editor, const Node& node) {
  if (!is_elementwise(node) || node.inputs.size() < 2) return {};
  const Facts& result = editor.facts(output(node));
  const auto if_neutral = [&](const Name& kept, const Name& other, double neutral) {
    const Facts& facts = editor.facts(kept);
    const bool is_neutral = facts.dtype == editor.facts(other).dtype &&
                            fits_within(editor.facts(other), facts) &&
                            uniform_value(editor, other) == neutral;
    return is_neutral ? kept : Name();
  };
  if (is(node, "Where")) {
    const auto condition = uniform_value(editor, input(node, 0));
    const Name& chosen = input(node, condition == 0 ? 2 : 1);
    return condition && have_same_shape(editor.facts(chosen), result) ? chosen : Name();
  }
  if (is(node, "Div")) return if_neutral(input(node, 0), input(node, 1), 1);
  for (const auto& [type, neutral] : {std::pair{"Mul", 1}, {"And", 1}, {"Or", 0}, {"Add", 0}}) {
    if (neutral == 0 && result.is_float()) continue;
    for (const auto& [kept, other] : either_way(&node, type)) {
      if (!if_neutral(kept, other, neutral).empty()) return kept;
    }
  }
  return {};
}

/// The tensor that a Cast's input was widened from, with every value kept.
Name source_of_widening(const Editor& editor, const Name& tensor) {
  const Node* cast = editor.producer(tensor, "Cast");
  if (!cast) return {};
  const auto from = editor.facts(input(*cast, 0)).dtype;
  const auto to = editor.facts(tensor).dtype;
  const bool is_exact = from == DType::boolean ||
                        (from == DType::float16 && to == DType::float32) ||
                        (from == DType::int32 && to == DType::int64);
  return is_exact ? input(*cast, 0) : Name();
}

bool simplify_cast(Editor& editor, const Node& node) {
  const bool is_like = is(node, "CastLike");
  if (!is_like && !is(node, "Cast")) return false;
  const auto dtype = editor.facts(is_like ? input(node, 1) : output(node)).dtype;
  Name source = source_of_widening(editor, input(node, 0));
  if (source.empty() && is_like) source = input(node, 0);
  if (!dtype || source.empty()) return false;
  if (editor.facts(source).dtype == dtype) return editor.forward(node, source);
  editor.replace(node, make_cast(source, *dtype));
  // Exporters give a scalar its type this way, and patterns need to see it.
  fold_constants(editor, *editor.producer(output(node)));
  return true;
}

}  // namespace

bool remove_identities(Editor& editor, const Node& node) {
  if (!has_one_output(node) || input(node, 0).empty()) return false;
  Name same = is_plain_copy(editor, node) ? input(node, 0) : start_of_round_trip(editor, node);
  if (same.empty()) same = operand_left_unchanged(editor, node);
  return same.empty() ? simplify_cast(editor, node) : editor.forward(node, same);
}

bool lower_scalars(Editor& editor, const Node& node) {
  if (!is_elementwise(node) || node.inputs.size() < 2) return false;
  const auto single = [&](const Name& name) {
    const HostTensor* constant = editor.constant(name);
    return constant && constant->element_count() == 1 ? constant : nullptr;
  };
  std::size_t rank = 0;
  for (const Name& name : node.inputs) {
    if (!single(name)) rank = std::max(rank, editor.facts(name).rank().value_or(0));
  }
  Names inputs = node.inputs;
  for (Name& name : inputs) {
    const HostTensor* constant = single(name);
    if (!constant || constant->shape().empty() || constant->shape().size() > rank) continue;
    HostTensor lowered(constant->dtype(), {});
    std::ranges::copy(constant->bytes(), lowered.bytes().begin());
    name = editor.add_constant(std::move(lowered));
  }
  if (inputs == node.inputs) return false;
  Node changed = node;
  changed.inputs = std::move(inputs);
  editor.replace(node, std::move(changed));
  return true;
}

}  // namespace wgk::model::passes

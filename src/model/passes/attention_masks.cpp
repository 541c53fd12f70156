#include <algorithm>
#include <limits>

#include "model/passes/kit/inference.h"
#include "model/passes/kit/match.h"
#include "model/passes/passes.h"

// Exporters expand a mask to the scores' shape, and write one even if it hides nothing.
// The kernels broadcast by themselves, and are fastest with none.
namespace wgk::model::passes {
namespace {

constexpr int max_mask_depth = 6;
constexpr std::size_t mask_input = 3;

/// Through views and Expands, which bring no new values.
const Name& origin_of_values(const Editor& editor, const Name& tensor) {
  const Name* source = &tensor;
  for (int depth = 0; depth < max_mask_depth; ++depth) {
    const Node* node = editor.producer(*source);
    if (!node || (!is_view(*node) && !is(*node, "Expand"))) break;
    source = &input(*node, 0);
  }
  return *source;
}

bool is_always_true(const Editor& editor, const Name& tensor) {
  const Name& source = origin_of_values(editor, tensor);
  if (editor.facts(source).dtype != DType::boolean) return false;
  if (uniform_value(editor, source) == 1) return true;
  const Node* test = editor.producer(source, "GreaterOrEqual");
  const Node* range =
      test ? editor.producer(origin_of_values(editor, input(*test, 0)), "Range") : nullptr;
  return range && uniform_value(editor, input(*test, 1)) == 0 &&
         uniform_value(editor, input(*range, 0)) == 0 &&
         uniform_value(editor, input(*range, 2)) == 1;
}

bool hides_nothing(const Editor& editor, const Name& mask) {
  if (!editor.facts(mask).is_float()) return is_always_true(editor, mask);
  const Name& source = origin_of_values(editor, mask);
  const Node* choice = editor.producer(source, "Where");
  const bool is_decided = choice && is_always_true(editor, input(*choice, 0));
  return uniform_value(editor, is_decided ? input(*choice, 1) : source) == 0;
}

/// A tensor that broadcasts to `mask`, as small as can be had.
Name narrowed(Editor& editor, const Name& mask, int depth = 0) {
  const Node* node = editor.producer(mask);
  if (!node || depth == max_mask_depth) return mask;
  if (is(*node, "Expand")) return narrowed(editor, input(*node, 0), depth + 1);
  for (const auto& [kept, other] : either_way(node, "And")) {
    if (is_always_true(editor, other)) return narrowed(editor, kept, depth + 1);
  }
  constexpr std::size_t max_operands = 3;
  if (!is_elementwise(*node) || is(*node, "PRelu") || node->inputs.size() > max_operands)
    return mask;
  Node changed = *node;
  for (Name& operand : changed.inputs) operand = narrowed(editor, operand, depth + 1);
  return changed.inputs == node->inputs ? mask : editor.add(std::move(changed));
}

/// The condition, if the mask only spells it in floats.
Name condition_of(const Editor& editor, const Name& mask) {
  const Node* choice = editor.producer(mask, "Where");
  const bool is_condition =
      choice && scalar(editor, input(*choice, 1)) == 0 &&
      scalar(editor, input(*choice, 2)) == -std::numeric_limits<double>::infinity();
  return is_condition ? input(*choice, 0) : mask;
}

}  // namespace

bool narrow_attention_masks(Editor& editor, const Node& node) {
  const Name& mask = input(node, mask_input);
  if (!is(node, "Attention") || mask.empty() || node.inputs.size() > mask_input + 1) return false;
  const Size keys = editor.facts(mask).size(-1);
  Node changed = node;
  if (hides_nothing(editor, mask)) {
    // A mask that is too short hides the keys beyond it.
    if (!editor.symbols().agree(keys, editor.facts(input(node, 1)).size(-2))) return false;
    changed.inputs.pop_back();
  } else {
    const Name smaller = condition_of(editor, narrowed(editor, mask));
    if (smaller == mask || !editor.symbols().agree(editor.facts(smaller).size(-1), keys))
      return false;
    changed.inputs.back() = smaller;
  }
  editor.replace(node, std::move(changed));
  return true;
}

}  // namespace wgk::model::passes

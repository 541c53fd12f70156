#include <algorithm>

#include "model/passes/kit/inference.h"
#include "model/passes/kit/match.h"
#include "model/passes/passes.h"

namespace wgk::model::passes {
namespace {

/// Exporters transpose a stack of matrices by flattening the stack around a Transpose.
bool unflatten_transpose(Editor& editor, const Node& node) {
  const Name transposed = source_of_regrouping(editor, output(node));
  const Name stack =
      source_of_regrouping(editor, source_of_transpose(editor, transposed, {0, 2, 1}));
  if (stack.empty()) return false;
  Sizes shape = *editor.facts(stack).shape;
  std::swap(shape.back(), shape[shape.size() - 2]);
  if (shape != editor.facts(output(node)).shape) return false;
  return editor.forward(node, add_transpose(editor, stack, last_two_swapped(shape.size())));
}

}  // namespace

bool merge_transposes(Editor& editor, const Node& node) {
  if (!has_one_output(node)) return false;
  if (is(node, "Reshape")) return unflatten_transpose(editor, node);
  const auto order = is(node, "Transpose") ? permutation_of(editor, node) : std::nullopt;
  if (!order) return false;
  if (!std::ranges::is_sorted(*order) && !editor.producer(input(node, 0), "Transpose"))
    return false;
  return editor.forward(node, add_transpose(editor, input(node, 0), *order));
}

bool transposes_to_views(Editor& editor, const Node& node) {
  auto order = is(node, "Transpose") ? permutation_of(editor, node) : std::nullopt;
  if (!order || !has_one_output(node)) return false;
  const Facts& data = editor.facts(input(node, 0));
  std::erase_if(*order, [&](std::int64_t axis) { return data.size(axis) == 1; });
  const auto target = reshape_target(data, editor.facts(output(node)));
  if (!std::ranges::is_sorted(*order) || !target) return false;
  editor.replace(node, make_node("Reshape", {input(node, 0), editor.add_integers(*target)}));
  return true;
}

}  // namespace wgk::model::passes

#include "model/passes/attention_masks.h"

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

bool counts_from_zero(const Editor& editor, const Name& tensor) {
  const Node* range = editor.producer(tensor, "Range");
  return range && uniform_value(editor, input(*range, 0)) == 0 &&
         uniform_value(editor, input(*range, 2)) == 1;
}

/// The view goes before a Cast, which leaves the Cast beside the nodes that it can join.
Name add_unsqueeze(Editor& editor, const Name& tensor, const Integers& axes) {
  const Node* cast = editor.producer(tensor, "Cast");
  const Name view =
      editor.add("Unsqueeze", {cast ? input(*cast, 0) : tensor, editor.add_integers(axes)});
  return cast ? editor.add(with_input(*cast, 0, view)) : view;
}

bool is_always_true(const Editor& editor, const Name& tensor) {
  const Name& source = origin_of_values(editor, tensor);
  if (editor.facts(source).dtype != DType::boolean) return false;
  if (uniform_value(editor, source) == 1) return true;
  const Node* test = editor.producer(source, "GreaterOrEqual");
  return test && uniform_value(editor, input(*test, 1)) == 0 &&
         counts_from_zero(editor, origin_of_values(editor, input(*test, 0)));
}

bool hides_nothing(const Editor& editor, const Name& mask) {
  if (!editor.facts(mask).is_float()) return is_always_true(editor, mask);
  const Name& source = origin_of_values(editor, mask);
  const Node* choice = editor.producer(source, "Where");
  const bool is_decided = choice && is_always_true(editor, input(*choice, 0));
  return uniform_value(editor, is_decided ? input(*choice, 1) : source) == 0;
}

/// Whether `tensor` is 0, 1, 2 and so on along this axis, for as many as `count`.
bool counts_along(const Editor& editor, const Name& tensor, std::int64_t axis, const Size& count) {
  const Names sources = sources_of_views(editor, tensor);
  const Facts& facts = editor.facts(tensor);
  return !sources.empty() && counts_from_zero(editor, sources.back()) && facts.rank() == 4 &&
         product_of(*facts.shape) == facts.size(axis) &&
         editor.symbols().agree(facts.size(axis), count);
}

/// Transformers' exports look a mask of [batch, keys] up at every place, in order. This gives it as
/// [batch, 1, 1, keys] without that, or else an empty name.
Name without_lookup(Editor& editor, const Name& mask) {
  const Names views = sources_of_views(editor, mask);
  const Node* lookup = views.empty() ? nullptr : editor.producer(views.back(), "Gather");
  if (!lookup || !have_same_shape(editor.facts(mask), editor.facts(input(*lookup, 1)))) return {};
  const Names tables = sources_of_views(editor, input(*lookup, 0));
  if (tables.empty() || integer_attribute(*lookup, "axis", 0) != 0) return {};
  const Facts& table = editor.facts(tables.back());
  if (table.rank() != 2 || editor.facts(input(*lookup, 0)).size(0) != product_of(*table.shape))
    return {};
  for (const auto& [columns, starts] : either_way(editor.producer(input(*lookup, 1)), "Add")) {
    for (const auto& [rows, length] : either_way(editor.producer(starts), "Mul")) {
      if (editor.facts(length).values == Sizes{table.size(1)} &&
          counts_along(editor, rows, 0, table.size(0)) &&
          counts_along(editor, columns, 3, table.size(1))) {
        return add_unsqueeze(editor, tables.back(), {1, 2});
      }
    }
  }
  return {};
}

/// A tensor that broadcasts to `mask`, as small as can be had.
Name narrowed(Editor& editor, const Name& mask, int depth = 0) {
  const Node* node = editor.producer(mask);
  if (!node || depth == max_mask_depth) return mask;
  if (Name table = without_lookup(editor, mask); !table.empty()) return table;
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

/// The first of the consecutive positions that `tensor` lists.
Size first_position(const Editor& editor, const Name& tensor) {
  const auto only_value = [&](const Name& name) {
    const auto& values = editor.facts(name).values;
    return values && values->size() == 1 ? values->front() : Size();
  };
  for (const auto& [counted, offset] : either_way(editor.producer(tensor), "Add")) {
    if (counts_from_zero(editor, counted)) return only_value(offset);
  }
  const Node* range = editor.producer(tensor, "Range");
  return range && uniform_value(editor, input(*range, 2)) == 1 ? only_value(input(*range, 0))
                                                               : Size();
}

/// Whether the condition is `key <= query`, on their positions.
bool compares_positions(const Editor& editor, const Name& condition, const Size& queries) {
  const Node* test = editor.producer(condition);
  if (!test || (!is(*test, "LessOrEqual") && !is(*test, "GreaterOrEqual"))) return false;
  const Name& columns = input(*test, is(*test, "LessOrEqual") ? 0 : 1);
  const Name& rows = input(*test, is(*test, "LessOrEqual") ? 1 : 0);
  const Names sources = sources_of_views(editor, rows);
  const Facts& facts = editor.facts(rows);
  return !sources.empty() && facts.shape == Sizes{1, 1, facts.size(2), 1} &&
         editor.symbols().agree(facts.size(2), queries) &&
         counts_along(editor, columns, 3, first_position(editor, sources.back()) + facts.size(2));
}

bool has_causal_term(const Editor& editor, const Name& condition, const Size& queries,
                     int depth = 0) {
  const Node* both = depth < max_mask_depth ? editor.producer(condition, "And") : nullptr;
  if (!both) return compares_positions(editor, condition, queries);
  return has_causal_term(editor, input(*both, 0), queries, depth + 1) ||
         has_causal_term(editor, input(*both, 1), queries, depth + 1);
}

}  // namespace

Causality causality_of(const Editor& editor, const Name& mask, const Size& queries) {
  // A finite addend gives a query whose keys are all masked the mean of every value, later ones
  // too. So it counts only if nothing else is masked.
  const Node* choice = editor.producer(mask, "Where");
  const bool is_addend = choice && scalar(editor, input(*choice, 1)) == 0 &&
                         scalar(editor, input(*choice, 2)).value_or(0) <= hidden_score;
  if (compares_positions(editor, is_addend ? input(*choice, 0) : mask, queries))
    return Causality::alone;
  return has_causal_term(editor, mask, queries) ? Causality::among_others : Causality::unproved;
}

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
    if (editor.facts(smaller).size(-1) != keys && !node.attributes.contains(broadcasts_mask)) {
      if (!editor.symbols().agree(keys, editor.facts(input(node, 1)).size(-2))) return false;
      changed.attributes[broadcasts_mask] = integer(0);
    }
  }
  editor.replace(node, std::move(changed));
  return true;
}

bool spread_attention_masks(Editor& editor, const Node& node) {
  if (!is(node, "Attention") || !node.attributes.contains(broadcasts_mask)) return false;
  Node changed = node;
  changed.attributes.erase(broadcasts_mask);
  const Name& mask = input(node, mask_input);
  const Name& keys = input(node, 1);
  if (!mask.empty() && editor.facts(mask).size(-1) != editor.facts(keys).size(-2)) {
    // In a run whose mask has every column, this is a view.
    const Name count = editor.add("Shape", {keys}, {{"start", integer(-2)}, {"end", integer(-1)}});
    changed.inputs[mask_input] = editor.add("Expand", {mask, count});
  }
  editor.replace(node, std::move(changed));
  return true;
}

}  // namespace wgk::model::passes

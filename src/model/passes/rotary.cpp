#include <algorithm>
#include <cstring>

#include "model/passes/heads.h"
#include "model/passes/kit/inference.h"
#include "model/passes/kit/match.h"
#include "model/passes/passes.h"

// x * cos + concat(-second half of x, first half of x) * sin
namespace wgk::model::passes {
namespace {

constexpr int max_table_depth = 10;

/// The one axis that a Slice cuts, with a step of 1.
std::optional<std::int64_t> sliced_axis(const Editor& editor, const Node& slice) {
  const auto starts = editor.facts(input(slice, 1)).size(0);
  const auto axes = integers_operand(editor, slice, 3, "axes", Sizes{0});
  const bool is_plain = starts == 1 && axes && axes->size() == 1 &&
                        integers_operand(editor, slice, 4, "", Sizes{1}) == Integers{1};
  return is_plain ? std::optional(axes->front()) : std::nullopt;
}

/// Whether `part` is the elements from `first` to before `end` of each row of `x`.
bool is_part_of_rows(const Editor& editor, const Name& part, const Name& x, const Size& first,
                     const Size& end) {
  const Node* node = editor.producer(part);
  const Facts& whole = editor.facts(x);
  if (!node || input(*node, 0) != x || editor.facts(part).size(-1) != end - first) return false;
  if (is(*node, "Split")) {
    return whole.is_last_axis(integer_attribute(*node, "axis", 0)) && node->outputs.size() == 2 &&
           (part == output(*node) ? first == 0 : end == whole.size(-1));
  }
  const auto axis = is(*node, "Slice") ? sliced_axis(editor, *node) : std::nullopt;
  return axis && whole.is_last_axis(*axis) && editor.facts(input(*node, 1)).values == Sizes{first};
}

bool is_half_turn(const Editor& editor, const Name& turned, const Name& x) {
  const Node* concat = editor.producer(turned, "Concat");
  const Node* negation = concat ? editor.producer(input(*concat, 0), "Neg") : nullptr;
  const Size size = editor.facts(x).size(-1);
  const Size half = size.divided_exactly_by(2);
  return negation && concat->inputs.size() == 2 &&
         editor.facts(x).is_last_axis(integer_attribute(*concat, "axis", 0)) &&
         is_part_of_rows(editor, input(*negation, 0), x, half, size) &&
         is_part_of_rows(editor, input(*concat, 1), x, 0, half);
}

bool has_equal_halves(const HostTensor& table) {
  if (table.shape().empty() || table.shape().back() % 2 != 0 || table.bytes().empty()) return false;
  const auto bytes = table.bytes();
  const std::size_t half =
      bytes.size() / table.element_count() * static_cast<std::size_t>(table.shape().back() / 2);
  for (std::size_t row = 0; row < bytes.size(); row += 2 * half) {
    if (std::memcmp(&bytes[row], &bytes[row + half], half) != 0) return false;
  }
  return true;
}

/// Whether the node treats every column of its first input alike, and leaves it in place.
bool keeps_columns(const Editor& editor, const Node& node) {
  const Facts& table = editor.facts(input(node, 0));
  if (table.size(-1) != editor.facts(output(node)).size(-1)) return false;
  if (is(node, "Gather")) return !table.is_last_axis(integer_attribute(node, "axis", 0));
  if (is(node, "Slice")) return !table.is_last_axis(sliced_axis(editor, node).value_or(-1));
  const auto is_scalar = [&](const Name& name) { return editor.facts(name).rank() == 0; };
  return is(node, "Unsqueeze") || is(node, "Squeeze") ||
         (is_elementwise(node) &&
          std::all_of(node.inputs.begin() + 1, node.inputs.end(), is_scalar));
}

/// The first half of each row, if the second is proved to be the same. Otherwise an empty name.
Name half_of_table(Editor& editor, const Name& table, int depth = 0) {
  if (const HostTensor* constant = editor.constant(table)) {
    if (!has_equal_halves(*constant)) return {};
    return editor.add(
        "Slice", {table, editor.add_integers({0}),
                  editor.add_integers({constant->shape().back() / 2}), editor.add_integers({-1})});
  }
  const Node* node = editor.producer(table);
  if (!node || depth == max_table_depth) return {};
  if (is(*node, "Concat")) {
    const bool repeats = node->inputs == Names(2, input(*node, 0)) &&
                         editor.facts(table).is_last_axis(integer_attribute(*node, "axis", 0));
    return repeats ? input(*node, 0) : Name();
  }
  if (!keeps_columns(editor, *node)) return {};
  const Name half = half_of_table(editor, input(*node, 0), depth + 1);
  return half.empty() ? half : editor.add(with_input(*node, 0, half));
}

/// For each token of x, its row of a table whose rows are those of `table`, flattened.
Name add_row_numbers(Editor& editor, const Name& table, const Name& x, std::int64_t token_axis) {
  const auto batch_and_tokens = [&](const Name& tensor) {
    const auto missing = static_cast<std::size_t>(4 - *editor.facts(tensor).rank());
    const Name shape = editor.add(
        "Concat", {editor.add_integers(Integers(missing, 1)), editor.add("Shape", {tensor})},
        {{"axis", integer(0)}});
    return editor.add("Gather", {shape, editor.add_integers({0, token_axis})});
  };
  const auto whole = [&](std::int64_t value) { return editor.add_integer(value); };
  const Name sizes = batch_and_tokens(table);
  const Name count = editor.add(
      "Mul", {editor.add("Gather", {sizes, whole(0)}), editor.add("Gather", {sizes, whole(1)})});
  const Name rows = editor.add("Reshape", {editor.add("Range", {whole(0), count, whole(1)}), sizes},
                               {{"allowzero", integer(1)}});
  return editor.add("Expand", {rows, batch_and_tokens(x)});
}

bool replace_with_rotary(Editor& editor, const Node& node, const Name& x, const Name& cos,
                         const Name& sin) {
  const Facts& rotated = editor.facts(x);
  const Facts& angles = editor.facts(cos);
  if (rotated.rank() != 4 || !rotated.is_float() || angles.rank() > 4U ||
      !have_same_shape(angles, editor.facts(sin)) || angles.size(-1) != rotated.size(-1) ||
      !editor.offers("RotaryEmbedding")) {
    return false;
  }
  const auto is_shared = [&](std::int64_t axis) {
    return !angles.resolve(axis) || angles.size(axis) == 1;
  };
  const bool has_heads_first = is_shared(-3) && rotated.size(1).constant();
  const std::int64_t token_axis = has_heads_first ? 2 : 1;
  const auto heads = rotated.size(3 - token_axis).constant();
  const auto size = rotated.size(3).constant();
  if (heads <= 0 || size <= 0 || (!has_heads_first && !is_shared(-2))) return false;
  for (const std::int64_t axis : {std::int64_t{-4}, token_axis - 4}) {
    if (rotated.size(axis) == 1 && !is_shared(axis)) return false;
  }

  const Names halves{half_of_table(editor, cos), half_of_table(editor, sin)};
  if (halves[0].empty() || halves[1].empty()) return false;
  const Name tokens = has_heads_first ? tokens_behind(editor, x) : merge_heads(editor, x);
  const Name result =
      editor.add("RotaryEmbedding",
                 {tokens.empty() ? x : tokens, add_reshape(editor, halves[0], {-1, *size / 2}),
                  add_reshape(editor, halves[1], {-1, *size / 2}),
                  add_row_numbers(editor, halves[0], x, token_axis)},
                 {{"num_heads", integer(*heads)}});
  if (tokens.empty()) return editor.forward(node, result);
  return editor.forward(node, has_heads_first ? add_heads(editor, result, *heads, *size)
                                              : add_reshape(editor, result, {0, 0, *heads, *size}));
}

/// Some models rotate only the start of each head, and join the rest to it again.
bool absorb_unrotated_rest(Editor& editor, const Node& concat) {
  const Node* rotary = editor.producer(input(concat, 0), "RotaryEmbedding");
  const Node* start = rotary ? editor.producer(input(*rotary, 0), "Slice") : nullptr;
  if (!start || concat.inputs.size() != 2 || !editor.is_read_once(output(*rotary)) ||
      rotary->attributes.contains("rotary_embedding_dim")) {
    return false;
  }
  const Name x = input(*start, 0);
  const Facts& whole = editor.facts(x);
  const auto rotated = editor.facts(output(*start)).size(3).constant();
  if (whole.rank() != 4 || !whole.is_last_axis(integer_attribute(concat, "axis", 0)) ||
      rotated <= 0 || !whole.size(1).constant() || !whole.size(3).constant() ||
      !is_part_of_rows(editor, output(*start), x, 0, *rotated) ||
      !is_part_of_rows(editor, input(concat, 1), x, *rotated, whole.size(3))) {
    return false;
  }
  const Name tokens = tokens_behind(editor, x);
  Node partial = with_input(*rotary, 0, tokens.empty() ? x : tokens);
  partial.attributes["rotary_embedding_dim"] = integer(*rotated);
  partial.attributes["num_heads"] = integer(*whole.size(1).constant());
  const Name result = editor.add(std::move(partial));
  return editor.forward(concat, tokens.empty()
                                    ? result
                                    : add_heads(editor, result, *whole.size(1).constant(),
                                                *whole.size(3).constant()));
}

}  // namespace

bool recognise_rotary(Editor& editor, const Node& node) {
  if (is(node, "Concat") && has_one_output(node)) return absorb_unrotated_rest(editor, node);
  for (const auto& [straight, crossed] : either_way(&node, "Add")) {
    for (const auto& [x, cos] : either_way(editor.producer(straight), "Mul")) {
      for (const auto& [turned, sin] : either_way(editor.producer(crossed), "Mul")) {
        if (is_half_turn(editor, turned, x)) return replace_with_rotary(editor, node, x, cos, sin);
      }
    }
  }
  return false;
}

}  // namespace wgk::model::passes

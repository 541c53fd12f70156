#include <algorithm>
#include <cmath>

#include "model/passes/attention_masks.h"
#include "model/passes/kit/match.h"
#include "model/passes/passes.h"

// softmax(scale * q k' + masks) v becomes ai.onnx.Attention on the same operands. Later passes
// absorb what makes those.
namespace wgk::model::passes {
namespace {

constexpr int max_score_steps = 10;

struct Mask {
  Name tensor;
  Name scores;  ///< What it is applied to.
  /// If set, `tensor` is a condition, and `fill` replaces the scores where it is this.
  std::optional<bool> hides_where{};
  double fill = 0;
};

struct Scores {
  const Node* product = nullptr;
  double scale = 1;
  double softcap = 0;  ///< If not 0, the scores are softcap * tanh(scale * product).
  std::vector<Mask> masks{};
};

/// The input of a node that changes only a float's precision or a stack's leading axes.
Name source_of_rewrapping(const Editor& editor, const Name& tensor) {
  const Node* cast = editor.producer(tensor, "Cast");
  if (!cast) return source_of_regrouping(editor, tensor);
  const bool is_float = editor.facts(tensor).is_float() && editor.facts(input(*cast, 0)).is_float();
  return is_float ? input(*cast, 0) : Name();
}

std::optional<Scores> as_scores(const Editor& editor, const Name& tensor, int depth = 0) {
  const Node* node = editor.producer(tensor);
  if (!node || !editor.is_read_once(tensor) || depth == max_score_steps) return std::nullopt;
  if (is(*node, "MatMul")) return Scores{node};
  const auto before = [&](const Name& source) { return as_scores(editor, source, depth + 1); };
  const auto masked = [&](const Mask& mask) {
    auto scores = before(mask.scores);
    if (scores) scores->masks.push_back(mask);
    return scores;
  };

  if (const Name source = source_of_rewrapping(editor, tensor); !source.empty())
    return before(source);
  if (const auto multiple = as_multiple(editor, tensor)) {
    auto scores = before(multiple->tensor);
    if (!scores || !scores->masks.empty()) return std::nullopt;
    (scores->softcap == 0 ? scores->scale : scores->softcap) *= multiple->scalar;
    return scores;
  }
  if (is(*node, "Tanh")) {
    auto scores = before(input(*node, 0));
    if (!scores || !scores->masks.empty() || scores->softcap != 0) return std::nullopt;
    scores->softcap = 1;
    return scores;
  }
  for (const auto& [source, addend] : either_way(node, "Add")) {
    if (auto scores = masked({addend, source})) return scores;
  }
  for (const std::size_t filled : {1, 2}) {
    const auto fill = is(*node, "Where") ? scalar(editor, input(*node, filled)) : std::nullopt;
    if (fill && *fill <= hidden_score) {
      return masked({input(*node, 0), input(*node, 3 - filled), filled == 1, *fill});
    }
  }
  return std::nullopt;
}

/// The Softmax behind the weights of the values, if nothing else needs them.
const Node* softmax_behind(const Editor& editor, Name weights) {
  for (int step = 0; step < max_score_steps && editor.is_read_once(weights); ++step) {
    if (const Node* softmax = editor.producer(weights, "Softmax")) return softmax;
    // PyTorch zeroes the rows that have no key, as the kernels do.
    if (const Node* guard = editor.producer(weights, "Where")) {
      const Name& guarded = input(*guard, 2);
      const Node* test = editor.producer(input(*guard, 0), "IsNaN");
      const bool is_guard = test && input(*test, 0) == guarded &&
                            editor.is_read_once(output(*test)) &&
                            scalar(editor, input(*guard, 1)) == 0 &&
                            editor.readers(guarded).size() == 2 && !editor.is_exposed(guarded);
      return is_guard ? editor.producer(guarded, "Softmax") : nullptr;
    }
    weights = source_of_rewrapping(editor, weights);
  }
  return nullptr;
}

/// Queries, keys and values, each [batch, heads, tokens, size].
struct HeadOperands {
  Names tensors;
  bool has_merged_heads = false;  ///< The model computes on [batch * heads, tokens, size].
};

bool belong_together(const Editor& editor, const Names& operands) {
  const Facts& query = editor.facts(operands[0]);
  const Facts& key = editor.facts(operands[1]);
  const Facts& value = editor.facts(operands[2]);
  const Symbols& symbols = editor.symbols();
  const auto is_like_query = [&](const Facts& facts) {
    return facts.rank() == 4 && facts.dtype == query.dtype &&
           symbols.agree(facts.size(0), query.size(0));
  };
  return query.rank() == 4 && query.is_float() && is_like_query(key) && is_like_query(value) &&
         symbols.agree(key.size(1), value.size(1)) &&
         (key.size(1) == 1 || symbols.agree(key.size(1), query.size(1)));
}

std::optional<HeadOperands> as_head_operands(Editor& editor, const Names& operands) {
  if (belong_together(editor, operands)) return HeadOperands{operands};
  HeadOperands unmerged{{}, true};
  HeadOperands of_one_head{{}, true};
  for (const Name& operand : operands) {
    if (editor.facts(operand).rank() != 3) return std::nullopt;
    unmerged.tensors.push_back(source_of_regrouping(editor, operand));
    of_one_head.tensors.push_back(editor.add("Unsqueeze", {operand, editor.add_integers({1})}));
  }
  const auto heads = [&](std::size_t position) {
    return editor.facts(unmerged.tensors[position]).size(1);
  };
  if (belong_together(editor, unmerged.tensors) && heads(0) == heads(1)) return unmerged;
  return belong_together(editor, of_one_head.tensors) ? std::optional(of_one_head) : std::nullopt;
}

/// The mask as an addend to scores of this shape, or an empty name.
Name addend_of(Editor& editor, const Mask& mask, const Facts& scores) {
  Name addend = mask.tensor;
  const Facts& applied = editor.facts(mask.scores);
  if (mask.hides_where) {
    Names choices{add_scalar(editor, *applied.dtype, mask.fill),
                  add_scalar(editor, *applied.dtype, 0)};
    if (!*mask.hides_where) std::swap(choices[0], choices[1]);
    addend = editor.add("Where", {addend, choices[0], choices[1]});
  }
  if (applied.rank() == 3) {
    const Facts& facts = editor.facts(addend);
    if (facts.rank() > 3U) return {};
    if (facts.rank() == 3 && facts.size(0) != 1) {
      if (scores.size(1) != 1) return {};
      addend = editor.add("Unsqueeze", {addend, editor.add_integers({1})});
    }
  } else if (applied.rank() != 4 || !editor.symbols().agree(applied.size(1), scores.size(1))) {
    return {};
  }

  // The kernel checks that the mask does not enlarge the scores, where that is not known here.
  const Facts& facts = editor.facts(addend);
  if (facts.rank() < 1U || facts.rank() > 4U || !facts.is_float()) return {};
  for (std::int64_t axis = -std::ssize(*facts.shape); axis < 0; ++axis) {
    if (scores.size(axis) == 1 && facts.size(axis) != 1) return {};
  }
  // The same addend for every key changes no weight, and is no mask.
  return facts.size(-1) == 1 && scores.size(-1) != 1 ? Name() : addend;
}

/// The sum of the masks: an empty name if there are none, and unset if one does not suit.
std::optional<Name> add_masks(Editor& editor, const std::vector<Mask>& masks,
                              const Names& operands) {
  Facts scores = editor.facts(operands[0]);
  scores.shape->back() = editor.facts(operands[1]).size(2);
  Name sum;
  for (const Mask& mask : masks) {
    if (!editor.facts(mask.scores).is_float()) return std::nullopt;
    Name addend = addend_of(editor, mask, scores);
    if (addend.empty()) return std::nullopt;
    if (!sum.empty() && editor.facts(sum).dtype != editor.facts(addend).dtype) return std::nullopt;
    sum = sum.empty() ? addend : editor.add("Add", {sum, addend});
  }
  return sum;
}

}  // namespace

bool recognise_attention(Editor& editor, const Node& node) {
  if (!is(node, "MatMul") || !has_one_output(node)) return false;
  const Node* softmax = softmax_behind(editor, input(node, 0));
  if (!softmax) return false;
  const std::int64_t axis = integer_attribute(*softmax, "axis", softmax->opset < 13 ? 1 : -1);
  const auto scores = as_scores(editor, input(*softmax, 0));
  if (!scores || !editor.facts(output(*softmax)).is_last_axis(axis) ||
      !editor.offers("Attention")) {
    return false;
  }

  const auto [query, query_factor] = without_factors(editor, input(*scores->product, 0));
  const auto [turned_key, key_factor] = without_factors(editor, input(*scores->product, 1));
  const std::size_t rank = editor.facts(query).rank().value_or(0);
  // The operator divides by the cap itself.
  const double scale =
      scores->scale * query_factor * key_factor * (scores->softcap == 0 ? 1 : scores->softcap);
  if (rank < 3 || editor.facts(turned_key).rank() != rank ||
      editor.facts(input(node, 0)).rank() != rank || !std::isnormal(static_cast<float>(scale)) ||
      scale < 0 || scores->softcap < 0) {
    return false;
  }
  const auto operands = as_head_operands(
      editor, {query, add_transpose(editor, turned_key, last_two_swapped(rank)), input(node, 1)});
  const auto mask = operands ? add_masks(editor, scores->masks, operands->tensors) : std::nullopt;
  if (!mask) return false;
  // Scores that were regrouped on the way must be back in the operands' grouping.
  const Facts& result = editor.facts(output(node));
  if (!editor.symbols().agree(editor.facts(input(node, 0)).size(-3),
                              editor.facts(query).size(-3)) ||
      result.rank() != rank) {
    return false;
  }

  Names inputs = operands->tensors;
  inputs.push_back(*mask);
  NodeAttributes attributes{{"scale", number(scale)}};
  if (!mask->empty()) attributes[broadcasts_mask] = integer(0);
  if (scores->softcap != 0) attributes["softcap"] = number(scores->softcap);
  Name attended = editor.add("Attention", std::move(inputs), std::move(attributes));
  if (operands->has_merged_heads) {
    const auto size_of = [&](const Name& tensor, std::int64_t first, std::int64_t end) {
      return editor.add("Shape", {tensor}, {{"start", integer(first)}, {"end", integer(end)}});
    };
    const Name stack = editor.add("Mul", {size_of(attended, 0, 1), size_of(attended, 1, 2)});
    const Name shape =
        editor.add("Concat", {stack, size_of(attended, 2, 4)}, {{"axis", integer(0)}});
    attended = editor.add("Reshape", {attended, shape}, {{"allowzero", integer(1)}});
  }
  return editor.forward(node, attended);
}

}  // namespace wgk::model::passes

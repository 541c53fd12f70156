#include "model/passes/heads.h"

#include <algorithm>

#include "model/passes/kit/inference.h"
#include "model/passes/kit/match.h"

namespace wgk::model::passes {
namespace {

Integers tokens_and_heads_swapped() {
  return {0, 2, 1, 3};
}

struct Pick {
  Name stack;
  std::int64_t index = 0;
};

/// As `stack[index]`.
std::optional<Pick> as_pick(const Editor& editor, const Name& tensor) {
  if (const Node* gather = editor.producer(tensor, "Gather")) {
    const Facts& index = editor.facts(input(*gather, 1));
    const bool fits = integer_attribute(*gather, "axis", 0) == 0 && index.rank() == 0 &&
                      index.values && index.values->front().constant() >= 0;
    if (fits) return Pick{input(*gather, 0), *index.values->front().constant()};
  }
  const Node* squeeze = editor.producer(tensor, "Squeeze");
  if (!squeeze || integers_operand(editor, *squeeze, 1, "axes") != Integers{0}) return std::nullopt;
  const Node* split = editor.producer(input(*squeeze, 0));
  if (!split || !is(*split, "Split") || integer_attribute(*split, "axis", 0) != 0)
    return std::nullopt;
  const auto is_one = [&](const Name& part) { return editor.facts(part).size(0) == 1; };
  if (!std::ranges::all_of(split->outputs, is_one)) return std::nullopt;
  return Pick{input(*split, 0),
              std::ranges::find(split->outputs, input(*squeeze, 0)) - split->outputs.begin()};
}

}  // namespace

Name merge_heads(Editor& editor, const Name& split) {
  const Facts& facts = editor.facts(split);
  const auto width = (facts.size(2) * facts.size(3)).constant();
  if (facts.rank() != 4 || !facts.size(2).constant() || width <= 0) return {};
  if (const Node* view = editor.producer(split); view && is_view(*view)) {
    const Facts& source = editor.facts(input(*view, 0));
    const bool is_tokens = source.rank() == 3 && source.size(2) == *width &&
                           editor.symbols().agree(source.size(0), facts.size(0));
    if (is_tokens) return input(*view, 0);
  }
  return add_reshape(editor, split, {0, 0, *width});
}

Name tokens_behind(Editor& editor, const Name& heads) {
  const Name split = source_of_transpose(editor, heads, tokens_and_heads_swapped());
  if (!split.empty()) return merge_heads(editor, split);

  // One projection gives [batch, tokens, 3, heads, size], from which each operand is picked.
  const auto pick = as_pick(editor, heads);
  const Name stack = pick ? source_of_transpose(editor, pick->stack, {2, 0, 3, 1, 4}) : Name();
  if (stack.empty()) return {};
  const Name index = editor.add_integer(pick->index);
  return merge_heads(editor, editor.add("Gather", {stack, index}, {{"axis", integer(2)}}));
}

Name add_heads(Editor& editor, const Name& tokens, std::int64_t count, std::int64_t size) {
  return add_transpose(editor, add_reshape(editor, tokens, {0, 0, count, size}),
                       tokens_and_heads_swapped());
}

}  // namespace wgk::model::passes


#include <cmath>

#include "model/passes/heads.h"
#include "model/passes/kit/match.h"
#include "model/passes/passes.h"

// An Attention node reads its operands from before they were scaled, repeated and transposed.
namespace wgk::model::passes {
namespace {

/// The heads that `tensor` has several times over, each beside its copies. Else an empty name.
Name heads_before_repeating(const Editor& editor, const Name& tensor) {
  const Node* merge = editor.producer(tensor, "Reshape");
  const Node* repeat = merge ? editor.producer(input(*merge, 0)) : nullptr;
  if (!repeat || (!is(*repeat, "Expand") && !is(*repeat, "Tile"))) return {};
  const Node* opening = editor.producer(input(*repeat, 0));
  if (!opening || !is_view(*opening)) return {};

  const Facts& heads = editor.facts(input(*opening, 0));
  const Size copies = editor.facts(output(*repeat)).size(2);
  const auto has_shape = [&](const Name& name, Sizes middle) {
    middle.insert(middle.begin(), heads.size(0));
    middle.insert(middle.end(), {heads.size(2), heads.size(3)});
    return editor.symbols().agree(editor.facts(name).shape, middle);
  };
  const bool repeats = heads.rank() == 4 && has_shape(output(*opening), {heads.size(1), 1}) &&
                       has_shape(output(*repeat), {heads.size(1), copies}) &&
                       has_shape(tensor, {heads.size(1) * copies});
  return repeats ? input(*opening, 0) : Name();
}

void absorb_repeats(const Editor& editor, Node& attention) {
  const Name key = heads_before_repeating(editor, input(attention, 1));
  const Name value = heads_before_repeating(editor, input(attention, 2));
  if (editor.facts(key).size(1) != editor.facts(value).size(1)) return;
  attention.inputs[1] = key;
  attention.inputs[2] = value;
}

void absorb_factor(const Editor& editor, Node& attention, std::size_t position) {
  const double scale = number_attribute(attention, "scale", 0);
  const auto [tensor, factor] = without_factors(editor, input(attention, position));
  if (factor <= 0 || scale <= 0 || !std::isnormal(static_cast<float>(scale * factor))) return;
  attention.inputs[position] = tensor;
  attention.attributes["scale"] = number(scale * factor);
}

}  // namespace

bool absorb_attention_layouts(Editor& editor, const Node& node) {
  const auto is_heads = [&](std::size_t position) {
    return editor.facts(input(node, position)).rank() == 4;
  };
  if (!is(node, "Attention") || !has_one_output(node) || node.inputs.size() > 4 || !is_heads(0) ||
      !is_heads(1) || !is_heads(2)) {
    return false;
  }
  Node attention = node;
  absorb_repeats(editor, attention);
  for (const std::size_t position : {0, 1}) absorb_factor(editor, attention, position);
  const auto heads = editor.facts(input(attention, 0)).size(1).constant();
  const auto groups = editor.facts(input(attention, 1)).size(1).constant();
  const auto value_size = editor.facts(input(attention, 2)).size(3).constant();
  if (heads > 0 && groups > 0 && value_size > 0) {
    for (const std::size_t position : {0, 1, 2}) {
      const Name tokens = tokens_behind(editor, input(attention, position));
      if (tokens.empty()) continue;
      attention.inputs[position] = tokens;
      attention.attributes["q_num_heads"] = integer(*heads);
      attention.attributes["kv_num_heads"] = integer(*groups);
      if (position < 2) absorb_factor(editor, attention, position);
    }
  }
  if (attention.inputs == node.inputs) return false;

  // The result has the query's layout. The model's own Transpose and Reshape then cancel these.
  const bool gives_tokens = editor.facts(input(attention, 0)).rank() == 3;
  const Name result = editor.add(std::move(attention));
  return editor.forward(node,
                        gives_tokens ? add_heads(editor, result, *heads, *value_size) : result);
}

}  // namespace wgk::model::passes

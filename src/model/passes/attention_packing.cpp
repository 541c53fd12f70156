#include <algorithm>
#include <utility>

#include "model/passes/attention_masks.h"
#include "model/passes/heads.h"
#include "model/passes/kit/match.h"
#include "model/passes/passes.h"
#include "model/passes/projections.h"

// Self-attention goes to the operators that take Q, K and V in one tensor, and that rotate them
// and extend a cache by themselves.
namespace wgk::model::passes {
namespace {

constexpr std::string_view multi_head_attention = "com.microsoft.MultiHeadAttention";
constexpr std::string_view group_query_attention = "com.microsoft.GroupQueryAttention";

struct SelfAttention {
  Names operands;  ///< Q, K and V of the new tokens; or all in the first, and two empty names.
  std::int64_t heads = 0;
  std::int64_t groups = 0;
  Name mask;
  bool is_causal = false;
  std::vector<const Node*> appends;  ///< The Concats that add K and V to their pasts, if any.
  const Node* rotation = nullptr;    ///< Of both Q and K.
};

/// Whether every other attribute is at its default, which is -1 for a window and else 0.
bool has_only_attributes(const Node& node, const std::vector<std::string_view>& names) {
  return std::ranges::all_of(node.attributes, [&](const auto& entry) {
    const double fallback = entry.first.ends_with("_window_size") ? -1 : 0;
    return std::ranges::count(names, entry.first) > 0 ||
           number_attribute(node, entry.first, 1) == fallback;
  });
}

bool is_output_cast(const Editor& editor, const Node& node) {
  return is(node, "Cast") && editor.is_exposed(output(node)) &&
         editor.readers(output(node)).empty();
}

/// The Concat of a past and the new tokens, if only attention and the graph's outputs need it.
const Node* append_behind(const Editor& editor, const Name& present) {
  const Node* concat = editor.producer(present, "Concat");
  const Facts& facts = editor.facts(present);
  // A Cast to an output is moved behind the fused node.
  const auto is_inner = [&](const Node* reader) { return !is_output_cast(editor, *reader); };
  const bool fits = concat && concat->inputs.size() == 2 && facts.rank() == 4 &&
                    facts.resolve(integer_attribute(*concat, "axis", 0)) == 2 &&
                    std::ranges::count_if(editor.readers(present), is_inner) == 1;
  return fits ? concat : nullptr;
}

std::optional<SelfAttention> as_self_attention(Editor& editor, const Node& node) {
  SelfAttention found{{input(node, 0), input(node, 1), input(node, 2)},
                      integer_attribute(node, "q_num_heads", 0),
                      integer_attribute(node, "kv_num_heads", 0),
                      input(node, 3),
                      integer_attribute(node, "is_causal", 0) != 0};
  // Without a past input, is_causal counts the keys from the first, not from the new ones.
  if (!found.is_causal && append_behind(editor, input(node, 1)) &&
      append_behind(editor, input(node, 2))) {
    for (const std::size_t position : {1, 2}) {
      found.appends.push_back(editor.producer(input(node, position)));
      found.operands[position] = tokens_behind(editor, input(*found.appends.back(), 1));
    }
  }
  const Facts& query = editor.facts(found.operands[0]);
  const Size head_size = query.size(2).divided_exactly_by(found.heads);
  const auto is_like_query = [&](const Name& operand, std::int64_t heads) {
    const Facts& facts = editor.facts(operand);
    return facts.rank() == 3 && facts.dtype == query.dtype && facts.size(1) == query.size(1) &&
           facts.size(2) == head_size * heads;
  };
  const bool fits = found.groups > 0 && is_like_query(found.operands[0], found.heads) &&
                    is_like_query(found.operands[1], found.groups) &&
                    is_like_query(found.operands[2], found.groups);
  return fits ? std::optional(found) : std::nullopt;
}

/// The kernels skip the keys after a query if they are told to.
void absorb_causality(const Editor& editor, SelfAttention& attention) {
  const Size queries = editor.facts(attention.operands[0]).size(1);
  const Causality causality = causality_of(editor, attention.mask, queries);
  if (causality != Causality::unproved) attention.is_causal = true;
  if (causality == Causality::alone) attention.mask.clear();
}

void absorb_rotations(const Editor& editor, SelfAttention& attention) {
  const auto rotation_of = [&](std::size_t position, std::int64_t heads) -> const Node* {
    const Name& tensor = attention.operands[position];
    const Node* node = editor.producer(tensor, "RotaryEmbedding");
    const bool fits = node && node->inputs.size() == 4 && editor.is_read_once(tensor) &&
                      has_only_attributes(*node, {"num_heads", "rotary_embedding_dim"}) &&
                      integer_attribute(*node, "num_heads", 0) == heads;
    return fits ? node : nullptr;
  };
  const Node* of_query = rotation_of(0, attention.heads);
  const Node* of_key = rotation_of(1, attention.groups);
  if (!of_query || !of_key ||
      !std::equal(of_query->inputs.begin() + 1, of_query->inputs.end(),
                  of_key->inputs.begin() + 1)) {
    return;
  }
  attention.rotation = of_query;
  attention.operands[0] = input(*of_query, 0);
  attention.operands[1] = input(*of_key, 0);
}

/// For each sample, the position of its last token.
Name add_last_positions(Editor& editor, const Name& tokens, const Name& past) {
  const auto size_of = [&](const Name& tensor, std::int64_t axis) {
    return editor.add("Shape", {tensor}, {{"start", integer(axis)}, {"end", integer(axis + 1)}});
  };
  Name last = editor.add("Sub", {size_of(tokens, 1), editor.add_integers({1})});
  if (!past.empty()) last = editor.add("Add", {size_of(past, 2), last});
  return editor.add("Expand", {editor.add(make_cast(last, DType::int32)), size_of(tokens, 0)});
}

Node make_group_query_attention(Editor& editor, const Node& node, const SelfAttention& attention) {
  const Names& operands = attention.operands;
  Names pasts(2);
  Names outputs{output(node)};
  for (std::size_t index = 0; index < attention.appends.size(); ++index) {
    pasts[index] = input(*attention.appends[index], 0);
    outputs.push_back(output(*attention.appends[index]));
  }
  const Names rotation = attention.rotation ? attention.rotation->inputs : Names(4);
  Node packed = make_node(group_query_attention,
                          {operands[0], operands[1], operands[2], pasts[0], pasts[1],
                           add_last_positions(editor, operands[0], pasts[0]), "", rotation[1],
                           rotation[2], rotation[3], attention.mask},
                          {{"num_heads", integer(attention.heads)},
                           {"kv_num_heads", integer(attention.groups)},
                           {"causal", integer(attention.is_causal ? 1 : 0)},
                           {"do_rotary", integer(attention.rotation ? 1 : 0)}});
  packed.outputs = std::move(outputs);
  return packed;
}

Node make_multi_head_attention(const Node& node, const SelfAttention& attention) {
  Node packed =
      make_node(multi_head_attention, {attention.operands[0], "", "", "", "", attention.mask},
                {{"num_heads", integer(attention.heads)},
                 {"unidirectional", integer(attention.is_causal ? 1 : 0)}});
  packed.outputs = {output(node)};
  return packed;
}

}  // namespace

bool pack_attention(Editor& editor, const Node& node) {
  if (!is(node, "Attention") || !has_one_output(node) || node.inputs.size() > 4 ||
      !has_only_attributes(node,
                           {"q_num_heads", "kv_num_heads", "scale", "is_causal", "softcap"}) ||
      number_attribute(node, "scale", 1) <= 0) {
    return false;
  }
  // The other operators do not hide the keys beyond a short mask.
  const Size columns = editor.facts(input(node, 3)).size(-1);
  const bool is_short = columns.constant() && columns != editor.facts(input(node, 1)).size(-2);
  if (is_short && !node.attributes.contains(broadcasts_mask)) return false;
  auto attention = as_self_attention(editor, node);
  if (!attention) return false;
  absorb_causality(editor, *attention);
  absorb_rotations(editor, *attention);
  const Name packed = merge_projections(editor, attention->operands);
  if (!packed.empty()) attention->operands = {packed, "", ""};

  const double softcap = number_attribute(node, "softcap", 0);
  const bool does_more = attention->rotation || !attention->appends.empty();
  const bool is_grouped = does_more || attention->heads != attention->groups || softcap != 0;
  if (packed.empty() && !does_more) return false;
  if (!editor.offers(is_grouped ? group_query_attention : multi_head_attention)) return false;
  Node fused = is_grouped ? make_group_query_attention(editor, node, *attention)
                          : make_multi_head_attention(node, *attention);
  if (node.attributes.contains("scale")) fused.attributes["scale"] = node.attributes.at("scale");
  if (softcap != 0) fused.attributes["softcap"] = number(softcap);
  attention->appends.insert(attention->appends.begin(), &node);
  const Names outputs = fused.outputs;
  editor.replace(attention->appends, std::move(fused));
  for (std::size_t position = 1; position < outputs.size(); ++position) {
    for (const Node* cast : editor.readers(outputs[position])) editor.move_to_end(*cast);
  }
  return true;
}

}  // namespace wgk::model::passes

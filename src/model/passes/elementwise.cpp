#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <utility>

#include "model/passes/elementwise_kernel.h"
#include "model/passes/kit/inference.h"
#include "model/passes/kit/match.h"
#include "model/passes/passes.h"

namespace wgk::model::passes {
namespace {

/// Longer shaders take longer to compile, and more inputs leave a thread too few registers.
constexpr std::size_t max_chain_nodes = 32;
constexpr std::size_t max_chain_inputs = 12;

/// What depends only on constants and shapes is not computed in a run at all.
bool can_be_chained(const Editor& editor, const Node& node) {
  const Facts& result = editor.facts(output(node));
  if (!is_elementwise(node) || result.origin != Origin::data || input(node, 0).empty()) {
    return false;
  }
  return result.dtype && std::ranges::all_of(node.inputs, [&](const Name& name) {
           if (name.empty()) return is(node, "Clip");
           // These two broadcast only one way, which the chain would not check.
           const Facts& operand = editor.facts(name);
           const bool may_grow =
               name == input(node, 0) || (!is(node, "Clip") && !is(node, "PRelu"));
           return operand.dtype && (may_grow || operand.rank() == 0 ||
                                    (is(node, "PRelu") && fits_within(operand, result)));
         });
}

/// Whether the node may be computed again for each element that it is broadcast to.
bool is_cheap(const Editor& editor, const Node& node) {
  // An int64 makes the whole kernel read one element at a time.
  const auto is_wide = [&](const Name& name) { return editor.facts(name).dtype == DType::int64; };
  const auto is_slow = [&](std::string_view type) { return is(node, type); };
  return std::ranges::none_of(node.inputs, is_wide) &&
         std::ranges::none_of(std::array{"Cos", "Mod", "Pow", "Sin", "Tan"}, is_slow);
}

Names inputs_of(const Editor& editor, const std::vector<const Node*>& nodes) {
  Names inputs;
  for (const Node* node : nodes) {
    for (const Name& name : node->inputs) {
      const bool is_inside = std::ranges::count(nodes, editor.producer(name)) > 0;
      if (name.empty() || is_inside || is_inlined(editor, name)) continue;
      if (std::ranges::count(inputs, name) == 0) inputs.push_back(name);
    }
  }
  return inputs;
}

bool is_read_only_by(const Editor& editor, const Name& tensor, const Chain& chain) {
  return !editor.is_exposed(tensor) &&
         std::ranges::all_of(editor.readers(tensor), [&](const Node* reader) {
           return std::ranges::count(chain.nodes, reader) > 0;
         });
}

/// Takes in the producer of one input, if only the chain reads that.
bool grow(const Editor& editor, Chain& chain, std::size_t max_inputs) {
  const Facts& result = editor.facts(output(*chain.nodes.back()));

  for (const Name& name : chain.inputs) {
    const Node* node = editor.producer(name);
    if (!node || !is_read_only_by(editor, name, chain) || !can_be_chained(editor, *node)) {
      continue;
    }
    const Facts& made = editor.facts(name);
    const bool is_smaller = made.shape && result.shape && !have_same_shape(made, result);
    if (is_smaller && !is_cheap(editor, *node)) continue;
    Chain longer = chain;
    longer.nodes.insert(longer.nodes.begin(), node);
    longer.inputs = inputs_of(editor, longer.nodes);
    if (longer.inputs.size() > max_inputs) continue;
    chain = std::move(longer);
    return true;
  }
  return false;
}

/// A chain that reads nothing but the halves of each row of a tensor reads them in place.
void absorb_halving(const Editor& editor, Chain& chain) {
  const Node* split = chain.inputs.size() == 2 ? editor.producer(chain.inputs[0]) : nullptr;
  if (!split || !is(*split, "Split") || !std::ranges::is_permutation(split->outputs, chain.inputs))
    return;
  const Facts& whole = editor.facts(input(*split, 0));
  const auto is_half = [&](const Name& part) {
    return editor.facts(part).size(-1) * 2 == whole.size(-1) &&
           is_read_only_by(editor, part, chain);
  };
  const bool has_known_sizes = input(*split, 1).empty() || editor.constant(input(*split, 1));
  if (!has_known_sizes || !whole.is_last_axis(integer_attribute(*split, "axis", 0)) ||
      !std::ranges::all_of(split->outputs, is_half)) {
    return;
  }
  chain.halving = split;
  chain.inputs = split->outputs;
}

/// The chain's nodes as the kernel computes them: what is float16 is held in float32.
Graph reference_of(const Editor& editor, const Chain& chain) {
  Graph graph{.outputs = chain.nodes.back()->outputs};
  if (chain.halving) {
    graph.nodes.push_back(*chain.halving);
    const Name& sizes = input(*chain.halving, 1);
    if (!sizes.empty()) graph.initializers.emplace(sizes, *editor.constant(sizes));
  }
  std::map<Name, Name> widened;
  const auto is_half = [&](const Name& name) { return editor.facts(name).dtype == DType::float16; };
  const auto append = [&](Node node, const Name& name) {
    node.outputs = {name};
    graph.nodes.push_back(std::move(node));
    return name;
  };
  const auto widen = [&](const Name& name) {
    return append(make_cast(name, DType::float32), editor.context().names.like(name));
  };
  for (const Node* original : chain.nodes) {
    Node node = *original;
    for (Name& name : node.inputs) {
      if (is_inlined(editor, name)) graph.initializers.emplace(name, *editor.constant(name));
      if (!is_half(name)) continue;
      if (!widened.contains(name)) widened[name] = widen(name);
      name = widened[name];
    }
    const Name result = output(node);
    const bool stays_wide = is_half(result) && !is(node, "Cast");
    if (stays_wide) widened[result] = editor.context().names.like(result);
    append(std::move(node), stays_wide ? widened[result] : result);
  }
  const Name& result = graph.outputs.front();
  if (widened.contains(result)) append(make_cast(widened[result], DType::float16), result);
  return graph;
}

}  // namespace

Rule fuse_elementwise() {
  return [kernels = ElementwiseKernels()](Editor& editor, const Node& node) mutable {
    if (!can_be_chained(editor, node)) return false;
    const std::size_t max_inputs =
        std::min(max_chain_inputs, editor.context().target.storage_buffers - 1);
    Chain chain{{&node}, inputs_of(editor, {&node})};
    while (chain.nodes.size() < max_chain_nodes && grow(editor, chain, max_inputs)) {
    }
    absorb_halving(editor, chain);
    if (chain.nodes.size() < 2 && !chain.halving) return false;

    Node fused = make_node("wgk.Elementwise",
                           chain.halving ? Names{input(*chain.halving, 0)} : chain.inputs);
    fused.package = kernels.for_chain(editor, chain);
    if (!fused.package) return false;
    fused.fused_from = std::make_shared<const Graph>(reference_of(editor, chain));
    editor.replace(node, std::move(fused));
    return true;
  };
}

}  // namespace wgk::model::passes

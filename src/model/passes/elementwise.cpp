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

/// Takes in the producer of one input, if only the chain reads that.
bool grow(const Editor& editor, Chain& chain, std::size_t max_inputs) {
  const Facts& result = editor.facts(output(*chain.nodes.back()));
  const auto is_inside = [&](const Node* node) {
    return std::ranges::count(chain.nodes, node) > 0;
  };
  for (const Name& name : chain.inputs) {
    const Node* node = editor.producer(name);
    if (!node || editor.is_exposed(name) || !std::ranges::all_of(editor.readers(name), is_inside) ||
        !can_be_chained(editor, *node)) {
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

/// The chain's nodes as the kernel computes them: what is float16 is held in float32.
Graph reference_of(const Editor& editor, const Chain& chain) {
  Graph graph{.outputs = chain.nodes.back()->outputs};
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
    if (chain.nodes.size() < 2) return false;

    Node fused = make_node("wgk.Elementwise", chain.inputs);
    fused.package = kernels.for_chain(editor, chain);
    if (!fused.package) return false;
    fused.fused_from = std::make_shared<const Graph>(reference_of(editor, chain));
    editor.replace(node, std::move(fused));
    return true;
  };
}

}  // namespace wgk::model::passes

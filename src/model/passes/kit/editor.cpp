#include "model/passes/kit/editor.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/elements.h"
#include "model/builtins.h"
#include "model/passes/kit/inference.h"

namespace wgk::model::passes {
namespace {

std::size_t most_marks_in(const Graph& graph) {
  std::ptrdiff_t most = 0;
  const auto note = [&](const Name& name) { most = std::max(most, std::ranges::count(name, '#')); };
  for (const GraphInput& input : graph.inputs) note(input.name);
  for (const auto& [name, tensor] : graph.initializers) note(name);
  for (const Node& node : graph.nodes) {
    std::ranges::for_each(node.outputs, note);
    for (const auto& [name, attribute] : node.attributes) {
      if (attribute.graph) note(Name(most_marks_in(*attribute.graph), '#'));
    }
  }
  return static_cast<std::size_t>(most);
}

/// A node with subgraphs cannot be told to read another name.
Names tensors_read_by(const Node& node) {
  if (!has_subgraphs(node)) return node.inputs;
  const std::set<Name> names = names_read_by(node);
  return {names.begin(), names.end()};
}

}  // namespace

NameSource::NameSource(const Graph& graph) : mark_(most_marks_in(graph) + 1, '#') {}

Name NameSource::like(std::string_view stem) {
  return std::string(stem) + mark_ + std::to_string(count_++);
}

Editor::Editor(Graph graph, Context& context, const Editor* outer)
    : graph_(std::move(graph)), context_(context), outer_(outer) {
  for (const GraphInput& input : graph_.inputs) declare_input(input);
  // What a caller can override stays where it is.
  std::erase_if(graph_.initializers, [&](const auto& entry) {
    if (tensors_.contains(entry.first)) return false;
    set_constant(entry.first, entry.second);
    return true;
  });
  for (Node& node : std::exchange(graph_.nodes, {})) {
    suspects_.push_back(&insert(nodes_.end(), std::move(node)));
  }
  for (const Name& name : graph_.outputs) {
    if (tensors_.contains(name)) ++tensors_.at(name).exposures;
  }
  drop_unread_suspects();
}

void Editor::declare_input(const GraphInput& input) {
  Facts& facts = tensors_[input.name].facts;
  // No run checks what a subgraph says of its inputs, whose shapes may change in a loop.
  if (outer_) {
    const auto declared = graph_.declared_types.find(input.name);
    if (declared != graph_.declared_types.end()) facts.dtype = declared->second.dtype;
    return;
  }
  facts.dtype = input.dtype;
  if (!input.shape) return;
  facts.shape.emplace();
  for (const auto& [size, name] : *input.shape) {
    facts.shape->push_back(size ? Size(*size) : symbols().fresh(name));
  }
}

void Editor::set_constant(const Name& name, HostTensor tensor) {
  Tensor& entry = tensors_[name];
  entry.facts = facts_of(tensor);
  entry.constant = std::move(tensor);
}

const Node& Editor::insert(Place before, Node node) {
  const auto place = nodes_.insert(before, std::move(node));
  places_.emplace(&*place, place);
  for (const Name& name : tensors_read_by(*place)) {
    if (!tensors_.contains(name)) continue;
    Tensor& tensor = tensors_.at(name);
    tensor.readers.insert(&*place);
    if (has_subgraphs(*place)) ++tensor.exposures;
  }
  for (const Name& name : place->outputs) {
    if (!name.empty()) tensors_[name].producer = &*place;
  }
  return *place;
}

void Editor::unlink(const Node& node) {
  for (const Name& name : tensors_read_by(node)) {
    if (!tensors_.contains(name)) continue;
    Tensor& tensor = tensors_.at(name);
    tensor.readers.erase(tensor.readers.find(&node));
    if (has_subgraphs(node)) --tensor.exposures;
    if (tensor.producer) suspects_.push_back(tensor.producer);
  }
  for (const Name& name : node.outputs) {
    if (!name.empty()) tensors_.at(name).producer = nullptr;
  }
  dropped_.splice(dropped_.end(), nodes_, places_.extract(&node).mapped());
}

void Editor::drop_unread_suspects() {
  const auto is_needed = [&](const Name& name) {
    return is_exposed(name) || !readers(name).empty();
  };
  while (!suspects_.empty()) {
    const Node& node = *suspects_.back();
    suspects_.pop_back();
    if (!places_.contains(&node) || std::ranges::any_of(node.outputs, is_needed)) continue;
    unlink(node);
    for (const Name& name : node.outputs) tensors_.erase(name);
  }
}

void Editor::update_facts(const Node& node) {
  std::vector<Facts> inferred = infer(*this, node);
  for (std::size_t position = 0; position < node.outputs.size(); ++position) {
    const Name& name = node.outputs[position];
    if (name.empty()) continue;
    const auto declared = graph_.declared_types.find(name);
    refine(tensors_.at(name).facts, std::move(inferred[position]),
           declared == graph_.declared_types.end() ? DeclaredType() : declared->second, symbols());
  }
}

void Editor::visit(const Node& node, const std::vector<Rule>& rules) {
  in_hand_ = &node;
  for (const Rule& rule : rules) {
    if (rule(*this, node)) break;
  }
  drop_unread_suspects();
}

void Editor::sweep(const std::vector<Rule>& rules) {
  std::vector<const Node*> order;
  for (const Node& node : nodes_) order.push_back(&node);
  for (const Node* node : order) {
    if (places_.contains(node)) visit(*node, rules);
  }
}

void Editor::infer_and_sweep(std::vector<Rule> rules) {
  rules.insert(rules.begin(), [](Editor& editor, const Node& node) {
    editor.update_facts(node);
    return false;
  });
  sweep(rules);
}

void Editor::sweep_backwards(const Rule& rule) {
  const std::vector<Rule> rules{rule};
  std::vector<const Node*> order;
  for (const Node& node : nodes_) order.push_back(&node);
  for (const Node* node : std::views::reverse(order)) {
    if (places_.contains(node)) visit(*node, rules);
  }
}

Graph Editor::finish() && {
  for (auto& [name, tensor] : tensors_) {
    const bool is_needed = tensor.exposures > 0 || !tensor.readers.empty();
    if (tensor.constant && is_needed) graph_.initializers.emplace(name, *tensor.constant);
  }
  for (Node& node : nodes_) graph_.nodes.push_back(std::move(node));
  return std::move(graph_);
}

bool Editor::offers(std::string_view type) const {
  const std::string id = make_node(type, {}).operator_id();
  return !context_.target.replaced.contains(id) && has_builtin(id);
}

Names Editor::graph_inputs() const {
  Names names = outer_ ? outer_->graph_inputs() : Names();
  std::erase_if(names, [&](const Name& name) { return tensors_.contains(name); });
  for (const GraphInput& input : graph_.inputs) names.push_back(input.name);
  return names;
}

const Editor::Tensor* Editor::find(const Name& tensor) const {
  const auto found = tensors_.find(tensor);
  if (found != tensors_.end()) return &found->second;
  return outer_ ? outer_->find(tensor) : nullptr;
}

const Facts& Editor::facts(const Name& tensor) const {
  static const Facts nothing;
  const Tensor* found = find(tensor);
  return found ? found->facts : nothing;
}

const HostTensor* Editor::constant(const Name& tensor) const {
  const Tensor* found = find(tensor);
  return found && found->constant ? &*found->constant : nullptr;
}

const Node* Editor::producer(const Name& tensor) const {
  const auto found = tensors_.find(tensor);
  const Node* node = found == tensors_.end() ? nullptr : found->second.producer;
  return node && !is_opaque(*node) ? node : nullptr;
}

const Node* Editor::producer(const Name& tensor, std::string_view type) const {
  const Node* node = producer(tensor);
  return node && is(*node, type) && output(*node) == tensor ? node : nullptr;
}

const std::multiset<const Node*>& Editor::readers(const Name& tensor) const {
  static const std::multiset<const Node*> none;
  const auto found = tensors_.find(tensor);
  return found == tensors_.end() ? none : found->second.readers;
}

bool Editor::is_exposed(const Name& tensor) const {
  const auto found = tensors_.find(tensor);
  return found != tensors_.end() && found->second.exposures > 0;
}

bool Editor::is_read_once(const Name& tensor) const {
  return readers(tensor).size() == 1 && !is_exposed(tensor);
}

}  // namespace wgk::model::passes

#include <algorithm>
#include <utility>

#include "model/passes/kit/editor.h"

namespace wgk::model::passes {

Name Editor::add_constant(HostTensor tensor) {
  Name name = context_.names.like("constant");
  set_constant(name, std::move(tensor));
  return name;
}

Name Editor::add_integer(std::int64_t value) {
  return add_constant(HostTensor(Shape(), Integers{value}));
}

Name Editor::add_integers(const Integers& values) {
  return add_constant(HostTensor({std::ssize(values)}, values));
}

Names Editor::add_with_outputs(Node node, std::size_t count) {
  node.name = in_hand_->name;
  node.position = in_hand_->position;
  node.outputs.resize(count);
  for (Name& name : node.outputs) name = context_.names.like(node.type);
  const Node& added = insert(places_.at(in_hand_), std::move(node));
  update_facts(added);
  suspects_.push_back(&added);
  return added.outputs;
}

Name Editor::add(Node node) {
  return add_with_outputs(std::move(node), 1).front();
}

Name Editor::add(std::string_view type, Names inputs, NodeAttributes attributes) {
  return add(make_node(type, std::move(inputs), std::move(attributes)));
}

void Editor::declare_values(const Name& tensor, Sizes values) {
  tensors_.at(tensor).facts.values = std::move(values);
}

void Editor::replace(const Node& old, Node node) {
  node.outputs = old.outputs;
  replace({&old}, std::move(node));
}

void Editor::replace(const std::vector<const Node*>& old, Node node) {
  if (!node.position) {
    node.name = old.front()->name;
    node.position = old.front()->position;
  }
  for (const Node* other : old) {
    if (other != old.front()) unlink(*other);
  }
  const auto next = std::next(places_.at(old.front()));
  unlink(*old.front());
  update_facts(insert(next, std::move(node)));
}

void Editor::move_to_end(const Node& node) {
  nodes_.splice(nodes_.end(), nodes_, places_.at(&node));
}

void Editor::redirect_readers(const Name& from, const Name& to) {
  std::multiset<const Node*> readers = std::exchange(tensors_.at(from).readers, {});
  for (const Node* reader : readers) std::ranges::replace(places_.at(reader)->inputs, from, to);
  if (tensors_.contains(to)) tensors_.at(to).readers.merge(readers);
}

bool Editor::forward(const Node& old, const Name& tensor) {
  const Name name = output(old);
  // Renaming below may change the caller's string.
  const Name source = tensor;  // NOLINT(performance-unnecessary-copy-initialization)
  if (!is_exposed(name)) {
    unlink(old);
    redirect_readers(name, source);
    tensors_.erase(name);
    return true;
  }
  const Node* maker = producer(source);
  if (!maker || is_exposed(source)) {
    if (is(old, "Identity") && input(old, 0) == source) return false;
    replace(old, make_node("Identity", {source}));
    return true;
  }
  // The name must live on, so the tensor takes it.
  unlink(old);
  redirect_readers(source, name);
  std::ranges::replace(places_.at(maker)->outputs, source, name);
  tensors_.at(name).producer = maker;
  tensors_.erase(source);
  return true;
}

void Editor::merge(const Node& old, const Node& twin) {
  unlink(old);
  for (std::size_t position = 0; position < old.outputs.size(); ++position) {
    if (old.outputs[position].empty()) continue;
    redirect_readers(old.outputs[position], twin.outputs[position]);
    tensors_.erase(old.outputs[position]);
  }
}

void Editor::define(const Node& old, HostTensor tensor) {
  unlink(old);
  set_constant(output(old), std::move(tensor));
}

}  // namespace wgk::model::passes

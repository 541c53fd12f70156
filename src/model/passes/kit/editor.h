#pragma once

#include <functional>
#include <list>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/graph.h"
#include "model/passes/kit/facts.h"
#include "model/passes/kit/nodes.h"
#include "model/passes/optimise.h"

namespace wgk::model::passes {

/// Makes names that no tensor of a graph or of its subgraphs has.
class NameSource {
 public:
  explicit NameSource(const Graph& graph);
  [[nodiscard]] Name like(std::string_view stem);

 private:
  std::string mark_;
  std::size_t count_ = 0;
};

/// What a graph shares with its subgraphs while they are rewritten.
struct Context {
  const Target& target;
  NameSource names;
  Symbols symbols{};
};

class Editor;

/// Looks at one node and at what leads to it. Returns whether it has rewritten that node.
using Rule = std::function<bool(Editor&, const Node&)>;

/// A graph under rewriting. It keeps the nodes in order, knows the facts, the producer and the
/// readers of every tensor, and drops a node as soon as nothing needs it. So a rule only adds
/// nodes and replaces the last of its pattern: whatever has other readers stays.
///
/// A reference to a node is valid as long as the editor, even once the node is dropped.
class Editor {
 public:
  Editor(Graph graph, Context& context, const Editor* outer = nullptr);
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;

  /// For each node in order, tries the rules until one applies.
  void sweep(const std::vector<Rule>& rules);
  /// The same, but each node's facts are first inferred anew. A graph's first sweep must be this
  /// one. Facts stay true after it, but a rewrite may let more be known downstream.
  void infer_and_sweep(std::vector<Rule> rules);
  /// From the last node to the first.
  void sweep_backwards(const Rule& rule);
  [[nodiscard]] Graph finish() &&;

  [[nodiscard]] Context& context() const { return context_; }
  [[nodiscard]] Symbols& symbols() const { return context_.symbols; }
  /// Whether there is such a built-in operator, and the user has not replaced it.
  [[nodiscard]] bool offers(std::string_view type) const;
  /// Those of this graph and of the graphs around it.
  [[nodiscard]] Names graph_inputs() const;

  [[nodiscard]] bool has(const Name& tensor) const { return find(tensor) != nullptr; }
  [[nodiscard]] const Facts& facts(const Name& tensor) const;
  /// Null unless the elements are at hand, and no caller can override them.
  [[nodiscard]] const HostTensor* constant(const Name& tensor) const;
  /// Null unless a node of this graph that is not opaque makes it.
  [[nodiscard]] const Node* producer(const Name& tensor) const;
  /// Null unless it is also of this type, and the tensor is its first output.
  [[nodiscard]] const Node* producer(const Name& tensor, std::string_view type) const;
  /// A node is listed once for each time that it reads the tensor.
  [[nodiscard]] const std::multiset<const Node*>& readers(const Name& tensor) const;
  /// Whether a graph's output or a subgraph needs it under this name.
  [[nodiscard]] bool is_exposed(const Name& tensor) const;
  /// Whether it goes when its reader does.
  [[nodiscard]] bool is_read_once(const Name& tensor) const;

  [[nodiscard]] Name add_constant(HostTensor tensor);
  [[nodiscard]] Name add_integer(std::int64_t value);
  [[nodiscard]] Name add_integers(const Integers& values);
  /// Puts a node of one output before the node in hand. It goes again if the rule leaves it unread.
  [[nodiscard]] Name add(Node node);
  [[nodiscard]] Name add(std::string_view type, Names inputs, NodeAttributes attributes = {});
  [[nodiscard]] Names add_with_outputs(Node node, std::size_t count);
  /// For a tensor whose elements the rule knows better than inference does.
  void declare_values(const Name& tensor, Sizes values);

  /// `node` takes the place and the outputs of `old`.
  void replace(const Node& old, Node node);
  /// `node` takes the place of the first, and lists those of their outputs that are still needed.
  void replace(const std::vector<const Node*>& old, Node node);
  /// For a node whose outputs no other reads.
  void move_to_end(const Node& node);
  /// The only output of `old` is `tensor`. Returns false if an Identity has to stay.
  bool forward(const Node& old, const Name& tensor);
  /// Each output of `old` is that of `twin`. None may be exposed.
  void merge(const Node& old, const Node& twin);
  /// The only output of `old` is this constant.
  void define(const Node& old, HostTensor tensor);

 private:
  using Place = std::list<Node>::iterator;

  struct Tensor {
    Facts facts;
    std::optional<HostTensor> constant;
    const Node* producer = nullptr;
    std::multiset<const Node*> readers;
    std::size_t exposures = 0;
  };

  [[nodiscard]] const Tensor* find(const Name& tensor) const;
  void set_constant(const Name& name, HostTensor tensor);
  void declare_input(const GraphInput& input);
  const Node& insert(Place before, Node node);
  void update_facts(const Node& node);
  void visit(const Node& node, const std::vector<Rule>& rules);
  void redirect_readers(const Name& from, const Name& to);
  /// Takes the node out, and notes its inputs' producers as suspects.
  void unlink(const Node& node);
  void drop_unread_suspects();

  Graph graph_;  ///< Without the nodes and the constants.
  Context& context_;
  const Editor* outer_;
  std::list<Node> nodes_;
  std::list<Node> dropped_;
  std::unordered_map<const Node*, Place> places_;  ///< Of those in nodes_.
  std::unordered_map<Name, Tensor> tensors_;
  const Node* in_hand_ = nullptr;
  std::vector<const Node*> suspects_;  ///< Nodes that may have lost their last reader.
};

}  // namespace wgk::model::passes

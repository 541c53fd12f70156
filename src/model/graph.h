#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "wgk/host_tensor.h"

namespace wgk::package {
class Package;
}

// A model as plain values, with nothing of protobuf left in it. Copies share their tensors,
// subgraphs and packages, so none of those is ever changed in place.
namespace wgk::model {

struct Graph;

/// What a model needs and wgk does not have.
struct Lacks {
  std::set<std::string> operators;  ///< "ai.onnx.Loop"
  std::set<std::string> types;      ///< "float64", "sequence"
  std::set<std::string> features;   ///< "external data"

  [[nodiscard]] bool empty() const {
    return operators.empty() && types.empty() && features.empty();
  }
};

struct Dimension {
  std::optional<std::int64_t> size;  ///< Unset if the caller chooses it.
  std::string symbol;                ///< "batch"; may be empty.
};

/// What the file says of a tensor. A run works the real type out for itself.
struct DeclaredType {
  std::optional<DType> dtype;
  std::optional<std::vector<Dimension>> shape;
};

struct GraphInput {
  std::string name;
  DType dtype = DType::float32;
  std::optional<std::vector<Dimension>> shape;  ///< Unset if any rank will do.
};

struct NodeAttribute {
  enum class Kind { numbers, tensor, text, texts, graph };

  Kind kind = Kind::numbers;
  /// Numbers are held as a tensor of rank 0 or 1 too, which keeps an int64 exact.
  std::optional<HostTensor> tensor;
  std::vector<std::string> texts;
  /// A branch or a loop's body. It may read the tensors of the graphs around it by name.
  std::shared_ptr<const Graph> graph;
};

struct Node {
  std::string name;  ///< May be empty.
  std::string domain;
  std::string type;
  std::int64_t opset = 0;  ///< The version of its domain that the model imports.
  /// Names of tensors. An optional one that is left out has an empty name.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, NodeAttribute, std::less<>> attributes;
  /// If set, it runs this node: a user's package or a generated one. Such a node means what its
  /// package does, whatever its type, so no pass may match, fold or rewrite it.
  std::shared_ptr<const package::Package> package;
  /// If set, the nodes that a pass replaced with this one. They read this node's inputs and their
  /// own initializers, and write its outputs, all by name. `--verify` runs them as the reference.
  std::shared_ptr<const Graph> fused_from;
  /// Its position in the file's graph, for messages. A pass keeps that of a node it replaces.
  std::optional<std::size_t> position;

  [[nodiscard]] std::string operator_id() const { return domain + "." + type; }
};

struct Graph {
  std::vector<GraphInput> inputs;  ///< One that is also an initializer may be left out of a run.
  std::vector<std::string> outputs;
  std::map<std::string, HostTensor, std::less<>> initializers;
  std::vector<Node> nodes;  ///< In the order in which they run.
  Lacks unread;             ///< Why parts of the file are missing from the members above.
  /// Of the outputs, of the file's value_info, and of a subgraph's inputs. Any may be missing.
  std::map<std::string, DeclaredType, std::less<>> declared_types;
};

/// The names that `node` reads: its inputs, and what its subgraphs take from around them.
[[nodiscard]] std::set<std::string> names_read_by(const Node& node);

/// "node 3 (/encoder/Add)", or "node 3".
[[nodiscard]] inline std::string describe_node(std::size_t position, const std::string& name) {
  return "node " + std::to_string(position) + (name.empty() ? "" : " (" + name + ")");
}

}  // namespace wgk::model

#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "model/graph.h"
#include "package/node_mapping.h"
#include "package/package.h"

namespace wgk::model {

using HostTensors = std::map<std::string, HostTensor, std::less<>>;

/// A node with the package that runs it.
struct Step {
  Node node;
  std::string place;  ///< How messages name the node.
  package::PackagePtr package;
  const package::NodeMapping* mapping = nullptr;  ///< Owned by the package.
  std::vector<std::string> last_uses;  ///< Tensors that nothing reads once this step has run.
};

/// A graph that is well formed and has a package for every node. It belongs to no device.
struct Model {
  std::vector<GraphInput> inputs;
  std::vector<std::string> outputs;
  HostTensors constants;  ///< Initializers, and the outputs of nodes that only hold a value.
  std::vector<Step> steps;
};

[[nodiscard]] Lacks find_lacks(const Graph& graph);

/// Throws Error if the graph is malformed or lacks anything, with all that it lacks listed.
[[nodiscard]] Model make_model(Graph graph);

/// Throws Error unless these are the model's inputs, of the dtypes and shapes that it declares.
void check_inputs(const Model& model, const HostTensors& inputs);

}  // namespace wgk::model

#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph.h"
#include "package/package.h"
#include "wgk/model.h"

// All of loading a model that needs no device.
namespace wgk::model {

/// A user's packages, by id.
using Packages = std::map<std::string, package::PackagePtr, std::less<>>;

/// A graph that is well formed, and in which every node can run.
struct CheckedGraph {
  std::string name;  ///< How messages name the model.
  Graph graph;       ///< The nodes that `packages` run carry them.
  Packages packages;
  std::vector<TensorDeclaration> inputs;
  std::vector<TensorDeclaration> outputs;
};

[[nodiscard]] Lacks find_lacks(const Graph& graph);

/// Throws Error if the graph is malformed or lacks anything, with all that it lacks listed.
[[nodiscard]] CheckedGraph check_graph(std::string name, Graph graph, Packages packages = {});

/// Reads and checks a file or a Hub id.
[[nodiscard]] CheckedGraph load_graph(std::string_view name, const ModelOptions& options,
                                      const std::function<void(std::string_view)>& warn);

/// The same for the contents of a file without external data.
[[nodiscard]] CheckedGraph load_graph_from_bytes(std::string_view bytes,
                                                 const ModelOptions& options,
                                                 const std::function<void(std::string_view)>& warn);

/// Throws Error unless `given` are these inputs, of the dtypes and shapes that they declare.
void check_inputs(const std::vector<TensorDeclaration>& declared, const Inputs& given);

}  // namespace wgk::model

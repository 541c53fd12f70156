#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "package/manifest.h"

namespace wgk::package {

/// What becomes of one input of an ONNX node.
struct NodeInput {
  enum class Use { port, attribute, ignored };

  Use use = Use::ignored;
  std::string name;  ///< Of the port or the attribute.
};

/// How an ONNX node becomes a call.
struct NodeMapping {
  /// The side on which a node may have more tensors than the package has ports.
  enum class Variadic { neither, inputs, outputs };

  std::vector<NodeInput> inputs;     ///< By position in the node.
  std::vector<std::string> outputs;  ///< Ports, by position in the node.
  std::vector<Derive> attrs;
  std::vector<Derive> reshapes;              ///< Named after their ports.
  std::map<std::string, std::string> views;  ///< The input whose buffer each output is.
  bool is_constant = false;                  ///< The node's one attribute is its output.
  Variadic variadic = Variadic::neither;
};

/// The key "onnx" of wgk.json.
struct NodeMappings {
  NodeMapping latest;
  std::map<std::int64_t, NodeMapping> before;  ///< Each serves the opsets below its key.

  [[nodiscard]] const NodeMapping& for_opset(std::int64_t opset) const;
};

/// The mapping of a package that gives none: its ports in order.
[[nodiscard]] NodeMapping ports_in_order(const Manifest& manifest);

/// `node` may be left out. Throws Error with the file and the JSON path.
[[nodiscard]] NodeMappings read_node_mappings(const Node& node, const Manifest& manifest);

}  // namespace wgk::package

#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/graph.h"
#include "package/node_mapping.h"
#include "package/package.h"

namespace wgk::model {

/// A node with the package that runs it.
struct Step {
  Node node;
  std::string place;  ///< How messages name the node.
  package::PackagePtr package;
  const package::NodeMapping* mapping = nullptr;  ///< Owned by the package.
  /// Positions of the inputs whose elements become attributes or decide shapes.
  std::vector<std::size_t> host_inputs;
  /// Equal for steps that make the same call of the same inputs, such as those of two layers.
  std::string signature;
};

/// The node's own package, else the built-in one. Null if there is neither.
[[nodiscard]] package::PackagePtr package_of(const Node& node);

/// Whether the node is ONNX's operator of this type, and not a user's in its place.
[[nodiscard]] bool is_onnx(const Node& node, std::string_view type);

/// If, Loop or Scan.
[[nodiscard]] bool is_control_flow(const Node& node);

/// Throws Error if there is no package for the node, or it has too many tensors for that package.
/// `mapping`, if given, replaces the package's and must outlive the step.
[[nodiscard]] Step make_step(Node node, std::string place = {},
                             const package::NodeMapping* mapping = nullptr);

/// The output of a step whose mapping `is_constant`.
[[nodiscard]] HostTensor held_value(const Step& step);

}  // namespace wgk::model

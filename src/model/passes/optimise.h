#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>

#include "model/graph.h"

namespace wgk::model::passes {

/// Where the graph will run.
struct Target {
  std::size_t storage_buffers = 8;  ///< That one shader may bind.
  /// The operators that the user has packages for. Nothing is fused into those.
  std::set<std::string, std::less<>> replaced{};
};

/// A graph with the same inputs and outputs that does less work: see docs/optimisation.md.
/// `graph` must be in order and give each tensor one value. A malformed node is left for the run
/// to report.
[[nodiscard]] Graph optimise(Graph graph, const Target& target);

/// Makes all that is float16 float32, the inputs and outputs too, for a device without it.
/// Returns false and does nothing if a node may read the bits of a float16.
[[nodiscard]] bool widen_float16(Graph& graph);

/// A float16 tensor as float32, and any other as it is.
[[nodiscard]] HostTensor widened(const HostTensor& tensor);

}  // namespace wgk::model::passes

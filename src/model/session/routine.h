#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/graph.h"
#include "model/step.h"
#include "model/value.h"

namespace wgk::model {

struct Routine;

/// Numbers a routine's tensors from 0.
using TensorId = std::size_t;
/// By position in a node. One that the node leaves out is unset.
using TensorIds = std::vector<std::optional<TensorId>>;

/// A subgraph, and where its parent has the tensors that it reads from outside.
struct Body {
  std::shared_ptr<const Routine> routine;
  std::vector<TensorId> captures;
  std::vector<DeclaredType> output_types;
};

struct Instruction {
  Step step;  ///< If, Loop and Scan have no package.
  TensorIds inputs;
  TensorIds outputs;
  std::map<std::string, Body, std::less<>> bodies;  ///< By attribute.
  /// Whether a port that works in place gets the tensor itself, and not a copy.
  bool overwrites_inputs = false;
};

/// A graph with numbers for names.
struct Routine {
  std::vector<TensorId> inputs;  ///< A subgraph's own, then those that it captures.
  std::vector<TensorId> outputs;
  std::vector<Instruction> instructions;
  /// One for each tensor: set for a constant, and for an input that has a default.
  std::vector<std::optional<Value>> constants;
  /// One for each tensor: the position after its last reader. An output's is past all of them.
  std::vector<std::size_t> needed_until;

  [[nodiscard]] TensorId add_tensor();
  /// Works `needed_until` out, once the rest is complete.
  void mark_last_uses();
};

/// `graph` must have passed check_graph.
[[nodiscard]] Routine make_routine(const Graph& graph);

/// The size of all constants, as the file has them.
[[nodiscard]] std::uint64_t weights_bytes(const Routine& routine);

}  // namespace wgk::model

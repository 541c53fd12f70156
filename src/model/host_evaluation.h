#pragma once

#include <optional>
#include <vector>

#include "model/graph.h"
#include "model/node_call.h"

// Nodes on the CPU reference: for shape arithmetic, for folding, and to judge the GPU's results.
namespace wgk::model {

/// By position in the node. One that the node leaves out is unset.
using HostValues = std::vector<std::optional<HostTensor>>;

/// The outputs by position, or nothing if the step's operator has no reference.
/// Throws Error if the reference refuses the call.
[[nodiscard]] std::optional<HostValues> run_reference(const Step& step, const ResolvedCall& call,
                                                      const NodeValues& inputs);

/// A node that has `fused_from` is evaluated as those nodes. Throws Error if the node breaks its
/// operator's contract, or there is no reference for it.
[[nodiscard]] HostValues evaluate_on_host(const Node& node, const HostValues& inputs);

/// Whether there is a reference for the node, or for all that it was fused from.
[[nodiscard]] bool has_reference(const Node& node);

}  // namespace wgk::model

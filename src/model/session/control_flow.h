#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/session/routine.h"

// If, Loop and Scan. The host takes their decisions, and the GPU runs their subgraphs.
namespace wgk::model {

/// Throws Error unless the node and its subgraphs have matching numbers of inputs and outputs.
void check_control_flow(const Node& node);

/// Runs the subgraph in the attribute `name` on its own inputs.
using RunBody =
    std::function<std::vector<Value>(const std::string& name, std::vector<Value> inputs)>;

[[nodiscard]] std::vector<Value> run_control_flow(const Instruction& instruction,
                                                  const NodeValues& inputs, const RunBody& run_body,
                                                  runtime::Session& session);

}  // namespace wgk::model

#pragma once

#include <string_view>

#include "model/graph.h"

namespace wgk::model {

/// Unlike package::find_builtin, it does not parse the package.
[[nodiscard]] bool has_builtin(std::string_view operator_id);

/// Parses the built-in packages that the graph and its subgraphs use or soon may, on all cores.
void preload_builtins(const Graph& graph);

}  // namespace wgk::model

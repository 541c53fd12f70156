#pragma once

#include "model/graph.h"
#include "model/onnx_file.h"

namespace wgk::model {

/// Rewrites the nodes that ONNX Runtime's quantiser writes, such as QLinearAdd and QGemm, as ONNX's
/// own, in subgraphs too. Those that have a package stay. Throws Error if one is malformed.
void lower_quantized_operators(Graph& graph, const HasPackage& has_package);

}  // namespace wgk::model

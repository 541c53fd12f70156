#pragma once

#include <onnx-ml.pb.h>

#include "model/graph.h"
#include "model/onnx/stored_data.h"
#include "model/onnx_file.h"

namespace wgk::model {

/// The model's graph with every function inlined. Its tensors have their elements once `data` has
/// been filled.
[[nodiscard]] Graph read_main_graph(const onnx::ModelProto& model, StoredData& data,
                                    const HasPackage& has_package);

}  // namespace wgk::model

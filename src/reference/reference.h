#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "wgk/attribute.h"
#include "wgk/host_tensor.h"

namespace wgk::reference {

/// By the port names of the operator's published package.
using Tensors = std::map<std::string, HostTensor, std::less<>>;

struct Call {
  Tensors inputs;
  Attributes attrs;  ///< As the caller gave them: a reference knows its own defaults.
  Attributes args{};
  /// Read only where nothing else in the call says what shape an output has.
  std::map<std::string, Shape, std::less<>> output_shapes{};
};

/// Computes in float64, and rounds once to each output's dtype. It works out the output shapes
/// itself, so they judge the planner's. Throws Error for a call that ONNX does not allow.
using Function = Tensors (*)(const Call& call);

/// Null if there is no reference for `operator_id`.
[[nodiscard]] Function find(std::string_view operator_id);

}  // namespace wgk::reference

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <onnx-ml.pb.h>

#include "model/graph.h"

namespace wgk::model {

inline constexpr std::int64_t latest_opset = 29;

using Opsets = std::map<std::string, std::int64_t>;

/// The model itself, or one call of a function.
struct Frame {
  Opsets opsets;
  const onnx::FunctionProto* function = nullptr;
  const Frame* caller = nullptr;
  decltype(Node::attributes) arguments;
  std::map<std::string, std::string> parameters;  ///< The caller's tensor for each.
  std::string tensor_prefix;                      ///< Keeps its other tensors to this call.
  std::string node_prefix;

  [[nodiscard]] std::string tensor(const std::string& name) const {
    if (name.empty()) return name;
    const auto parameter = parameters.find(name);
    return parameter != parameters.end() ? parameter->second : tensor_prefix + name;
  }
};

/// `number` tells this call from every other. Throws Error if it recurses or does not fit.
[[nodiscard]] Frame enter_function(const onnx::FunctionProto& function, const Node& call,
                                   const Frame& caller, std::uint64_t number);

/// Gives the function's inputs and outputs the call's names. May add nodes that copy a result.
void bind_tensors(const Node& call, Frame& frame, std::vector<Node>& nodes);

}  // namespace wgk::model

#include <algorithm>
#include <memory>
#include <utility>

#include "core/dtype.h"
#include "core/elements.h"
#include "model/passes/kit/nodes.h"
#include "model/passes/optimise.h"
#include "plan/call.h"

namespace wgk::model::passes {
namespace {

void widen_attributes(Node& node);

void widen_graph(Graph& graph) {
  for (GraphInput& input : graph.inputs) {
    if (input.dtype == DType::float16) input.dtype = DType::float32;
  }
  for (auto& [name, declared] : graph.declared_types) {
    if (declared.dtype == DType::float16) declared.dtype = DType::float32;
  }
  for (auto& [name, tensor] : graph.initializers) tensor = widened(tensor);
  std::ranges::for_each(graph.nodes, widen_attributes);
}

void widen_attributes(Node& node) {
  for (auto& [name, attribute] : node.attributes) {
    if (attribute.graph) {
      Graph inner = *attribute.graph;
      widen_graph(inner);
      attribute.graph = std::make_shared<const Graph>(std::move(inner));
    }
    if (attribute.tensor) attribute.tensor = widened(*attribute.tensor);
    const bool names_dtype =
        node.domain == "ai.onnx" && std::ranges::count(plan::dtype_attributes, name) > 0;
    if (names_dtype && integer_attribute(node, name, 0) == onnx_code(DType::float16)) {
      attribute = integer(onnx_code(DType::float32));
    }
  }
}

bool has_bit_cast(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node& node) {
    return node.type == "BitCast" || std::ranges::any_of(node.attributes, [](const auto& entry) {
             return entry.second.graph && has_bit_cast(*entry.second.graph);
           });
  });
}

}  // namespace

HostTensor widened(const HostTensor& tensor) {
  if (tensor.dtype() != DType::float16) return tensor;
  HostTensor wide(DType::float32, tensor.shape());
  std::ranges::transform(tensor.elements<Float16>(), wide.elements<float>().begin(), to_float);
  return wide;
}

bool widen_float16(Graph& graph) {
  if (has_bit_cast(graph)) return false;
  widen_graph(graph);
  return true;
}

}  // namespace wgk::model::passes

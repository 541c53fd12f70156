#include "model/quantized_operators.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <numeric>
#include <utility>

#include "core/fail.h"
#include "core/shape.h"
#include "model/passes/kit/editor.h"

namespace wgk::model {
namespace {

using passes::Integers;
using passes::Name;
using passes::Names;
using passes::NodeAttributes;

/// Adds the nodes that stand for one quantised node to a graph. A number is a position among that
/// node's inputs.
class Lowering {
 public:
  Lowering(const Node& node, Graph& graph, passes::NameSource& names)
      : node_(node), graph_(graph), names_(names) {}

  [[nodiscard]] const Node& node() const { return node_; }
  [[nodiscard]] const Name& optional(std::size_t position) const {
    return passes::input(node_, position);
  }
  [[nodiscard]] const Name& required(std::size_t position) const {
    if (optional(position).empty()) fail("its input {} is missing", position);
    return optional(position);
  }
  [[nodiscard]] bool flag(std::string_view attribute) const {
    return passes::integer_attribute(node_, attribute, 0) != 0;
  }
  [[nodiscard]] NodeAttributes attributes_but(const std::string& name) const {
    NodeAttributes attributes = node_.attributes;
    attributes.erase(name);
    return attributes;
  }

  Name constant(HostTensor tensor) {
    return graph_.initializers.emplace(names_.like("constant"), std::move(tensor)).first->first;
  }

  Names add_with_outputs(Node node, std::size_t count) {
    node.name = (node_.name.empty() ? node_.type : node_.name) + "/" + node.type;
    node.position = node_.position;
    while (node.outputs.size() < count) node.outputs.push_back(names_.like(node.type));
    return graph_.nodes.emplace_back(std::move(node)).outputs;
  }

  Name add(Node node) { return add_with_outputs(std::move(node), 1).front(); }

  Name add(std::string_view type, Names inputs, NodeAttributes attributes = {}) {
    return add(passes::make_node(type, std::move(inputs), std::move(attributes)));
  }

  /// The input's scale and zero point follow it.
  Name dequantized(std::size_t codes) {
    return add("DequantizeLinear", {required(codes), required(codes + 1), optional(codes + 2)});
  }

  /// The zero point follows the scale. Without one, the result has the type of the input `like`.
  Name quantized(const Name& values, std::size_t scale, std::size_t like) {
    Name zero = optional(scale + 1);
    if (zero.empty()) zero = add("CastLike", {constant({Shape{}, Integers{0}}), required(like)});
    return add("QuantizeLinear", {values, required(scale), zero});
  }

  /// The result has the scale's dtype, but a sum may be too large for float16.
  Name scaled(const Name& sums, const Name& scale) {
    const auto wide = [&](const Name& name) {
      return add(passes::make_cast(name, DType::float32));
    };
    return add("CastLike", {add("Mul", {wide(sums), wide(scale)}), scale});
  }

 private:
  const Node& node_;
  Graph& graph_;
  passes::NameSource& names_;
};

/// "Add" for QLinearAdd.
std::string plain_type(const Lowering& lowering) {
  return lowering.node().type.substr(std::string_view("QLinear").size());
}

void lower_to_namesake(Lowering& l) {
  l.add(l.node().type, l.node().inputs, l.node().attributes);
}

void lower_unary(Lowering& l) {
  l.quantized(l.add(plain_type(l), {l.dequantized(0)}, l.node().attributes), 3, 0);
}

void lower_binary(Lowering& l) {
  l.quantized(l.add(plain_type(l), {l.dequantized(0), l.dequantized(3)}, l.node().attributes), 6,
              0);
}

void lower_where(Lowering& l) {
  l.quantized(l.add("Where", {l.required(0), l.dequantized(1), l.dequantized(4)}), 7, 1);
}

void lower_concat(Lowering& l) {
  Names parts{l.dequantized(2)};
  for (std::size_t codes = 5; codes < l.node().inputs.size(); codes += 3) {
    parts.push_back(l.dequantized(codes));
  }
  l.quantized(l.add("Concat", std::move(parts), l.node().attributes), 0, 2);
}

/// The meaning of `axis` changed in opset 13, so the node says which opset it stands for.
void lower_softmax(Lowering& l) {
  Node softmax = passes::make_node("Softmax", {l.dequantized(0)}, l.attributes_but("opset"));
  softmax.attributes.emplace("axis", passes::integer(-1));
  if (passes::integer_attribute(l.node(), "opset", 13) < 13) softmax.opset = 11;
  l.quantized(l.add(std::move(softmax)), 3, 0);
}

void lower_global_pool(Lowering& l) {
  const Name x = l.dequantized(0);
  if (!l.flag("channels_last")) {
    l.quantized(l.add("GlobalAveragePool", {x}, l.attributes_but("channels_last")), 3, 0);
    return;
  }
  const Name one = l.constant({Shape{}, Integers{1}});
  const Name last = l.add("Sub", {l.add("Size", {l.add("Shape", {x})}), one});
  l.quantized(l.add("ReduceMean", {x, l.add("Range", {one, last, one})}), 3, 0);
}

void lower_pool(Lowering& l) {
  const auto window = passes::integers_attribute(l.node(), "kernel_shape");
  if (!window || window->empty()) fail("attribute kernel_shape must be a list of integers");
  const auto with_channels_moved = [&](const Name& tensor, bool to_front) {
    if (!l.flag("channels_last")) return tensor;
    Integers order(window->size() + 2);
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin() + 1, to_front ? order.end() - 1 : order.begin() + 2, order.end());
    return l.add("Transpose", {tensor}, {{"perm", passes::integers(order)}});
  };
  const Name pooled = l.add("AveragePool", {with_channels_moved(l.dequantized(0), true)},
                            l.attributes_but("channels_last"));
  l.quantized(with_channels_moved(pooled, false), 3, 0);
}

/// The products stay in integers, which keeps them exact and the weights small.
void lower_gemm(Lowering& l) {
  const auto operand = [&](std::size_t codes, std::string_view flag) {
    return l.flag(flag) ? l.add("Transpose", {l.required(codes)}) : l.required(codes);
  };
  Name sums = l.add("MatMulInteger",
                    {operand(0, "transA"), operand(3, "transB"), l.optional(2), l.optional(5)});
  if (!l.optional(6).empty()) sums = l.add("Add", {sums, l.optional(6)});
  const Name alpha = l.constant(
      passes::make_tensor(DType::float32, {}, {passes::number_attribute(l.node(), "alpha", 1)}));
  const Name y =
      l.scaled(sums, l.add("Mul", {l.add("Mul", {alpha, l.required(1)}), l.required(4)}));
  if (!l.optional(7).empty()) l.quantized(y, 7, 0);
}

/// `operands` are MatMulInteger's, and `scales` those of the first two.
void add_float_product(Lowering& l, Names operands, const Names& scales, const Name& bias) {
  const Name sums = l.add("MatMulInteger", std::move(operands));
  const Name y = l.scaled(sums, l.add("Mul", scales));
  if (!bias.empty()) l.add("Add", {y, bias});
}

void lower_product_to_float(Lowering& l) {
  add_float_product(l, {l.required(0), l.required(1), l.optional(4), l.optional(5)},
                    {l.required(2), l.required(3)}, l.optional(6));
}

void lower_dynamic_product(Lowering& l) {
  const Names a =
      l.add_with_outputs(passes::make_node("DynamicQuantizeLinear", {l.required(0)}), 3);
  add_float_product(l, {a[0], l.required(1), a[2], l.optional(3)}, {a[1], l.required(2)},
                    l.optional(4));
}

/// The last node that `lower` adds makes the output.
struct QuantizedOperator {
  std::string_view type;
  std::size_t max_inputs;
  void (*lower)(Lowering&);
};

constexpr QuantizedOperator quantized_operators[] = {
    {"DequantizeLinear", 3, lower_to_namesake},
    {"DynamicQuantizeMatMul", 5, lower_dynamic_product},
    {"MatMulIntegerToFloat", 7, lower_product_to_float},
    {"QGemm", 9, lower_gemm},
    {"QLinearAdd", 8, lower_binary},
    {"QLinearAveragePool", 5, lower_pool},
    {"QLinearConcat", std::numeric_limits<std::size_t>::max(), lower_concat},
    {"QLinearGlobalAveragePool", 5, lower_global_pool},
    {"QLinearLeakyRelu", 5, lower_unary},
    {"QLinearMul", 8, lower_binary},
    {"QLinearSigmoid", 5, lower_unary},
    {"QLinearSoftmax", 5, lower_softmax},
    {"QLinearWhere", 9, lower_where},
    {"QuantizeLinear", 3, lower_to_namesake},
};

const QuantizedOperator* quantized_operator_of(const Node& node, const HasPackage& has_package) {
  if (node.domain != "com.microsoft") return nullptr;
  const auto* found = std::ranges::find(quantized_operators, node.type, &QuantizedOperator::type);
  return found == std::end(quantized_operators) || has_package(node.operator_id()) ? nullptr
                                                                                   : found;
}

bool needs_lowering(const Graph& graph, const HasPackage& has_package) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    return quantized_operator_of(node, has_package) != nullptr ||
           std::ranges::any_of(node.attributes, [&](const auto& entry) {
             return entry.second.graph && needs_lowering(*entry.second.graph, has_package);
           });
  });
}

void lower_node(const QuantizedOperator& known, const Node& node, Graph& graph,
                passes::NameSource& names) {
  if (node.inputs.size() > known.max_inputs) {
    fail("it has {} inputs, but may have only {}", node.inputs.size(), known.max_inputs);
  }
  if (node.outputs.size() != 1) fail("it must have one output");
  Lowering lowering(node, graph, names);
  known.lower(lowering);
  graph.nodes.back().outputs = node.outputs;
}

void lower_graph(Graph& graph, const HasPackage& has_package, passes::NameSource& names) {
  std::size_t position = 0;
  for (Node& node : std::exchange(graph.nodes, {})) {
    node.position = node.position.value_or(position++);
    at_place(describe_node(*node.position, node.name), [&] {
      if (const QuantizedOperator* known = quantized_operator_of(node, has_package)) {
        at_place(node.operator_id(), [&] { lower_node(*known, node, graph, names); });
        return;
      }
      for (auto& [name, attribute] : node.attributes) {
        if (!attribute.graph) continue;
        Graph inner = *attribute.graph;
        lower_graph(inner, has_package, names);
        attribute.graph = std::make_shared<const Graph>(std::move(inner));
      }
      graph.nodes.push_back(std::move(node));
    });
  }
}

}  // namespace

void lower_quantized_operators(Graph& graph, const HasPackage& has_package) {
  if (!needs_lowering(graph, has_package)) return;
  passes::NameSource names(graph);
  lower_graph(graph, has_package, names);
}

}  // namespace wgk::model

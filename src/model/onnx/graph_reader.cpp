#include "model/onnx/graph_reader.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/fail.h"
#include "core/shape.h"
#include "model/onnx/frame.h"
#include "model/onnx/functions.h"
#include "model/onnx/node_order.h"
#include "model/onnx/tensor_reader.h"

namespace wgk::model {
namespace {

/// Of functions and subgraphs together.
constexpr int max_nesting = 48;
/// Functions that call one another can describe an exponential number of nodes.
constexpr std::uint64_t max_inlined_bytes = 128 << 20;

std::uint64_t held_bytes(const std::string& text) {
  return sizeof(std::string) + text.size();
}

class GraphReader {
 public:
  GraphReader(const onnx::ModelProto& model, StoredData& data, const HasPackage& has_package)
      : model_(model), functions_(model), has_package_(has_package), tensors_(data, unread_) {}

  Graph read() && {
    Frame frame;
    import_opsets(model_, frame.opsets);
    Graph graph = read_graph(model_.graph(), frame, 0);
    // Until then every initializer had to be listed as an input.
    if (model_.has_ir_version() && model_.ir_version() < 4) {
      std::erase_if(graph.inputs, [&](const GraphInput& input) {
        return graph.initializers.contains(input.name);
      });
    }
    graph.unread = std::move(unread_);
    return graph;
  }

 private:
  void import_opsets(const auto& owner, Opsets& opsets) {
    for (const auto& opset : owner.opset_import()) {
      const std::string domain = domain_named(opset.domain());
      opsets[domain] = opset.version();
      if (domain != "ai.onnx" || opset.version() <= latest_opset) continue;
      unread_.features.insert(
          fmt::format("opset {} (the latest known is {})", opset.version(), latest_opset));
    }
  }

  Graph read_graph(const onnx::GraphProto& proto, const Frame& frame, int depth) {
    Graph graph;
    for (const auto& info : proto.value_info()) {
      graph.declared_types[tensor_name(info.name(), frame)] = declared_type(info.type());
    }
    for (const auto& input : proto.input()) {
      const std::string name = tensor_name(input.name(), frame);
      const DeclaredType type = declare(name, input.type(), graph);
      if (type.dtype || depth > 0) {
        graph.inputs.push_back({name, type.dtype.value_or(DType::float32), type.shape});
      } else if (unread_.types.empty()) {
        fail("input {}: it has no tensor type", name);
      }
    }
    for (const auto& output : proto.output()) {
      declare(graph.outputs.emplace_back(tensor_name(output.name(), frame)), output.type(), graph);
    }
    for (const auto& tensor : proto.initializer()) {
      read_initializer(tensor_name(tensor.name(), frame), tensor, graph);
    }
    for (const auto& tensor : proto.sparse_initializer()) {
      read_initializer(tensor_name(tensor.values().name(), frame), tensor, graph);
    }
    read_nodes(proto, frame, depth, graph.nodes);
    put_in_running_order(graph.nodes);
    return graph;
  }

  DeclaredType declare(const std::string& name, const onnx::TypeProto& type, Graph& graph) {
    tensors_.note_if_lacking(type);
    return graph.declared_types[name] = declared_type(type);
  }

  void read_initializer(const std::string& name, const auto& proto, Graph& graph) {
    at_place("initializer " + name, [&] {
      const std::optional<HostTensor> tensor = tensors_.read(proto);
      if (tensor && !graph.initializers.emplace(name, *tensor).second) {
        fail("the name is used twice");
      }
    });
  }

  /// `owner` is a graph or a function.
  void read_nodes(const auto& owner, const Frame& frame, int depth, std::vector<Node>& nodes) {
    if (depth > max_nesting) fail("subgraphs and functions are over {} deep", max_nesting);
    std::size_t position = 0;
    for (const onnx::NodeProto& proto : owner.node()) {
      const std::size_t first = nodes.size();
      at_place(describe_node(position, proto.name()), [&] {
        Node node = read_node(proto, frame, depth);
        if (const onnx::FunctionProto* function = function_for(node, proto.overload())) {
          at_place("function " + node.operator_id(),
                   [&] { inline_call(node, *function, frame, depth, nodes); });
        } else {
          nodes.push_back(std::move(node));
        }
      });
      for (Node& node : std::span(nodes).subspan(first)) node.position = position;
      ++position;
    }
  }

  Node read_node(const onnx::NodeProto& proto, const Frame& frame, int depth) {
    const bool takes_type = frame.function != nullptr && proto.name().empty();
    Node node{.name = frame.node_prefix + (takes_type ? proto.op_type() : proto.name()),
              .domain = domain_named(proto.domain()),
              .type = proto.op_type()};
    if (node.type.empty()) fail("it names no operator");
    const auto opset = frame.opsets.find(node.domain);
    if (opset == frame.opsets.end()) {
      fail("the model imports no opset of the domain {}\n  the file may be cut short", node.domain);
    }
    node.opset = opset->second;
    charge(frame, sizeof(Node) + node.name.size());
    for (const std::string& name : proto.input()) node.inputs.push_back(tensor_name(name, frame));
    for (const std::string& name : proto.output()) node.outputs.push_back(tensor_name(name, frame));
    for (const auto& attribute : proto.attribute()) {
      const bool is_made_dense = node.type == "Constant" && attribute.name() == "sparse_value";
      at_place("attribute " + attribute.name(), [&] {
        std::optional<NodeAttribute> value = read_attribute(attribute, frame, depth);
        const std::string name = is_made_dense ? "value" : attribute.name();
        if (value && !node.attributes.emplace(name, std::move(*value)).second) {
          fail("it is given twice");
        }
      });
    }
    return node;
  }

  std::optional<NodeAttribute> read_attribute(const onnx::AttributeProto& proto, const Frame& frame,
                                              int depth) {
    using Kind = NodeAttribute::Kind;
    if (!proto.ref_attr_name().empty()) return read_argument(proto.ref_attr_name(), frame);
    switch (proto.type()) {
      case onnx::AttributeProto::FLOAT:
      case onnx::AttributeProto::INT:
      case onnx::AttributeProto::FLOATS:
      case onnx::AttributeProto::INTS:
        return NodeAttribute{.tensor = numbers_in(proto)};
      case onnx::AttributeProto::STRING:
        return NodeAttribute{.kind = Kind::text, .texts = {proto.s()}};
      case onnx::AttributeProto::STRINGS:
        return NodeAttribute{.kind = Kind::texts,
                             .texts = {proto.strings().begin(), proto.strings().end()}};
      case onnx::AttributeProto::TENSOR:
      case onnx::AttributeProto::SPARSE_TENSOR:
        if (auto tensor = proto.type() == onnx::AttributeProto::TENSOR
                              ? tensors_.read(proto.t())
                              : tensors_.read(proto.sparse_tensor())) {
          return NodeAttribute{.kind = Kind::tensor, .tensor = std::move(tensor)};
        }
        return std::nullopt;
      case onnx::AttributeProto::GRAPH:
        return NodeAttribute{
            .kind = Kind::graph,
            .graph = std::make_shared<const Graph>(read_graph(proto.g(), frame, depth + 1))};
      case onnx::AttributeProto::UNDEFINED:
        fail("it has no type");
      default:
        unread_.features.insert(fmt::format(
            "attributes of type {}", onnx::AttributeProto::AttributeType_Name(proto.type())));
        return std::nullopt;
    }
  }

  /// Nothing if the call leaves it out, which leaves the node's attribute out too.
  std::optional<NodeAttribute> read_argument(const std::string& name, const Frame& frame) {
    if (frame.function == nullptr) fail("it refers to attribute {} outside a function", name);
    const auto argument = frame.arguments.find(name);
    if (argument == frame.arguments.end()) return std::nullopt;
    if (argument->second.graph) {
      unread_.features.emplace("a subgraph as a function's attribute");
      return std::nullopt;
    }
    for (const std::string& text : argument->second.texts) charge(frame, held_bytes(text));
    return argument->second;
  }

  [[nodiscard]] const onnx::FunctionProto* function_for(const Node& node,
                                                        const std::string& overload) const {
    const std::string id = node.operator_id();
    if (has_package_(id)) return nullptr;
    const onnx::FunctionProto* own = functions_.find(id, overload);
    return own != nullptr ? own : find_standard_function(node);
  }

  void inline_call(const Node& call, const onnx::FunctionProto& function, const Frame& caller,
                   int depth, std::vector<Node>& nodes) {
    Frame frame = enter_function(function, call, caller, ++calls_);
    charge(frame, function.ByteSizeLong());
    for (const auto& [domain, version] : frame.opsets) charge(frame, held_bytes(domain));
    import_opsets(function, frame.opsets);
    complete_arguments(frame, depth);
    bind_tensors(call, frame, nodes);
    read_nodes(function, frame, depth + 1, nodes);
  }

  void complete_arguments(Frame& frame, int depth) {
    std::set<std::string> declared(frame.function->attribute().begin(),
                                   frame.function->attribute().end());
    for (const auto& fallback : frame.function->attribute_proto()) {
      declared.insert(fallback.name());
      if (frame.arguments.contains(fallback.name())) continue;
      if (auto value = read_attribute(fallback, frame, depth)) {
        frame.arguments.emplace(fallback.name(), std::move(*value));
      }
    }
    for (const auto& [name, value] : frame.arguments) {
      if (!declared.contains(name)) fail("it has no attribute {}", name);
    }
  }

  std::string tensor_name(const std::string& name, const Frame& frame) {
    std::string renamed = frame.tensor(name);
    charge(frame, held_bytes(renamed));
    return renamed;
  }

  void charge(const Frame& frame, std::uint64_t bytes) {
    if (frame.function != nullptr) inlined_bytes_ += bytes;
    if (inlined_bytes_ <= max_inlined_bytes) return;
    fail("the model's functions take over {} once inlined", format_bytes(max_inlined_bytes));
  }

  const onnx::ModelProto& model_;
  ModelFunctions functions_;
  const HasPackage& has_package_;
  Lacks unread_;
  TensorReader tensors_;
  std::uint64_t calls_ = 0;
  std::uint64_t inlined_bytes_ = 0;
};

}  // namespace

Graph read_main_graph(const onnx::ModelProto& model, StoredData& data,
                      const HasPackage& has_package) {
  return GraphReader(model, data, has_package).read();
}

}  // namespace wgk::model

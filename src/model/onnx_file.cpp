// The only file that includes ONNX's generated header.
#include "model/onnx_file.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>
#include <utility>

#include <onnx-ml.pb.h>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/files.h"
#include "core/shape.h"

namespace wgk::model {
namespace {

/// Protobuf's own limit on a message.
constexpr std::uint64_t max_model_bytes = std::numeric_limits<std::int32_t>::max();

std::string domain_named(const std::string& domain) {
  return domain.empty() ? "ai.onnx" : domain;
}

template <typename Element, typename Numbers>
HostTensor tensor_of(Shape shape, const Numbers& numbers) {
  // Counted before anything is allocated, since a damaged file may claim any shape.
  if (std::cmp_not_equal(numbers.size(), element_count(shape))) {
    fail("shape {} has {} elements, but the file holds {}", format_shape(shape),
         element_count(shape), numbers.size());
  }
  HostTensor tensor(dtype_of<Element>(), std::move(shape));
  std::ranges::transform(numbers, tensor.elements<Element>().begin(), [](auto number) {
    if constexpr (std::is_same_v<Element, Float16>) {
      return Float16{static_cast<std::uint16_t>(number)};
    } else {
      return static_cast<Element>(number);
    }
  });
  return tensor;
}

HostTensor from_typed_fields(const onnx::TensorProto& proto, DType dtype, const Shape& shape) {
  switch (dtype) {
    case DType::float32:
      return tensor_of<float>(shape, proto.float_data());
    case DType::float16:
      return tensor_of<Float16>(shape, proto.int32_data());
    case DType::int32:
      return tensor_of<std::int32_t>(shape, proto.int32_data());
    case DType::int16:
      return tensor_of<std::int16_t>(shape, proto.int32_data());
    case DType::int8:
      return tensor_of<std::int8_t>(shape, proto.int32_data());
    case DType::uint32:
      return tensor_of<std::uint32_t>(shape, proto.uint64_data());
    case DType::uint8:
      return tensor_of<std::uint8_t>(shape, proto.int32_data());
    case DType::boolean:
      return tensor_of<bool>(shape, proto.int32_data());
    case DType::int64:
      break;
  }
  return tensor_of<std::int64_t>(shape, proto.int64_data());
}

HostTensor from_raw_data(std::string_view raw, DType dtype, const Shape& shape) {
  const std::uint64_t size_bytes = element_count(shape) * host_element_bytes(dtype);
  if (raw.size() != size_bytes) {
    fail("a {} tensor of shape {} takes {} bytes, but the file holds {}", dtype,
         format_shape(shape), size_bytes, raw.size());
  }
  if (dtype == DType::boolean) return tensor_of<bool>(shape, raw);
  HostTensor tensor(dtype, shape);
  std::ranges::copy(std::as_bytes(std::span(raw)), tensor.bytes().begin());
  return tensor;
}

class GraphReader {
 public:
  explicit GraphReader(const onnx::ModelProto& model) {
    for (const auto& opset : model.opset_import()) {
      opsets_[domain_named(opset.domain())] = opset.version();
    }
  }

  Graph read(const onnx::GraphProto& proto) && {
    for (const auto& input : proto.input()) {
      at_place("input " + input.name(), [&] { read_input(input); });
    }
    for (const auto& output : proto.output()) {
      graph_.outputs.push_back(output.name());
      at_place("output " + output.name(), [&] { read_type(output.type()); });
    }
    for (const auto& tensor : proto.initializer()) {
      at_place("initializer " + tensor.name(), [&] { read_initializer(tensor); });
    }
    if (!proto.sparse_initializer().empty()) graph_.unread.types.emplace("sparse tensor");
    for (const auto& node : proto.node()) {
      at_place(describe_node(graph_.nodes.size(), node.name()), [&] { read_node(node); });
    }
    return std::move(graph_);
  }

 private:
  std::optional<DType> read_dtype(int code) {
    const std::optional<DType> dtype = find_dtype_by_onnx_code(code);
    if (!dtype) graph_.unread.types.insert(onnx_type_name(code));
    return dtype;
  }

  /// Unset if the type is left out, or is one that wgk lacks.
  std::optional<DType> read_type(const onnx::TypeProto& type) {
    if (type.has_sequence_type()) graph_.unread.types.emplace("sequence");
    if (type.has_map_type()) graph_.unread.types.emplace("map");
    if (type.has_optional_type()) graph_.unread.types.emplace("optional");
    if (type.has_sparse_tensor_type()) graph_.unread.types.emplace("sparse tensor");
    const int code = type.tensor_type().elem_type();
    return code == onnx::TensorProto::UNDEFINED ? std::nullopt : read_dtype(code);
  }

  void read_input(const onnx::ValueInfoProto& proto) {
    const std::optional<DType> dtype = read_type(proto.type());
    if (!dtype) {
      if (graph_.unread.empty()) fail("it has no tensor type");
      return;
    }
    GraphInput& input = graph_.inputs.emplace_back(GraphInput{proto.name(), *dtype, {}});
    if (!proto.type().tensor_type().has_shape()) return;
    input.shape.emplace();
    for (const auto& axis : proto.type().tensor_type().shape().dim()) {
      // Some exporters write -1 for a size that the caller chooses.
      const bool is_fixed = axis.has_dim_value() && axis.dim_value() >= 0;
      input.shape->push_back(
          {is_fixed ? std::optional(axis.dim_value()) : std::nullopt, axis.dim_param()});
    }
  }

  std::optional<HostTensor> read_tensor(const onnx::TensorProto& proto) {
    const std::optional<DType> dtype = read_dtype(proto.data_type());
    if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
      graph_.unread.features.emplace("external data");
      return std::nullopt;
    }
    if (!dtype) return std::nullopt;
    const Shape shape(proto.dims().begin(), proto.dims().end());
    return proto.has_raw_data() ? from_raw_data(proto.raw_data(), *dtype, shape)
                                : from_typed_fields(proto, *dtype, shape);
  }

  void read_initializer(const onnx::TensorProto& proto) {
    const std::optional<HostTensor> tensor = read_tensor(proto);
    if (tensor && !graph_.initializers.emplace(proto.name(), *tensor).second) {
      fail("the name is used twice");
    }
  }

  std::optional<NodeAttribute> read_attribute(const onnx::AttributeProto& proto) {
    using Kind = NodeAttribute::Kind;
    switch (proto.type()) {
      case onnx::AttributeProto::FLOAT:
        return NodeAttribute{.tensor = tensor_of<float>({}, std::array{proto.f()})};
      case onnx::AttributeProto::INT:
        return NodeAttribute{.tensor = tensor_of<std::int64_t>({}, std::array{proto.i()})};
      case onnx::AttributeProto::FLOATS:
        return NodeAttribute{.tensor = tensor_of<float>({proto.floats_size()}, proto.floats())};
      case onnx::AttributeProto::INTS:
        return NodeAttribute{.tensor = tensor_of<std::int64_t>({proto.ints_size()}, proto.ints())};
      case onnx::AttributeProto::STRING:
        return NodeAttribute{.kind = Kind::text, .texts = {proto.s()}};
      case onnx::AttributeProto::STRINGS:
        return NodeAttribute{.kind = Kind::texts,
                             .texts = {proto.strings().begin(), proto.strings().end()}};
      case onnx::AttributeProto::TENSOR:
        if (auto tensor = read_tensor(proto.t())) {
          return NodeAttribute{.kind = Kind::tensor, .tensor = std::move(tensor)};
        }
        return std::nullopt;
      case onnx::AttributeProto::GRAPH:
        graph_.unread.features.emplace("subgraphs");
        return std::nullopt;
      case onnx::AttributeProto::SPARSE_TENSOR:
        graph_.unread.types.emplace("sparse tensor");
        return std::nullopt;
      case onnx::AttributeProto::UNDEFINED:
        fail("it has no type");
      default:
        graph_.unread.features.insert(fmt::format(
            "attributes of type {}", onnx::AttributeProto::AttributeType_Name(proto.type())));
        return std::nullopt;
    }
  }

  void read_node(const onnx::NodeProto& proto) {
    Node node{.name = proto.name(),
              .domain = domain_named(proto.domain()),
              .type = proto.op_type(),
              .inputs = {proto.input().begin(), proto.input().end()},
              .outputs = {proto.output().begin(), proto.output().end()}};
    if (node.type.empty()) fail("it names no operator");
    const auto opset = opsets_.find(node.domain);
    if (opset == opsets_.end()) {
      fail("the model imports no opset of the domain {}\n  the file may be cut short", node.domain);
    }
    node.opset = opset->second;
    for (const auto& attribute : proto.attribute()) {
      at_place("attribute " + attribute.name(), [&] {
        std::optional<NodeAttribute> value = read_attribute(attribute);
        if (value && !node.attributes.emplace(attribute.name(), std::move(*value)).second) {
          fail("it is given twice");
        }
      });
    }
    graph_.nodes.push_back(std::move(node));
  }

  std::map<std::string, std::int64_t> opsets_;
  Graph graph_;
};

}  // namespace

Graph parse_onnx(std::string_view bytes) {
  onnx::ModelProto model;
  if (bytes.size() > max_model_bytes ||
      !model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    fail("this is not an ONNX model, or it is damaged or cut short");
  }
  if (model.graph().output().empty()) {
    fail("this is not an ONNX model, or it is cut short: it has no graph with an output");
  }
  return GraphReader(model).read(model.graph());
}

Graph read_onnx_file(const std::filesystem::path& path) {
  const std::string bytes = read_file(path, max_model_bytes);
  return at_place(path.string(), [&] { return parse_onnx(bytes); });
}

std::string onnx_type_name(std::int64_t code) {
  if (code == onnx::TensorProto::DOUBLE) return "float64";
  if (!std::in_range<int>(code) || !onnx::TensorProto::DataType_IsValid(static_cast<int>(code))) {
    return fmt::format("data type {}", code);
  }
  std::string name(
      onnx::TensorProto::DataType_Name(static_cast<onnx::TensorProto::DataType>(code)));
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return name;
}

}  // namespace wgk::model

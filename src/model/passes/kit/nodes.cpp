#include "model/passes/kit/nodes.h"

#include <algorithm>
#include <utility>

#include "core/dtype.h"
#include "core/elements.h"

namespace wgk::model::passes {
namespace {

constexpr std::string_view onnx_domain = "ai.onnx";
constexpr std::int64_t latest_onnx_opset = 25;
/// Before this, operators broadcast by other rules.
constexpr std::int64_t earliest_onnx_opset = 7;

const HostTensor* numbers_named(const Node& node, std::string_view name) {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end()) return nullptr;
  const NodeAttribute& attribute = found->second;
  return attribute.kind == NodeAttribute::Kind::numbers && attribute.tensor ? &*attribute.tensor
                                                                            : nullptr;
}

const Name& name_at(const Names& names, std::size_t position) {
  static const Name absent;
  return position < names.size() ? names[position] : absent;
}

}  // namespace

bool is_opaque(const Node& node) {
  return node.package || (node.domain == onnx_domain && node.opset < earliest_onnx_opset);
}

bool has_subgraphs(const Node& node) {
  return std::ranges::any_of(node.attributes,
                             [](const auto& entry) { return entry.second.graph != nullptr; });
}

bool is_deterministic(const Node& node) {
  return !is_opaque(node) && !has_subgraphs(node) && !node.type.starts_with("Random") &&
         !is(node, "Dropout") && !is(node, "Bernoulli") && !is(node, "Multinomial");
}

std::string type_of(const Node& node) {
  return node.domain == onnx_domain ? node.type : node.operator_id();
}

bool is(const Node& node, std::string_view type) {
  if (!type.ends_with(node.type) || is_opaque(node)) return false;
  return type.size() == node.type.size() ? node.domain == onnx_domain : node.operator_id() == type;
}

const Name& input(const Node& node, std::size_t position) {
  return name_at(node.inputs, position);
}

const Name& output(const Node& node, std::size_t position) {
  return name_at(node.outputs, position);
}

bool has_one_output(const Node& node) {
  return !output(node).empty() &&
         std::ranges::count(node.outputs, Name()) == std::ssize(node.outputs) - 1;
}

std::optional<Integers> integers_attribute(const Node& node, std::string_view name) {
  const HostTensor* tensor = numbers_named(node, name);
  if (!tensor || is_floating(tensor->dtype())) return std::nullopt;
  return to_integers(*tensor);
}

std::int64_t integer_attribute(const Node& node, std::string_view name, std::int64_t fallback) {
  const auto values = integers_attribute(node, name);
  return values && values->size() == 1 ? values->front() : fallback;
}

double number_attribute(const Node& node, std::string_view name, double fallback) {
  const HostTensor* tensor = numbers_named(node, name);
  return tensor && tensor->element_count() == 1 ? to_numbers(*tensor).front() : fallback;
}

std::string text_attribute(const Node& node, std::string_view name, std::string_view fallback) {
  const auto found = node.attributes.find(name);
  const bool is_text = found != node.attributes.end() && found->second.texts.size() == 1;
  return is_text ? found->second.texts.front() : std::string(fallback);
}

NodeAttribute integer(std::int64_t value) {
  return {.tensor = HostTensor(Shape(), Integers{value})};
}

NodeAttribute integers(const Integers& values) {
  return {.tensor = HostTensor({std::ssize(values)}, values)};
}

NodeAttribute number(double value) {
  return {.tensor = make_tensor(DType::float32, {}, {value})};
}

NodeAttribute numbers(const std::vector<double>& values) {
  return {.tensor = make_tensor(DType::float32, {std::ssize(values)}, values)};
}

NodeAttribute text(std::string value) {
  return {.kind = NodeAttribute::Kind::text, .texts = {std::move(value)}};
}

Node make_node(std::string_view type, Names inputs, NodeAttributes attributes) {
  const std::size_t dot = type.rfind('.');
  const bool is_onnx = dot == std::string_view::npos;
  while (!inputs.empty() && inputs.back().empty()) inputs.pop_back();
  return {.domain = std::string(is_onnx ? onnx_domain : type.substr(0, dot)),
          .type = std::string(is_onnx ? type : type.substr(dot + 1)),
          .opset = is_onnx ? latest_onnx_opset : 1,
          .inputs = std::move(inputs),
          .attributes = std::move(attributes)};
}

Node make_cast(const Name& tensor, DType dtype) {
  return make_node("Cast", {tensor}, {{"to", integer(onnx_code(dtype))}});
}

Node with_input(Node node, std::size_t position, Name tensor) {
  if (position >= node.inputs.size()) node.inputs.resize(position + 1);
  node.inputs[position] = std::move(tensor);
  return node;
}

HostTensor make_tensor(DType dtype, Shape shape, const std::vector<double>& values) {
  HostTensor tensor(dtype, std::move(shape));
  write_elements(tensor, 0, values);
  return tensor;
}

}  // namespace wgk::model::passes

#include "model/model.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/shape.h"
#include "model/onnx_file.h"
#include "package/rules.h"
#include "plan/call.h"
#include "plan/parameters.h"

namespace wgk::model {
namespace {

using Names = std::set<std::string, std::less<>>;

/// A type can enter the middle of a graph through an attribute such as `to`.
void add_types_asked_for(const Node& node, Lacks& lacks) {
  if (node.domain != "ai.onnx") return;
  for (const std::string_view name : plan::dtype_attributes) {
    const auto found = node.attributes.find(name);
    if (found == node.attributes.end()) continue;
    const std::optional<HostTensor>& value = found->second.tensor;
    if (!value || value->dtype() != DType::int64 || value->element_count() != 1) continue;
    const std::int64_t code = value->elements<std::int64_t>().front();
    const bool is_held =
        std::in_range<int>(code) && find_dtype_by_onnx_code(static_cast<int>(code));
    if (code != 0 && !is_held) lacks.types.insert(onnx_type_name(code));
  }
}

void refuse_if_any(const Lacks& lacks) {
  if (lacks.empty()) return;
  std::string message = "the model needs what wgk lacks";
  const auto list = [&](std::string_view kind, const std::set<std::string>& names) {
    if (!names.empty()) message += fmt::format("\n  {}: {}", kind, fmt::join(names, ", "));
  };
  list("operators", lacks.operators);
  list("types", lacks.types);
  list("features", lacks.features);
  fail("{}", message);
}

/// Adds the node's outputs to `known`, which must have its inputs.
void connect(const Node& node, Names& known) {
  for (const std::string& name : node.inputs) {
    if (name.empty() || known.contains(name)) continue;
    fail("it reads \"{}\", which is no input, initializer or output of an earlier node", name);
  }
  for (const std::string& name : node.outputs) {
    if (!name.empty() && !known.insert(name).second) {
      fail("it writes \"{}\", which already has a value", name);
    }
  }
}

void require_at_most(std::size_t limit, const std::vector<std::string>& names,
                     std::string_view kind, const Node& node) {
  if (names.size() <= limit) return;
  fail("it has {} {}, but {} has at most {} in opset {}", names.size(), kind, node.operator_id(),
       limit, node.opset);
}

HostTensor held_value(const Node& node) {
  if (node.attributes.size() != 1 || node.outputs.size() != 1) {
    fail("{} must have one attribute and one output", node.operator_id());
  }
  const auto& [name, attribute] = *node.attributes.begin();
  if (!attribute.tensor) fail("attribute {} is text, expected numbers or a tensor", name);
  return *attribute.tensor;
}

void add_node(Model& model, Node node, const std::string& place) {
  package::PackagePtr package = package::find_builtin(node.operator_id());
  const package::NodeMapping& mapping = package->rules().onnx.for_opset(node.opset);
  if (mapping.variadic != package::NodeMapping::Variadic::inputs) {
    require_at_most(mapping.inputs.size(), node.inputs, "inputs", node);
  }
  if (mapping.variadic != package::NodeMapping::Variadic::outputs) {
    require_at_most(mapping.outputs.size(), node.outputs, "outputs", node);
  }
  if (mapping.is_constant) {
    const HostTensor value = held_value(node);
    model.constants.emplace(node.outputs.front(), value);
  } else {
    model.steps.push_back({std::move(node), place, std::move(package), &mapping, {}});
  }
}

void mark_last_uses(Model& model) {
  Names used_later(model.outputs.begin(), model.outputs.end());
  for (Step& step : std::views::reverse(model.steps)) {
    for (const auto* names : {&step.node.inputs, &step.node.outputs}) {
      for (const std::string& name : *names) {
        if (used_later.insert(name).second) step.last_uses.push_back(name);
      }
    }
  }
}

/// "float32 [batch, 3, ?]"
std::string describe_type(const GraphInput& input) {
  if (!input.shape) return std::string(to_string(input.dtype));
  std::vector<std::string> sizes;
  for (const auto& [size, symbol] : *input.shape) {
    sizes.push_back(size ? std::to_string(*size) : symbol.empty() ? "?" : symbol);
  }
  return fmt::format("{} [{}]", input.dtype, fmt::join(sizes, ", "));
}

bool fits(const GraphInput& input, const HostTensor& tensor) {
  const auto allows = [](const Dimension& axis, std::int64_t size) {
    return axis.size.value_or(size) == size;
  };
  return input.dtype == tensor.dtype() &&
         (!input.shape || std::ranges::equal(*input.shape, tensor.shape(), allows));
}

}  // namespace

Lacks find_lacks(const Graph& graph) {
  Lacks lacks = graph.unread;
  for (const Node& node : graph.nodes) {
    if (!package::find_builtin(node.operator_id())) lacks.operators.insert(node.operator_id());
    add_types_asked_for(node, lacks);
  }
  return lacks;
}

Model make_model(Graph graph) {
  refuse_if_any(find_lacks(graph));
  Model model{std::move(graph.inputs), std::move(graph.outputs), std::move(graph.initializers), {}};

  Names known;
  for (const GraphInput& input : model.inputs) {
    if (!known.insert(input.name).second) fail("input {} is declared twice", input.name);
  }
  for (const auto& [name, tensor] : model.constants) known.insert(name);
  for (std::size_t position = 0; position < graph.nodes.size(); ++position) {
    Node& node = graph.nodes[position];
    const std::string place = describe_node(position, node.name);
    at_place(place, [&] {
      connect(node, known);
      add_node(model, std::move(node), place);
    });
  }
  for (const std::string& name : model.outputs) {
    if (name.empty() || !known.contains(name)) fail("nothing makes the output \"{}\"", name);
  }
  mark_last_uses(model);
  return model;
}

void check_inputs(const Model& model, const HostTensors& inputs) {
  const std::vector<std::string> names = package::names_of(model.inputs);
  if (names.empty() && !inputs.empty()) fail("the model takes no inputs");
  for (const auto& [name, tensor] : inputs) plan::require_known("input", name, names);
  for (const GraphInput& input : model.inputs) {
    const auto given = inputs.find(input.name);
    if (given == inputs.end()) {
      if (model.constants.contains(input.name)) continue;
      fail("input {} is missing\n  the model takes it as {}", input.name, describe_type(input));
    }
    if (fits(input, given->second)) continue;
    fail("input {} is {} {}, but the model takes {}", input.name, given->second.dtype(),
         format_shape(given->second.shape()), describe_type(input));
  }
}

}  // namespace wgk::model

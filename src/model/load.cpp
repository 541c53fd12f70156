#include "model/load.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/shape.h"
#include "hub/open_package.h"
#include "model/builtins.h"
#include "model/open_model.h"
#include "model/quantized_operators.h"
#include "model/session/control_flow.h"
#include "model/step.h"
#include "plan/call.h"
#include "plan/parameters.h"

namespace wgk::model {
namespace {

/// The names that have values in a graph, and in those around it.
struct KnownNames {
  std::set<std::string, std::less<>> own;
  const KnownNames* outer = nullptr;

  [[nodiscard]] bool contains(const std::string& name) const {
    return own.contains(name) || (outer != nullptr && outer->contains(name));
  }
};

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

void add_lacks_of_nodes(const Graph& graph, Lacks& lacks) {
  for (const Node& node : graph.nodes) {
    if (!is_control_flow(node) && !package_of(node)) lacks.operators.insert(node.operator_id());
    add_types_asked_for(node, lacks);
    for (const auto& [name, attribute] : node.attributes) {
      if (attribute.graph) add_lacks_of_nodes(*attribute.graph, lacks);
    }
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

void bind_packages(Graph& graph, const Packages& packages) {
  for (Node& node : graph.nodes) {
    const auto found = packages.find(node.operator_id());
    if (found != packages.end()) node.package = found->second;
    for (auto& [name, attribute] : node.attributes) {
      if (!attribute.graph) continue;
      Graph inner = *attribute.graph;
      bind_packages(inner, packages);
      attribute.graph = std::make_shared<const Graph>(std::move(inner));
    }
  }
}

void check_structure(const Graph& graph, const KnownNames* outer);

/// Adds the node's outputs to `known`, which must have its inputs.
void check_node(const Node& node, KnownNames& known) {
  for (const std::string& name : node.inputs) {
    if (name.empty() || known.contains(name)) continue;
    fail("it reads \"{}\", which is no input, initializer or output of an earlier node", name);
  }
  for (const auto& entry : node.attributes) {
    if (!entry.second.graph) continue;
    at_place(entry.first, [&] { check_structure(*entry.second.graph, &known); });
  }
  for (const std::string& name : node.outputs) {
    if (!name.empty() && !known.own.insert(name).second) {
      fail("it writes \"{}\", which already has a value", name);
    }
  }
  if (is_control_flow(node)) {
    at_place(node.operator_id(), [&] { check_control_flow(node); });
  } else if (const Step step = make_step(node); step.mapping->is_constant) {
    std::ignore = held_value(step);
  }
}

void check_structure(const Graph& graph, const KnownNames* outer) {
  KnownNames known{.outer = outer};
  for (const GraphInput& input : graph.inputs) {
    if (!known.own.insert(input.name).second) fail("input {} is declared twice", input.name);
  }
  for (const auto& [name, tensor] : graph.initializers) known.own.insert(name);
  for (std::size_t position = 0; position < graph.nodes.size(); ++position) {
    const Node& node = graph.nodes[position];
    at_place(describe_node(node.position.value_or(position), node.name),
             [&] { check_node(node, known); });
  }
  for (const std::string& name : graph.outputs) {
    if (name.empty() || !known.contains(name)) fail("nothing makes the output \"{}\"", name);
  }
}

TensorDeclaration declare(const std::string& name, const DeclaredType& type) {
  TensorDeclaration declaration{.name = name, .dtype = type.dtype};
  if (!type.shape) return declaration;
  declaration.shape.emplace();
  for (const auto& [size, symbol] : *type.shape) declaration.shape->push_back({size, symbol});
  return declaration;
}

/// "float32 [batch, 3, ?]"
std::string describe_type(const TensorDeclaration& input) {
  if (!input.shape) return std::string(to_string(*input.dtype));
  std::vector<std::string> sizes;
  for (const auto& [size, symbol] : *input.shape) {
    sizes.push_back(size ? std::to_string(*size) : symbol.empty() ? "?" : symbol);
  }
  return fmt::format("{} [{}]", *input.dtype, fmt::join(sizes, ", "));
}

void check_input(const TensorDeclaration& input, DType dtype, const Shape& shape) {
  const auto allows = [](const AxisSize& axis, std::int64_t size) {
    return axis.size.value_or(size) == size;
  };
  if (input.dtype == dtype && (!input.shape || std::ranges::equal(*input.shape, shape, allows))) {
    return;
  }
  fail("input {} is {} {}, but the model takes {}", input.name, dtype, format_shape(shape),
       describe_type(input));
}

Packages open_packages(const ModelOptions& options,
                       const std::function<void(std::string_view)>& warn) {
  LoadOptions load = options.load;
  load.revision.clear();
  Packages packages;
  for (const std::string& name : options.packages) {
    const package::PackagePtr package = hub::open_package(name, load);
    if (!packages.emplace(package->id(), package).second) {
      fail("{}: another of the given packages also has the id {}", name, package->id());
    }
    std::ranges::for_each(package->warnings(), warn);
  }
  return packages;
}

HasPackage served_by(const Packages& packages) {
  return [&](std::string_view id) { return packages.contains(id) || has_builtin(id); };
}

}  // namespace

Lacks find_lacks(const Graph& graph) {
  Lacks lacks = graph.unread;
  add_lacks_of_nodes(graph, lacks);
  return lacks;
}

CheckedGraph check_graph(std::string name, Graph graph, Packages packages) {
  at_place(name, [&] {
    lower_quantized_operators(graph, served_by(packages));
    if (!packages.empty()) bind_packages(graph, packages);
    preload_builtins(graph);
    refuse_if_any(find_lacks(graph));
    check_structure(graph, nullptr);
  });
  std::vector<TensorDeclaration> inputs;
  for (const GraphInput& input : graph.inputs) {
    inputs.push_back(declare(input.name, {input.dtype, input.shape}));
    inputs.back().has_default = graph.initializers.contains(input.name);
  }
  std::vector<TensorDeclaration> outputs;
  for (const std::string& output : graph.outputs) {
    const auto type = graph.declared_types.find(output);
    outputs.push_back(
        declare(output, type != graph.declared_types.end() ? type->second : DeclaredType{}));
  }
  return {std::move(name), std::move(graph), std::move(packages), std::move(inputs),
          std::move(outputs)};
}

CheckedGraph load_graph(std::string_view name, const ModelOptions& options,
                        const std::function<void(std::string_view)>& warn) {
  Packages packages = open_packages(options, warn);
  Graph graph = open_model(name, options.load, served_by(packages), warn);
  return check_graph(std::string(name), std::move(graph), std::move(packages));
}

CheckedGraph load_graph_from_bytes(std::string_view bytes, const ModelOptions& options,
                                   const std::function<void(std::string_view)>& warn) {
  const std::string name = "the model";
  Packages packages = open_packages(options, warn);
  Graph graph = at_place(name, [&] { return parse_onnx(bytes, served_by(packages)); });
  return check_graph(name, std::move(graph), std::move(packages));
}

void check_inputs(const std::vector<TensorDeclaration>& declared, const Inputs& given) {
  if (declared.empty() && !given.empty()) fail("the model takes no inputs");
  const auto is_given = [&](const TensorDeclaration& input) { return given.contains(input.name); };
  if (std::cmp_not_equal(std::ranges::count_if(declared, is_given), given.size())) {
    for (const auto& [name, tensor] : given) {
      plan::require_known("input", name, package::names_of(declared));
    }
  }
  for (const TensorDeclaration& input : declared) {
    if (const auto found = given.find(input.name); found != given.end()) {
      std::visit([&](const auto& tensor) { check_input(input, tensor.dtype(), tensor.shape()); },
                 found->second);
    } else if (!input.has_default) {
      fail("input {} is missing\n  the model takes it as {}", input.name, describe_type(input));
    }
  }
}

}  // namespace wgk::model

#include "package/node_mapping.h"

#include <algorithm>
#include <charconv>

#include "core/fail.h"
#include "core/suggest.h"
#include "package/node.h"

namespace wgk::package {
namespace {

std::string declared_port(const Node& node, std::string name, std::string_view kind,
                          const std::vector<std::string>& ports) {
  if (std::ranges::count(ports, name) == 0) {
    node.refuse(
        fmt::format("the manifest has no {} \"{}\"{}", kind, name, did_you_mean(name, ports)));
  }
  return name;
}

std::vector<NodeInput> read_node_inputs(const Node& node, const Manifest& manifest) {
  std::vector<NodeInput> inputs;
  for (const Node& item : node.items(max_tensors)) {
    const std::string text = item.text();
    NodeInput input;
    if (text.starts_with('@')) {
      if (text.size() == 1) item.refuse("the name of an attribute must follow the \"@\"");
      input = {NodeInput::Use::attribute, text.substr(1)};
    } else if (!text.empty()) {
      input = {NodeInput::Use::port, declared_port(item, text, "input", names_of(manifest.inputs))};
    }
    const auto is_same = [&](const NodeInput& other) {
      return other.use == input.use && other.name == input.name;
    };
    if (!text.empty() && std::ranges::any_of(inputs, is_same)) {
      item.refuse(fmt::format("\"{}\" is listed twice", text));
    }
    inputs.push_back(std::move(input));
  }
  return inputs;
}

std::vector<std::string> read_node_outputs(const Node& node, const Manifest& manifest) {
  std::vector<std::string> outputs;
  for (const Node& item : node.items(max_tensors)) {
    std::string name = declared_port(item, item.text(), "output", names_of(manifest.outputs));
    if (std::ranges::count(outputs, name) > 0) {
      item.refuse(fmt::format("\"{}\" is listed twice", name));
    }
    outputs.push_back(std::move(name));
  }
  return outputs;
}

std::vector<Derive> read_named_formulas(const Node& node) {
  std::vector<Derive> formulas;
  for (const Node& member : node.members(max_tensors)) {
    formulas.push_back({member.key(), Formula(member)});
  }
  return formulas;
}

NodeMapping::Variadic read_variadic_side(const Node& node) {
  if (node.text() == "inputs") return NodeMapping::Variadic::inputs;
  if (node.text() != "outputs") node.refuse(R"(expected "inputs" or "outputs")");
  return NodeMapping::Variadic::outputs;
}

/// `mapping`, with each key that `node` has in place of its own.
NodeMapping with_keys_of(const Node& node, NodeMapping mapping, const Manifest& manifest) {
  if (node["inputs"]) mapping.inputs = read_node_inputs(node["inputs"], manifest);
  if (node["outputs"]) mapping.outputs = read_node_outputs(node["outputs"], manifest);
  if (node["attrs"]) mapping.attrs = read_named_formulas(node["attrs"]);
  mapping.is_constant = node["constant"].flag_or(mapping.is_constant);
  if (const Node reshape = node["reshape"]) {
    std::vector<std::string> ports = names_of(manifest.inputs);
    for (const Port& output : manifest.outputs) ports.push_back(output.name);
    mapping.reshapes = read_named_formulas(reshape);
    for (const Derive& entry : mapping.reshapes) declared_port(reshape, entry.name, "port", ports);
  }
  if (const Node views = node["view"]) {
    mapping.views.clear();
    for (const Node& view : views.members(max_tensors)) {
      mapping.views[declared_port(views, view.key(), "output", names_of(manifest.outputs))] =
          declared_port(view, view.text(), "input", names_of(manifest.inputs));
    }
  }
  if (node["variadic"]) mapping.variadic = read_variadic_side(node["variadic"]);
  // Or the calls would never get through the node's tensors.
  if ((mapping.variadic == NodeMapping::Variadic::inputs && mapping.inputs.size() < 2) ||
      (mapping.variadic == NodeMapping::Variadic::outputs && mapping.outputs.empty())) {
    node.refuse("there are too few ports for a variadic node");
  }
  return mapping;
}

std::int64_t read_opset_bound(const Node& node) {
  const std::string& key = node.key();
  std::int64_t opset = 0;
  std::from_chars(key.data(), key.data() + key.size(), opset);
  if (opset < 1 || std::to_string(opset) != key) {
    node.refuse("the key must be an opset, such as \"13\"");
  }
  return opset;
}

}  // namespace

const NodeMapping& NodeMappings::for_opset(std::int64_t opset) const {
  const auto older = before.upper_bound(opset);
  return older != before.end() ? older->second : latest;
}

NodeMapping ports_in_order(const Manifest& manifest) {
  NodeMapping mapping{.outputs = names_of(manifest.outputs)};
  for (const Port& port : manifest.inputs) {
    mapping.inputs.push_back({NodeInput::Use::port, port.name});
  }
  return mapping;
}

NodeMappings read_node_mappings(const Node& node, const Manifest& manifest) {
  node.expect_keys(
      {"inputs", "outputs", "attrs", "reshape", "view", "constant", "variadic", "before"});
  NodeMappings mappings{.latest = with_keys_of(node, ports_in_order(manifest), manifest)};
  for (const Node& older : node["before"].members(max_tensors)) {
    older.expect_keys({"inputs", "outputs", "attrs", "reshape", "view", "constant", "variadic"});
    mappings.before[read_opset_bound(older)] = with_keys_of(older, mappings.latest, manifest);
  }
  return mappings;
}

}  // namespace wgk::package

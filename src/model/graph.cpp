#include "model/graph.h"

namespace wgk::model {
namespace {

void add_outer_names(const Graph& graph, std::set<std::string>& names) {
  std::set<std::string> own;
  for (const GraphInput& input : graph.inputs) own.insert(input.name);
  for (const auto& [name, tensor] : graph.initializers) own.insert(name);
  for (const Node& node : graph.nodes) {
    for (const std::string& name : names_read_by(node)) {
      if (!own.contains(name)) names.insert(name);
    }
    own.insert(node.outputs.begin(), node.outputs.end());
  }
  for (const std::string& name : graph.outputs) {
    if (!own.contains(name)) names.insert(name);
  }
}

}  // namespace

std::set<std::string> names_read_by(const Node& node) {
  std::set<std::string> names(node.inputs.begin(), node.inputs.end());
  for (const auto& [name, attribute] : node.attributes) {
    if (attribute.graph) add_outer_names(*attribute.graph, names);
  }
  names.erase("");
  return names;
}

}  // namespace wgk::model

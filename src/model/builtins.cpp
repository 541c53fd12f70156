#include "model/builtins.h"

#include <algorithm>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "core/parallel.h"
#include "package/package.h"

namespace wgk::model {
namespace {

void add_builtin_ids(const Graph& graph, std::set<std::string>& ids) {
  for (const Node& node : graph.nodes) {
    if (!node.package && has_builtin(node.operator_id())) ids.insert(node.operator_id());
    for (const auto& [name, attribute] : node.attributes) {
      if (attribute.graph) add_builtin_ids(*attribute.graph, ids);
    }
  }
}

}  // namespace

bool has_builtin(std::string_view operator_id) {
  static const std::vector<std::string> sorted_ids = package::builtin_ids();
  return std::binary_search(sorted_ids.begin(), sorted_ids.end(), operator_id);
}

void preload_builtins(const Graph& graph) {
  std::set<std::string> ids;
  add_builtin_ids(graph, ids);
  const std::vector<std::string> listed(ids.begin(), ids.end());
  parallel_for(listed.size(),
               [&](std::size_t index) { std::ignore = package::find_builtin(listed[index]); });
}

}  // namespace wgk::model

#include "model/builtins.h"

#include <algorithm>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "core/parallel.h"
#include "package/package.h"

namespace wgk::model {
namespace {

/// What the passes mostly make of an operator. These take long to parse, so they are begun early.
constexpr std::pair<std::string_view, std::string_view> fused_forms[] = {
    {"Conv", "com.microsoft.FusedConv"},
    {"Gemm", "com.microsoft.FusedMatMul"},
    {"MatMul", "com.microsoft.FusedMatMul"},
    {"Softmax", "com.microsoft.MultiHeadAttention"},
};

void add_builtin_ids(const Graph& graph, std::set<std::string>& ids) {
  for (const Node& node : graph.nodes) {
    if (!node.package && has_builtin(node.operator_id())) ids.insert(node.operator_id());
    for (const auto& [type, fused] : fused_forms) {
      if (node.type == type) ids.emplace(fused);
    }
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

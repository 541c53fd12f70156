#include "model/onnx/node_order.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "core/fail.h"

namespace wgk::model {
namespace {

using NodeLists = std::vector<std::vector<std::size_t>>;

/// For each node, those that it waits for. Names with no writer or two are refused later.
NodeLists writers_of_inputs(const std::vector<Node>& nodes) {
  std::unordered_map<std::string_view, std::size_t> writer_of;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    for (const std::string& name : nodes[index].outputs) writer_of.emplace(name, index);
  }
  NodeLists writers(nodes.size());
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    for (const std::string& name : names_read_by(nodes[index])) {
      const auto writer = writer_of.find(name);
      if (writer != writer_of.end()) writers[index].push_back(writer->second);
    }
  }
  return writers;
}

/// A node that still waits may only be downstream of the cycle, so this walks back into it.
std::size_t node_in_cycle(const NodeLists& writers, const std::vector<std::size_t>& awaited) {
  const auto waits = [&](std::size_t index) { return awaited[index] > 0; };
  std::size_t index = 0;
  while (!waits(index)) ++index;
  for (std::vector<bool> seen(writers.size()); !seen[index];) {
    seen[index] = true;
    index = *std::ranges::find_if(writers[index], waits);
  }
  return index;
}

}  // namespace

void put_in_running_order(std::vector<Node>& nodes) {
  const NodeLists writers = writers_of_inputs(nodes);
  NodeLists readers(nodes.size());
  std::vector<std::size_t> awaited(nodes.size());
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    for (const std::size_t writer : writers[index]) readers[writer].push_back(index);
    awaited[index] = writers[index].size();
    if (awaited[index] == 0) ready.push(index);
  }

  std::vector<Node> ordered;
  ordered.reserve(nodes.size());
  while (!ready.empty()) {
    const std::size_t index = ready.top();
    ready.pop();
    ordered.push_back(std::move(nodes[index]));
    for (const std::size_t reader : readers[index]) {
      if (--awaited[reader] == 0) ready.push(reader);
    }
  }
  if (ordered.size() < nodes.size()) {
    const Node& node = nodes[node_in_cycle(writers, awaited)];
    fail("{}: it depends on its own output, so the graph has a cycle",
         describe_node(node.position.value_or(0), node.name));
  }
  nodes = std::move(ordered);
}

}  // namespace wgk::model

#include "passes/rewriting.h"

#include <set>

#include <fmt/ranges.h>

#include "model/passes/kit/match.h"

namespace wgk::testing {

std::string work_of(const model::Graph& graph) {
  std::set<std::string> data;
  for (const model::GraphInput& input : graph.inputs) data.insert(input.name);
  std::vector<std::string> types;
  for (const model::Node& node : graph.nodes) {
    const auto is_data = [&](const std::string& name) { return data.contains(name); };
    if (node.type == "Shape" || std::ranges::none_of(names_read_by(node), is_data)) continue;
    data.insert(node.outputs.begin(), node.outputs.end());
    if (model::passes::is_view(node) || node.type == "Identity") continue;
    std::vector<std::string> parts;
    if (node.fused_from) {
      for (const model::Node& part : node.fused_from->nodes) parts.push_back(part.type);
    }
    types.push_back(parts.empty() ? node.type : fmt::format("({})", fmt::join(parts, " ")));
  }
  return fmt::format("{}", fmt::join(types, " "));
}

model::Graph optimised(std::string_view text, const NamedSizes& sizes,
                       const model::passes::Target& target) {
  SCOPED_TRACE(text);
  const model::Graph before = GraphText::parse(text);
  model::Graph after = model::passes::optimise(before, target);
  EXPECT_EQ(after.outputs, before.outputs);
  const NamedTensors inputs = seeded_inputs(before, sizes);
  const std::vector<HostTensor> want = run_on_host(before, inputs);
  const std::vector<HostTensor> got = run_on_host(after, inputs);
  for (std::size_t position = 0; position < want.size(); ++position) {
    expect_close(got.at(position), want[position]);
  }
  return after;
}

std::string changed(std::string text, std::string_view from, std::string_view to) {
  EXPECT_NE(text.find(from), std::string::npos) << from;
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace wgk::testing

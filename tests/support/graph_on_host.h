#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "core/elements.h"
#include "model/host_evaluation.h"
#include "support/graph_text.h"

namespace wgk::testing {

/// The graph's outputs by the CPU reference, node by node. It knows If, but no loop.
inline std::vector<HostTensor> run_on_host(const model::Graph& graph, NamedTensors known) {
  known.insert(graph.initializers.begin(), graph.initializers.end());
  for (const model::Node& node : graph.nodes) {
    model::HostValues values;
    for (const std::string& name : node.inputs) {
      values.push_back(name.empty() ? std::nullopt : std::optional(known.at(name)));
    }
    if (node.type == "If") {
      const char* branch = to_numbers(*values[0])[0] != 0 ? "then_branch" : "else_branch";
      const auto results = run_on_host(*node.attributes.at(branch).graph, known);
      values.assign(results.begin(), results.end());
    } else {
      values = model::evaluate_on_host(node, values);
    }
    for (std::size_t position = 0; position < values.size(); ++position) {
      if (!values[position]) continue;
      EXPECT_TRUE(known.emplace(node.outputs[position], *values[position]).second)
          << node.outputs[position] << " is written twice";
    }
  }
  std::vector<HostTensor> outputs;
  outputs.reserve(graph.outputs.size());
  for (const std::string& name : graph.outputs) outputs.push_back(known.at(name));
  return outputs;
}

/// Allows some tens of roundings, relative to the element or to 1.
inline void expect_close(const HostTensor& got, const HostTensor& want,
                         std::optional<DType> computed_in = {}) {
  ASSERT_EQ(got.dtype(), want.dtype());
  ASSERT_EQ(got.shape(), want.shape());
  const double step = computed_in.value_or(want.dtype()) == DType::float16 ? 0x1p-7 : 0x1p-16;
  const double tolerance = is_floating(want.dtype()) ? step : 0;
  const std::vector<double> found = to_numbers(got);
  const std::vector<double> expected = to_numbers(want);
  for (std::size_t index = 0; index < found.size(); ++index) {
    if (found[index] == expected[index] ||
        (std::isnan(found[index]) && std::isnan(expected[index])))
      continue;
    ASSERT_NEAR(found[index], expected[index],
                tolerance * std::clamp(std::abs(expected[index]), 1.0, 1e38))
        << "element " << index;
  }
}

}  // namespace wgk::testing

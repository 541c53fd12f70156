#include "model/variadic.h"

#include <algorithm>
#include <utility>

#include "core/fail.h"

namespace wgk::model {
namespace {

template <typename T>
std::vector<T> group_from(const std::vector<T>& all, std::size_t first, std::size_t most) {
  const auto begin = all.begin() + static_cast<std::ptrdiff_t>(first);
  return {begin, begin + static_cast<std::ptrdiff_t>(std::min(most, all.size() - first))};
}

void require_all_named(const std::vector<std::string>& names, std::string_view kind) {
  const auto gap = std::ranges::find(names, "");
  if (gap != names.end()) fail("its {} {} has no name", kind, gap - names.begin());
}

/// Each round replaces every group of values by its result, until one is left.
NodeValues reduce_inputs(const Step& step, NodeValues values, const RunCall& run_call) {
  require_all_named(step.node.inputs, "input");
  require_all_named(step.node.outputs, "output");
  if (step.node.outputs.size() != 1) fail("it must have one output");
  const std::size_t ports = step.mapping->inputs.size();
  for (int round = 0; values.size() > 1; ++round) {
    const lang::Object group{{"total", step.node.inputs.size()}, {"round", round}};
    NodeValues results;
    for (std::size_t first = 0; first < values.size(); first += ports) {
      results.push_back(run_call(step, group_from(values, first, ports), group).front());
    }
    values = std::move(results);
  }
  return values;
}

NodeValues collect_outputs(const Step& step, const NodeValues& inputs, const RunCall& run_call) {
  require_all_named(step.node.outputs, "output");
  Step part = step;
  NodeValues outputs;
  Shape sizes_before;
  while (outputs.size() < step.node.outputs.size()) {
    part.node.outputs = group_from(step.node.outputs, outputs.size(), step.mapping->outputs.size());
    const lang::Object group{{"total", step.node.outputs.size()},
                             {"first", outputs.size()},
                             {"sizesBefore", lang::Value::list_of(sizes_before)}};
    for (const std::optional<Value>& output : run_call(part, inputs, group)) {
      outputs.push_back(output);
      if (!output) continue;
      const Shape& shape = output->shape();
      sizes_before.resize(shape.size());
      std::ranges::transform(sizes_before, shape, sizes_before.begin(), std::plus<>());
    }
  }
  return outputs;
}

}  // namespace

NodeValues run_in_groups(const Step& step, const NodeValues& inputs, const RunCall& run_call) {
  if (inputs.size() > step.mapping->inputs.size()) return reduce_inputs(step, inputs, run_call);
  if (step.node.outputs.size() > step.mapping->outputs.size()) {
    return collect_outputs(step, inputs, run_call);
  }
  return run_call(step, inputs, lang::Value::none());
}

}  // namespace wgk::model

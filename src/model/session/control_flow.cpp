#include "model/session/control_flow.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "model/session/slices.h"

namespace wgk::model {
namespace {

using ValueList = std::vector<Value>;

/// Scan's first version has an input of lengths, and a batch axis on every tensor.
bool is_batched_scan(const Node& node) {
  return node.opset < 9;
}

const Graph& subgraph_in(const Node& node, std::string_view name) {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end() || !found->second.graph) {
    fail("attribute {} must be a graph", name);
  }
  return *found->second.graph;
}

/// Empty if the node leaves the attribute out.
std::vector<std::int64_t> integers_in(const Node& node, std::string_view name) {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end()) return {};
  const std::optional<HostTensor>& tensor = found->second.tensor;
  if (!tensor || tensor->dtype() != DType::int64) fail("attribute {} must be integers", name);
  return to_integers(*tensor);
}

/// The attribute's entry for one of `count` tensors, or 0.
std::int64_t entry_in(const Node& node, std::string_view name, std::size_t index,
                      std::size_t count) {
  const std::vector<std::int64_t> entries = integers_in(node, name);
  if (entries.empty()) return 0;
  if (entries.size() != count) {
    fail("attribute {} has {} values, but needs {}", name, entries.size(), count);
  }
  return entries[index];
}

std::size_t axis_in(const Node& node, std::string_view name, std::size_t index, std::size_t count,
                    const Shape& shape) {
  const std::int64_t axis = entry_in(node, name, index, count);
  const auto rank = std::ssize(shape);
  if (axis < -rank || axis >= rank) {
    fail("{} gives the axis {} for a tensor of shape {}", name, axis, format_shape(shape));
  }
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

void require_count(std::string_view what, std::size_t found, std::size_t least, std::size_t most) {
  if (found < least) fail("it has {} {}, but needs {}", found, what, least);
  if (found > most) fail("it has {} {}, but may have only {}", found, what, most);
}

void check_body(const Node& node, std::string_view name, std::size_t inputs,
                std::size_t least_outputs) {
  const Graph& body = subgraph_in(node, name);
  at_place(name, [&] {
    require_count("inputs", body.inputs.size(), inputs, inputs);
    require_count("outputs", body.outputs.size(), least_outputs, body.outputs.size());
  });
}

void require_named_from(const Node& node, std::size_t first) {
  for (std::size_t position = first; position < node.inputs.size(); ++position) {
    if (node.inputs[position].empty()) fail("its input {} has no name", position);
  }
}

std::size_t count_scanned_inputs(const Node& node) {
  const std::vector<std::int64_t> count = integers_in(node, "num_scan_inputs");
  const auto most = std::ssize(node.inputs) - (is_batched_scan(node) ? 1 : 0);
  if (count.size() != 1 || count.front() < 1 || count.front() > most) {
    fail("attribute num_scan_inputs must be from 1 to the number of inputs");
  }
  return static_cast<std::size_t>(count.front());
}

template <typename Element>
Element only_element(const Value& value, std::string_view what) {
  if (value.dtype() != dtype_of<Element>() || element_count(value.shape()) != 1) {
    fail("{} is {} {}, but must be one {}", what, value.dtype(), format_shape(value.shape()),
         dtype_of<Element>());
  }
  return value.on_host().elements<Element>().front();
}

/// A constant would be folded into the body's plan, and so give each iteration a plan of its own.
Value as_variable(const Value& value) {
  return value.constant() ? Value(value.on_host()) : value;
}

ValueList variables_from(const NodeValues& inputs, std::size_t first) {
  ValueList values;
  for (std::size_t position = first; position < inputs.size(); ++position) {
    values.push_back(as_variable(*inputs[position]));
  }
  return values;
}

/// The outputs of a body's iterations: the carried ones from the last, the others from all.
class Iterations {
 public:
  /// The body's first `skipped` outputs are neither.
  Iterations(const Instruction& instruction, ValueList carried, std::size_t skipped)
      : types_(instruction.bodies.at("body").output_types),
        carried_(std::move(carried)),
        skipped_(skipped),
        slices_(types_.size() - skipped - carried_.size()) {}

  [[nodiscard]] const ValueList& carried() const { return carried_; }
  [[nodiscard]] std::size_t scan_output_count() const { return slices_.size(); }

  void add(const ValueList& outputs) {
    auto next = outputs.begin() + static_cast<std::ptrdiff_t>(skipped_);
    for (Value& value : carried_) value = as_variable(*next++);
    for (ValueList& slices : slices_) slices.push_back(*next++);
  }

  [[nodiscard]] Value scan_output(runtime::Session& session, std::size_t index, bool reversed) {
    ValueList slices = std::move(slices_[index]);
    if (reversed) std::ranges::reverse(slices);
    if (!slices.empty()) return stack_slices(session, slices);

    const DeclaredType& type = types_[skipped_ + carried_.size() + index];
    if (!type.dtype) fail("it ran no iteration, and scan output {} declares no type", index);
    Shape shape{0};
    for (const Dimension& axis : type.shape.value_or(std::vector<Dimension>{})) {
      shape.push_back(axis.size.value_or(0));
    }
    return Value(HostTensor(*type.dtype, shape));
  }

 private:
  const std::vector<DeclaredType>& types_;
  ValueList carried_;
  std::size_t skipped_;
  std::vector<ValueList> slices_;
};

ValueList run_loop(const Instruction& instruction, const NodeValues& inputs,
                   const RunBody& run_body, runtime::Session& session) {
  const std::int64_t trips = inputs[0] ? only_element<std::int64_t>(*inputs[0], "the trip count")
                                       : std::numeric_limits<std::int64_t>::max();
  Value condition =
      inputs[1] ? as_variable(*inputs[1]) : Value(HostTensor(Shape{}, std::vector{true}));
  Iterations iterations(instruction, variables_from(inputs, 2), 1);
  for (std::int64_t trip = 0; trip < trips; ++trip) {
    // ONNX has a loop with only a trip count ignore the condition, which spares a wait.
    if ((inputs[1] || !inputs[0]) && !only_element<bool>(condition, "the condition")) break;
    ValueList given{Value(HostTensor(Shape{}, std::vector{trip})), condition};
    given.insert(given.end(), iterations.carried().begin(), iterations.carried().end());
    const ValueList outputs = run_body("body", std::move(given));
    condition = as_variable(outputs.front());
    iterations.add(outputs);
  }
  ValueList outputs = iterations.carried();
  for (std::size_t index = 0; index < iterations.scan_output_count(); ++index) {
    outputs.push_back(iterations.scan_output(session, index, false));
  }
  return outputs;
}

void require_same_length(const ValueList& values) {
  for (const Value& value : values) {
    if (value.shape().empty()) fail("an input is a scalar, which has no axis to scan");
    if (value.shape().front() == values.front().shape().front()) continue;
    fail("its inputs of shapes {} and {} have different lengths",
         format_shape(values.front().shape()), format_shape(value.shape()));
  }
}

ValueList run_scan(const Instruction& instruction, ValueList inputs, const RunBody& run_body,
                   runtime::Session& session) {
  const Node& node = instruction.step.node;
  const std::size_t count = count_scanned_inputs(node);
  const auto first_scanned = inputs.end() - static_cast<std::ptrdiff_t>(count);
  ValueList scanned(first_scanned, inputs.end());
  inputs.erase(first_scanned, inputs.end());
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t axis = axis_in(node, "scan_input_axes", index, count, scanned[index].shape());
    scanned[index] = move_axis(session, scanned[index], axis, 0);
  }
  require_same_length(scanned);

  Iterations iterations(instruction, std::move(inputs), 0);
  const std::string_view directions =
      is_batched_scan(node) ? "directions" : "scan_input_directions";
  const std::int64_t length = scanned.front().shape().front();
  for (std::int64_t step = 0; step < length; ++step) {
    ValueList given = iterations.carried();
    for (std::size_t index = 0; index < count; ++index) {
      const bool reversed = entry_in(node, directions, index, count) != 0;
      given.push_back(slice_at(session, scanned[index], reversed ? length - 1 - step : step));
    }
    iterations.add(run_body("body", std::move(given)));
  }

  ValueList outputs = iterations.carried();
  const std::size_t stacks = iterations.scan_output_count();
  for (std::size_t index = 0; index < stacks; ++index) {
    const bool reversed = entry_in(node, "scan_output_directions", index, stacks) != 0;
    const Value stack = iterations.scan_output(session, index, reversed);
    const std::size_t axis = axis_in(node, "scan_output_axes", index, stacks, stack.shape());
    outputs.push_back(move_axis(session, stack, 0, axis));
  }
  return outputs;
}

ValueList run_batched_scan(const Instruction& instruction, const ValueList& inputs,
                           const RunBody& run_body, runtime::Session& session) {
  require_same_length(inputs);
  if (inputs.front().shape().front() == 0) fail("before opset 9, its batch cannot be empty");
  std::vector<ValueList> slices(instruction.bodies.at("body").output_types.size());
  for (std::int64_t item = 0; item < inputs.front().shape().front(); ++item) {
    ValueList given;
    for (const Value& input : inputs) given.push_back(slice_at(session, input, item));
    const ValueList made = run_scan(instruction, std::move(given), run_body, session);
    for (std::size_t index = 0; index < made.size(); ++index) slices[index].push_back(made[index]);
  }
  ValueList outputs;
  for (const ValueList& list : slices) outputs.push_back(stack_slices(session, list));
  return outputs;
}

}  // namespace

void check_control_flow(const Node& node) {
  const std::size_t inputs = node.inputs.size();
  const std::size_t outputs = node.outputs.size();
  if (node.type == "If") {
    require_count("inputs", inputs, 1, 1);
    require_named_from(node, 0);
    check_body(node, "then_branch", 0, outputs);
    check_body(node, "else_branch", 0, outputs);
  } else if (node.type == "Loop") {
    require_count("inputs", inputs, 2, inputs);
    require_named_from(node, 2);
    check_body(node, "body", inputs, 1 + std::max(outputs, inputs - 2));
  } else {
    const std::size_t scanned = count_scanned_inputs(node);
    const std::size_t first = is_batched_scan(node) ? 1 : 0;
    if (first == 1 && !node.inputs.front().empty()) fail("wgk takes no input sequence_lens");
    require_named_from(node, first);
    check_body(node, "body", inputs - first, std::max(outputs, inputs - first - scanned));
  }
}

std::vector<Value> run_control_flow(const Instruction& instruction, const NodeValues& inputs,
                                    const RunBody& run_body, runtime::Session& session) {
  const Node& node = instruction.step.node;
  if (node.type == "If") {
    return run_body(only_element<bool>(*inputs[0], "the condition") ? "then_branch" : "else_branch",
                    {});
  }
  if (node.type == "Loop") return run_loop(instruction, inputs, run_body, session);
  return is_batched_scan(node)
             ? run_batched_scan(instruction, variables_from(inputs, 1), run_body, session)
             : run_scan(instruction, variables_from(inputs, 0), run_body, session);
}

}  // namespace wgk::model

#include "model/onnx/frame.h"

#include "core/fail.h"

namespace wgk::model {

Frame enter_function(const onnx::FunctionProto& function, const Node& call, const Frame& caller,
                     std::uint64_t number) {
  for (const Frame* outer = &caller; outer != nullptr; outer = outer->caller) {
    if (outer->function == &function) fail("it calls itself, which ONNX forbids");
  }
  if (std::ssize(call.inputs) > function.input_size() ||
      std::ssize(call.outputs) > function.output_size()) {
    fail("it has {} inputs and {} outputs, but is called with {} and {}", function.input_size(),
         function.output_size(), call.inputs.size(), call.outputs.size());
  }
  return {.opsets = caller.opsets,
          .function = &function,
          .caller = &caller,
          .arguments = call.attributes,
          .tensor_prefix = fmt::format("{}#{}/", call.type, number),
          .node_prefix = (call.name.empty() ? call.type : call.name) + "/"};
}

void bind_tensors(const Node& call, Frame& frame, std::vector<Node>& nodes) {
  std::size_t index = 0;
  for (const std::string& parameter : frame.function->input()) {
    frame.parameters[parameter] = index < call.inputs.size() ? call.inputs[index] : "";
    ++index;
  }
  for (index = 0; index < call.outputs.size(); ++index) {
    const std::string& name = call.outputs[index];
    if (name.empty()) continue;
    const auto [bound, is_new] =
        frame.parameters.emplace(frame.function->output(static_cast<int>(index)), name);
    if (is_new) continue;
    // The function returns an input, or one tensor twice.
    nodes.push_back({.name = frame.node_prefix + "Identity",
                     .domain = "ai.onnx",
                     .type = "Identity",
                     .opset = latest_opset,
                     .inputs = {bound->second},
                     .outputs = {name}});
  }
}

}  // namespace wgk::model

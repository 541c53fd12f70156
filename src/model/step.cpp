#include "model/step.h"

#include <algorithm>
#include <utility>

#include "core/fail.h"
#include "package/rules.h"
#include "plan/planner.h"
#include "runtime/call_key.h"

namespace wgk::model {
namespace {

void require_at_most(std::size_t limit, const std::vector<std::string>& names,
                     std::string_view kind, const Node& node) {
  if (names.size() <= limit) return;
  fail("it has {} {}, but {} has at most {} in opset {}", names.size(), kind, node.operator_id(),
       limit, node.opset);
}

std::vector<std::size_t> find_host_inputs(const Step& step) {
  using Use = package::NodeInput::Use;
  const std::vector<std::string> read = plan::inputs_read_by_planner(*step.package);
  const std::vector<package::NodeInput>& uses = step.mapping->inputs;
  std::vector<std::size_t> positions;
  for (std::size_t position = 0; position < std::min(uses.size(), step.node.inputs.size());
       ++position) {
    const auto& [use, name] = uses[position];
    const bool is_read =
        use == Use::attribute || (use == Use::port && std::ranges::count(read, name) > 0);
    if (is_read && !step.node.inputs[position].empty()) positions.push_back(position);
  }
  return positions;
}

std::string signature_of(const Step& step) {
  std::string outputs;
  for (const std::string& name : step.node.outputs) outputs += name.empty() ? '0' : '1';
  runtime::CallKey key;
  key.add_text(fmt::format("{} {} {} {:d} {}", fmt::ptr(step.package.get()), fmt::ptr(step.mapping),
                           step.node.opset, step.node.package != nullptr, outputs));
  for (const auto& [name, attribute] : step.node.attributes) {
    key.add_text(
        fmt::format("{} {} {}", static_cast<int>(attribute.kind), attribute.texts.size(), name));
    for (const std::string& text : attribute.texts) key.add_text(text);
    if (!attribute.tensor) continue;
    key.add_input({}, attribute.tensor->dtype(), attribute.tensor->shape());
    key.add_bytes(attribute.tensor->bytes());
  }
  return key.bytes();
}

}  // namespace

package::PackagePtr package_of(const Node& node) {
  return node.package ? node.package : package::find_builtin(node.operator_id());
}

bool is_onnx(const Node& node, std::string_view type) {
  return !node.package && node.type == type && node.domain == "ai.onnx";
}

bool is_control_flow(const Node& node) {
  return is_onnx(node, "If") || is_onnx(node, "Loop") || is_onnx(node, "Scan");
}

Step make_step(Node node, std::string place, const package::NodeMapping* mapping) {
  package::PackagePtr package = package_of(node);
  if (!package) fail("wgk has no package for {}", node.operator_id());
  if (mapping == nullptr) mapping = &package->rules().onnx.for_opset(node.opset);
  if (mapping->variadic != package::NodeMapping::Variadic::inputs) {
    require_at_most(mapping->inputs.size(), node.inputs, "inputs", node);
  }
  if (mapping->variadic != package::NodeMapping::Variadic::outputs) {
    require_at_most(mapping->outputs.size(), node.outputs, "outputs", node);
  }
  Step step{std::move(node), std::move(place), std::move(package), mapping, {}, {}};
  if (mapping->is_constant) return step;
  step.host_inputs = find_host_inputs(step);
  step.signature = signature_of(step);
  return step;
}

HostTensor held_value(const Step& step) {
  const Node& node = step.node;
  if (node.attributes.size() != 1 || node.outputs.size() != 1) {
    fail("{} must have one attribute and one output", node.operator_id());
  }
  const auto& [name, attribute] = *node.attributes.begin();
  if (!attribute.tensor) fail("attribute {} is text, expected numbers or a tensor", name);
  return *attribute.tensor;
}

}  // namespace wgk::model

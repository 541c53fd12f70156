#include "model/session/call_memo.h"

#include <algorithm>
#include <utility>

#include "core/fail.h"
#include "core/shape.h"
#include "lang/json.h"
#include "model/host_evaluation.h"
#include "model/session/derivation.h"
#include "package/manifest.h"
#include "plan/narrowing.h"

namespace wgk::model {
namespace {

/// Past this many distinct calls, all are forgotten. Plans keep those that they use.
constexpr std::size_t max_memo_entries = 8192;

/// Making or dropping a derived constant recurses along its chain. A longer one runs in every run.
constexpr std::size_t max_derivation_depth = 128;

/// What can be known of an input while a plan is made. Each is more than the one before.
enum class Knowledge { shape, constant, small_constant };

Knowledge knowledge_of(const Value& value) {
  const std::shared_ptr<Constant>& constant = value.constant();
  if (!constant) return Knowledge::shape;
  if (constant->is_small_on_host()) return Knowledge::small_constant;
  const bool is_deep =
      constant->derivation() && constant->derivation()->depth() >= max_derivation_depth;
  return is_deep ? Knowledge::shape : Knowledge::constant;
}

Knowledge least_knowledge(const NodeValues& inputs) {
  Knowledge least = Knowledge::small_constant;
  for (const std::optional<Value>& input : inputs) {
    if (input) least = std::min(least, knowledge_of(*input));
  }
  return least;
}

/// Whether the step's outputs may be computed from its inputs' elements on the host.
bool may_fold(const Step& step, const NodeValues& inputs) {
  return least_knowledge(inputs) == Knowledge::small_constant && !step.node.package &&
         step.mapping->views.empty() && !reads_only_shapes(step.node);
}

HostTensor sizes_of(const Step& step, const ResolvedCall& call) {
  const Shape& shape = call.inputs.front().shape;
  if (step.node.type == "Size") return {Shape{}, std::vector{element_count(shape)}};
  const auto rank = static_cast<std::int64_t>(shape.size());
  const Attributes& attrs = call.request.options.attrs;
  std::int64_t start = 0;
  if (const auto given = attrs.find("start"); given != attrs.end()) {
    start = static_cast<std::int64_t>(std::get<double>(given->second.value()));
  }
  const auto first =
      shape.begin() + std::clamp<std::int64_t>(start < 0 ? start + rank : start, 0, rank);
  const Shape& result = call.outputs.front().shape;
  return {result, Shape(first, first + result.front())};
}

/// Empty if the work is better left to the GPU.
NodeValues fold(const Step& step, const ResolvedCall& call, const NodeValues& inputs) {
  const auto is_small = [](const plan::Slot& port) {
    return element_count(port.shape) <= max_small_elements;
  };
  if (!std::ranges::all_of(call.ports, is_small)) return {};
  std::optional<HostValues> tensors;
  try {
    tensors = run_reference(step, call, inputs);
  } catch (const Error&) {
    return {};  // Kernels define some cases that ONNX leaves open, such as an index out of range.
  }
  NodeValues outputs;
  for (const std::optional<HostTensor>& tensor : tensors.value_or(HostValues{})) {
    outputs.push_back(tensor ? std::optional(Value::constant_of(*tensor)) : std::nullopt);
  }
  return outputs;
}

bool expands_nothing(const Step& step, const ResolvedCall& call) {
  return is_onnx(step.node, "Expand") && !call.outputs.empty() &&
         element_count(call.outputs.front().shape) == element_count(call.inputs.front().shape);
}

/// Lets the package choose a variant that rearranges its weights first.
void note_constant_weights(const Step& step, const std::vector<bool>& is_constant,
                           ResolvedCall& call) {
  constexpr std::string_view tunable = "CONSTANT_WEIGHTS";
  const package::Manifest& manifest = step.package->manifest();
  if (manifest.tunables.find(tunable) == nullptr || manifest.inputs.size() < 2) return;
  for (const ResolvedCall::Link& input : call.inputs) {
    if (call.ports[input.port].name == manifest.inputs[1].name && is_constant[input.port]) {
      call.request.options.tunables.emplace(tunable, true);
    }
  }
}

Treatment make_treatment(const Step& step, const NodeValues& inputs, const lang::Value& group,
                         const plan::DeviceProfile& device) {
  using Kind = Treatment::Kind;
  Treatment treatment{.resolved = resolve_node(step, inputs, group, device)};
  ResolvedCall& call = treatment.resolved;
  const Knowledge known = least_knowledge(inputs);

  treatment.viewed_inputs = viewed_inputs(step, call);
  if (expands_nothing(step, call)) treatment.viewed_inputs = {0};
  if (!treatment.viewed_inputs.empty() || call.outputs.empty()) {
    treatment.kind = Kind::view;
    return treatment;
  }
  if (reads_only_shapes(step.node)) {
    treatment.folded = {Value::constant_of(sizes_of(step, call))};
  } else if (may_fold(step, inputs)) {
    treatment.folded = fold(step, call, inputs);
  }
  if (!treatment.folded.empty()) {
    treatment.kind = Kind::folded;
    return treatment;
  }

  std::vector<bool> is_constant(call.ports.size());
  for (const ResolvedCall::Link& input : call.inputs) {
    is_constant[input.port] = call.ports[input.port].role == plan::Slot::Role::input &&
                              knowledge_of(*inputs[input.position]) != Knowledge::shape;
  }
  const bool runs_once =
      known != Knowledge::shape && std::ranges::none_of(call.ports, [](const plan::Slot& port) {
        return port.role == plan::Slot::Role::in_place || plan::awaits_size(port);
      });
  if (!runs_once) note_constant_weights(step, is_constant, call);
  treatment.kind = runs_once ? Kind::derived : Kind::kernel;
  treatment.call = std::make_shared<PlannedCall>(step.package, std::move(call.request),
                                                 std::move(is_constant), runs_once, step.place);
  return treatment;
}

}  // namespace

std::shared_ptr<const Treatment> CallMemo::treat(const Step& step, const NodeValues& inputs,
                                                 const lang::Value& group) {
  const bool is_foldable = may_fold(step, inputs);
  key_.clear();
  key_.add_text(step.signature);
  key_.add_text(group.is_none() ? "" : lang::to_json(group));
  for (std::size_t position = 0; position < inputs.size(); ++position) {
    const std::optional<Value>& input = inputs[position];
    const char known = input ? static_cast<char>(knowledge_of(*input)) : '-';
    key_.add_text({&known, 1});
    if (!input) continue;
    key_.add_input({}, input->dtype(), input->shape());
    if (std::ranges::count(step.host_inputs, position) > 0) {
      key_.add_bytes(input->on_host().bytes());
    } else if (is_foldable) {
      key_.add_text(input->constant()->key());
    }
  }
  if (const auto found = known_.find(key_.bytes()); found != known_.end()) return found->second;

  Treatment treatment =
      at_place(step.package->id(), [&] { return make_treatment(step, inputs, group, device_); });
  if (treatment.kind == Treatment::Kind::derived) treatment.key = key_.bytes();
  if (known_.size() >= max_memo_entries) known_.clear();
  return known_[key_.bytes()] = std::make_shared<const Treatment>(std::move(treatment));
}

bool reads_only_shapes(const Node& node) {
  return is_onnx(node, "Shape") || is_onnx(node, "Size");
}

}  // namespace wgk::model

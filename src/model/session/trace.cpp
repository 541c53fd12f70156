#include "model/session/trace.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/shape.h"
#include "model/variadic.h"
#include "plan/narrowing.h"
#include "plan/slots.h"

namespace wgk::model {
namespace {

class Tracer {
 public:
  Tracer(const Routine& routine, CallMemo& memo, Derivations& derivations)
      : routine_(routine), memo_(memo), derivations_(derivations), values_(routine.constants) {}

  Trace run(std::size_t begin, std::size_t limit, const LiveValues& live) && {
    take(live, routine_.instructions[begin]);
    for (trace_.end = begin; trace_.end < limit && !awaits_size_; ++trace_.end) {
      const Instruction& instruction = routine_.instructions[trace_.end];
      if (!instruction.step.package) break;
      if (!at_place(instruction.step.place, [&] { return follow(instruction); })) break;
    }
    for (std::size_t position = begin; position < trace_.end; ++position) {
      for (const std::optional<TensorId>& id : routine_.instructions[position].outputs) {
        if (id && routine_.needed_until[*id] > trace_.end)
          trace_.results.emplace(*id, *values_[*id]);
      }
    }
    drop_unneeded_calls();
    return std::move(trace_);
  }

 private:
  void take(const LiveValues& live, const Instruction& first) {
    for (const auto& [id, value] : live) {
      values_[id] = value.constant() ? value
                                     : add_tensor(plan::plain_slot(value.dtype(), value.shape()),
                                                  id, is_large_upload(value));
    }
    for (const std::size_t position : first.step.host_inputs) {
      const TensorId id = *first.inputs[position];
      if (const auto index = values_[id]->placeholder()) {
        values_[id] = live.at(id).revealed_placeholder(*index);
      }
    }
  }

  Value add_tensor(const plan::Slot& slot, std::optional<TensorId> given = std::nullopt,
                   bool is_upload = false) {
    trace_.tensors.push_back({slot, given, is_upload});
    return Value::placeholder_for(slot.dtype, slot.shape, trace_.tensors.size() - 1);
  }

  /// False if the instruction must wait for the calls before it, and so begin another trace.
  bool follow(const Instruction& instruction) {
    NodeValues inputs;
    for (const std::optional<TensorId>& id : instruction.inputs) {
      inputs.push_back(id ? values_[*id] : std::nullopt);
    }
    for (const std::size_t position : instruction.step.host_inputs) {
      if (!inputs[position]->has_elements()) return false;
    }
    const std::size_t first_new_tensor = trace_.tensors.size();
    const std::size_t first_new_call = trace_.calls.size();
    const NodeValues outputs =
        run_in_groups(instruction.step, inputs,
                      [&](const Step& step, const NodeValues& operands, const lang::Value& group) {
                        return apply(instruction, step, operands, group);
                      });
    for (std::size_t call = first_new_call; call < trace_.calls.size(); ++call) {
      const std::optional<std::size_t> misfit = find_other_storage(trace_.calls[call]);
      if (!misfit) continue;
      if (*misfit >= first_new_tensor) fail("its package cannot read its own output's storage");
      trace_.calls.resize(first_new_call);
      return false;
    }
    for (std::size_t position = 0; position < outputs.size(); ++position) {
      if (const auto id = instruction.outputs[position]) values_[*id] = outputs[position];
    }
    return true;
  }

  /// An operand that an earlier call makes in a storage other than its port's. Only the host can
  /// convert it, and check that no value changes.
  [[nodiscard]] std::optional<std::size_t> find_other_storage(const TracedCall& call) const {
    for (std::size_t port = 0; port < call.operands.size(); ++port) {
      const std::optional<std::size_t> index = call.operands[port].placeholder();
      if (!index || trace_.tensors[*index].given) continue;
      const plan::Storage& has = trace_.tensors[*index].slot.storage;
      const plan::Storage& needs =
          (call.treatment ? call.treatment->resolved.ports[port] : call.copied).storage;
      if (has.dtype != needs.dtype || has.packed != needs.packed) return index;
    }
    return std::nullopt;
  }

  NodeValues apply(const Instruction& instruction, const Step& step, const NodeValues& inputs,
                   const lang::Value& group) {
    const std::shared_ptr<const Treatment> treatment = memo_.treat(step, inputs, group);
    if (treatment->kind == Treatment::Kind::folded) return treatment->folded;

    std::vector<Value> by_port;
    if (treatment->kind == Treatment::Kind::derived) by_port = derive(*treatment, inputs);
    if (treatment->kind == Treatment::Kind::kernel)
      by_port = add_call(instruction, treatment, inputs);
    NodeValues outputs(step.node.outputs.size());
    for (std::size_t index = 0; index < treatment->resolved.outputs.size(); ++index) {
      const ResolvedCall::Link& output = treatment->resolved.outputs[index];
      const Value& value =
          by_port.empty() ? *inputs[treatment->viewed_inputs[index]] : by_port[output.port];
      outputs[output.position] = value.viewed_as(output.shape);
    }
    return outputs;
  }

  static std::vector<Value> inputs_by_port(const ResolvedCall& call, const NodeValues& inputs) {
    std::vector<Value> values;
    while (values.size() < call.inputs.size()) {
      const auto link = std::ranges::find(call.inputs, values.size(), &ResolvedCall::Link::port);
      values.push_back(*inputs[link->position]);
    }
    return values;
  }

  std::vector<Value> derive(const Treatment& treatment, const NodeValues& inputs) {
    std::vector<Value> values = inputs_by_port(treatment.resolved, inputs);
    std::vector<std::shared_ptr<Constant>> constants;
    constants.reserve(values.size());
    for (const Value& value : values) constants.push_back(value.constant());
    const auto derivation =
        derivations_.find_or_add(treatment.key, treatment.call, std::move(constants));
    const std::vector<plan::Slot>& ports = treatment.resolved.ports;
    for (std::size_t port = values.size(); port < ports.size(); ++port) {
      values.emplace_back(std::make_shared<Constant>(derivation, port, ports[port]));
    }
    return values;
  }

  std::vector<Value> add_call(const Instruction& instruction,
                              const std::shared_ptr<const Treatment>& treatment,
                              const NodeValues& inputs) {
    std::vector<Value> operands = inputs_by_port(treatment->resolved, inputs);
    const std::vector<plan::Slot>& ports = treatment->resolved.ports;
    for (std::size_t port = 0; port < ports.size(); ++port) {
      const plan::Slot& slot = ports[port];
      awaits_size_ |= plan::awaits_size(slot);
      if (slot.role == plan::Slot::Role::output) operands.push_back(add_tensor(slot));
      if (slot.role != plan::Slot::Role::in_place || instruction.overwrites_inputs) continue;
      const Value copy = add_tensor(slot);
      trace_.calls.push_back({&instruction, nullptr, {operands[port], copy}, slot});
      operands[port] = copy;
    }
    trace_.calls.push_back({&instruction, treatment, operands});
    return operands;
  }

  void drop_unneeded_calls() {
    std::vector<bool> is_needed(trace_.tensors.size());
    const auto need = [&](const Value& value) {
      if (value.placeholder()) is_needed[*value.placeholder()] = true;
    };
    for (const auto& [id, value] : trace_.results) need(value);
    std::vector<TracedCall> needed;
    for (TracedCall& call : std::views::reverse(trace_.calls)) {
      bool writes_needed = call.instruction->overwrites_inputs;
      for (std::size_t port = 0; port < call.operands.size(); ++port) {
        const bool is_written =
            call.treatment ? call.treatment->resolved.ports[port].role != plan::Slot::Role::input
                           : port == 1;
        writes_needed |= is_written && is_needed[*call.operands[port].placeholder()];
      }
      if (!writes_needed) continue;
      std::ranges::for_each(call.operands, need);
      needed.push_back(std::move(call));
    }
    std::ranges::reverse(needed);
    trace_.calls = std::move(needed);
  }

  const Routine& routine_;
  CallMemo& memo_;
  Derivations& derivations_;
  std::vector<std::optional<Value>> values_;  ///< By tensor.
  Trace trace_;
  bool awaits_size_ = false;  ///< Whether the last call finds the size of an output.
};

}  // namespace

bool is_large_upload(const Value& value) {
  constexpr std::uint64_t least_bytes = 4 << 20;
  return !value.constant() && value.on_device_already() == nullptr &&
         element_count(value.shape()) * gpu_element_bytes(value.dtype()) >= least_bytes;
}

Trace trace_routine(const Routine& routine, std::size_t begin, std::size_t limit,
                    const LiveValues& live, CallMemo& memo, Derivations& derivations) {
  return Tracer(routine, memo, derivations).run(begin, limit, live);
}

}  // namespace wgk::model

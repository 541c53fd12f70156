#include "model/engine.h"

#include <future>
#include <utility>

#include "core/elements.h"
#include "core/fail.h"
#include "model/builtins.h"
#include "model/passes/optimise.h"
#include "model/session/weight_folding.h"
#include "runtime/device_tensor.h"

namespace wgk::model {
namespace {

passes::Target target_of(const plan::DeviceProfile& device, const Packages& packages) {
  passes::Target target{.storage_buffers = device.limits.max_storage_buffers_per_shader_stage};
  for (const auto& [id, package] : packages) target.replaced.insert(id);
  return target;
}

Value narrowed(const Value& value) {
  HostTensor half(DType::float16, value.shape());
  write_elements(half, 0, to_numbers(value.on_host()));
  return Value(half);
}

}  // namespace

Engine::Engine(std::shared_ptr<runtime::Session> session, CheckedGraph checked,
               Optimisation optimisation)
    : tidier_{session},
      name_(std::move(checked.name)),
      inputs_(std::move(checked.inputs)),
      outputs_(std::move(checked.outputs)),
      executor_(std::move(session)) {
  gpu::Context& context = tidier_.session->context();
  auto preparing = std::async(std::launch::async, [&] { context.prepare_to_read(); });
  const plan::DeviceProfile& device = context.profile();
  is_widened_ = !device.features.contains("shader-f16") && passes::widen_float16(checked.graph);
  if (optimisation == Optimisation::full) {
    checked.graph = passes::optimise(std::move(checked.graph), target_of(device, checked.packages));
    preload_builtins(checked.graph);
  }
  routine_ = at_place(name_, [&] { return make_routine(checked.graph); });
  weights_bytes_ = weights_bytes(routine_);
  if (optimisation == Optimisation::full) {
    at_place(name_, [&] { fold_weights(routine_, executor_.session()); });
  }
  decoder_ = Decoder::find(name_, routine_, inputs_, executor_);
  preparing.get();
}

Outputs Engine::run(const Inputs& inputs, const Watch& watch) {
  const std::scoped_lock lock(mutex_);
  return at_place(name_, [&] {
    std::vector<Value> given = values_of(inputs);
    std::optional<std::vector<Value>> decoded;
    if (decoder_ && !watch.on_node) decoded = decoder_->run(given, watch);
    const std::vector<Value> values =
        decoded ? std::move(*decoded) : executor_.run(routine_, std::move(given), watch);
    Outputs outputs;
    for (std::size_t index = 0; index < values.size(); ++index) {
      const bool narrows = is_widened_ && outputs_[index].dtype == DType::float16;
      const Value value = narrows ? narrowed(values[index]) : values[index];
      outputs.emplace(outputs_[index].name, value.to_tensor(executor_.session()));
    }
    return outputs;
  });
}

std::vector<Value> Engine::values_of(const Inputs& inputs) const {
  check_inputs(inputs_, inputs);
  std::vector<Value> values;
  values.reserve(inputs_.size());
  for (const TensorDeclaration& input : inputs_) {
    const auto given = inputs.find(input.name);
    if (given == inputs.end()) {
      values.push_back(*routine_.constants[routine_.inputs[values.size()]]);
    } else if (const auto* tensor = std::get_if<Tensor>(&given->second)) {
      at_place(input.name,
               [&] { std::ignore = runtime::DeviceTensor::of(*tensor, executor_.session()); });
      values.emplace_back(*tensor);
    } else {
      values.emplace_back(std::get<HostTensor>(given->second));
    }
    if (is_widened_ && values.back().dtype() == DType::float16) {
      values.back() = Value(passes::widened(values.back().on_host()));
    }
  }
  return values;
}

ModelMemory Engine::memory() const {
  const std::scoped_lock lock(mutex_);
  return {.weights_bytes = weights_bytes_,
          .largest_live_set_bytes = executor_.largest_live_set_bytes(),
          .peak_bytes = executor_.peak_bytes()};
}

std::uint64_t Engine::plans_made() const {
  const std::scoped_lock lock(mutex_);
  return executor_.plans_made();
}

}  // namespace wgk::model

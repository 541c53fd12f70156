#include "runtime/operator.h"

#include <algorithm>
#include <utility>

#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "plan/narrowing.h"
#include "plan/planner.h"
#include "runtime/call_key.h"
#include "runtime/device_tensor.h"
#include "runtime/found_shape.h"
#include "runtime/session.h"
#include "runtime/transfer.h"

namespace wgk::runtime {
namespace {

/// Past this many distinct calls, a kernel forgets them all. Their pipelines stay compiled.
constexpr std::size_t max_prepared_calls = 1024;

/// An input that gives a shape is short. A longer one is a mistake, for the planner to report.
constexpr std::int64_t max_values_for_planner = 1024;

DType dtype_of_input(const Inputs::mapped_type& input) {
  return std::visit([](const auto& tensor) { return tensor.dtype(); }, input);
}

const Shape& shape_of_input(const Inputs::mapped_type& input) {
  return std::visit([](const auto& tensor) -> const Shape& { return tensor.shape(); }, input);
}

}  // namespace

Operator::Operator(std::shared_ptr<Session> session, package::PackagePtr package)
    : session_(std::move(session)),
      package_(std::move(package)),
      inputs_read_by_planner_(plan::inputs_read_by_planner(*package_)) {}

Outputs Operator::call(const Inputs& inputs, const CallOptions& options) {
  const std::shared_ptr<const Prepared> prepared = prepare(inputs, options);

  Outputs outputs;
  std::vector<gpu::BufferView> views;
  views.reserve(prepared->ports.size());
  for (const plan::Slot& port : prepared->ports) {
    try {
      if (port.role == plan::Slot::Role::input) {
        views.push_back(bind_input(port, inputs.at(port.name)));
        continue;
      }
      auto tensor = port.role == plan::Slot::Role::in_place
                        ? bind_in_place(port, inputs.at(port.name))
                        : std::make_shared<DeviceTensor>(session_, port);
      views.push_back(tensor->view());
      outputs.emplace(port.name, Tensor(std::move(tensor)));
    } catch (const Error& error) {
      fail(error.kind(), "{}: {}: {}", id(), port.name, error.what());
    }
  }
  for (const plan::Slot& counter : prepared->counters) {
    views.push_back(session_->context().allocate(counter.size_bytes));
  }
  session_->context().run(*prepared->program, views);
  if (!prepared->counters.empty()) narrow_outputs(*prepared, views, outputs);
  return outputs;
}

void Operator::narrow_outputs(const Prepared& prepared, std::span<const gpu::BufferView> views,
                              Outputs& outputs) const {
  FoundShapes found(session_->context(), prepared.slots, views);
  for (const plan::Slot& port : prepared.ports) {
    if (!plan::awaits_size(port)) continue;
    Tensor& output = outputs.at(port.name);
    output = DeviceTensor::view_of(output, at_place(id(), [&] { return found.of(port); }));
  }
}

std::shared_ptr<const Operator::Prepared> Operator::prepare(const Inputs& inputs,
                                                            const CallOptions& options) {
  thread_local CallKey key;  // Kept, so that a look-up allocates nothing.
  key.clear();
  for (const auto& [name, input] : inputs) {
    key.add_input(name, dtype_of_input(input), shape_of_input(input));
    if (const auto values = values_for_planner(name, input)) key.add_numbers(*values);
  }
  key.add_options(options);
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = prepared_.find(key.bytes()); found != prepared_.end())
      return found->second;
  }

  // A warning's handler may call a kernel on this thread, and so reuse the key.
  std::string bytes = key.bytes();
  std::shared_ptr<const Prepared> prepared = plan_and_compile(inputs, options);
  const std::scoped_lock lock(mutex_);
  if (prepared_.size() >= max_prepared_calls) prepared_.clear();
  return prepared_.try_emplace(std::move(bytes), std::move(prepared)).first->second;
}

std::shared_ptr<const Operator::Prepared> Operator::plan_and_compile(
    const Inputs& inputs, const CallOptions& options) const {
  plan::Request request{.options = options};
  for (const auto& [name, input] : inputs) {
    request.inputs[name] = {.dtype = dtype_of_input(input),
                            .shape = shape_of_input(input),
                            .values = values_for_planner(name, input)};
  }
  plan::Plan plan = session_->plan(*package_, request).plan;

  auto prepared = std::make_shared<Prepared>();
  for (const plan::Slot& slot : plan.slots) {
    if (slot.role != plan::Slot::Role::scratch) prepared->ports.push_back(slot);
  }
  prepared->slots = plan.slots;
  prepared->counters = plan::expose_counters(plan);
  prepared->program = session_->context().prepare(plan);
  return prepared;
}

std::optional<std::vector<double>> Operator::values_for_planner(const std::string& name,
                                                                const Input& input) const {
  if (std::ranges::find(inputs_read_by_planner_, name) == inputs_read_by_planner_.end() ||
      element_count(shape_of_input(input)) > max_values_for_planner) {
    return std::nullopt;
  }
  const std::shared_ptr<DeviceTensor> tensor = resident(input);
  return tensor ? tensor->numbers() : to_numbers(std::get<HostTensor>(input));
}

gpu::BufferView Operator::bind_input(const plan::Slot& port, const Input& input) const {
  if (const std::shared_ptr<DeviceTensor> tensor = resident(input)) {
    return tensor->suits(port) ? tensor->view() : tensor->converted_for(port);
  }
  gpu::BufferView view = session_->context().allocate(port.size_bytes);
  upload(session_->context(), std::get<HostTensor>(input), port.storage, view);
  return view;
}

std::shared_ptr<DeviceTensor> Operator::bind_in_place(const plan::Slot& port,
                                                      const Input& input) const {
  std::shared_ptr<DeviceTensor> tensor = resident(input);
  if (tensor && tensor->suits(port)) {
    tensor->forget_copies();
    return tensor;
  }
  auto copy = std::make_shared<DeviceTensor>(session_, port);
  copy->write(tensor ? tensor->to_host() : std::get<HostTensor>(input));
  return copy;
}

std::shared_ptr<DeviceTensor> Operator::resident(const Input& input) const {
  const auto* tensor = std::get_if<Tensor>(&input);
  return tensor != nullptr ? DeviceTensor::of(*tensor, *session_) : nullptr;
}

}  // namespace wgk::runtime

#include "model/session/executor.h"

#include <algorithm>
#include <set>

#include "core/fail.h"
#include "model/session/control_flow.h"
#include "plan/narrowing.h"
#include "runtime/device_tensor.h"
#include "runtime/found_shape.h"

namespace wgk::model {
namespace {

/// A call is timed several times over, so that the timestamps' own cost counts for little.
constexpr int calls_per_timing = 8;

std::optional<Value> find_value(const Routine& routine, const LiveValues& live, TensorId id) {
  const auto found = live.find(id);
  return found != live.end() ? found->second : routine.constants[id];
}

NodeValues find_values(const Routine& routine, const LiveValues& live, const TensorIds& ids) {
  NodeValues values;
  for (const std::optional<TensorId>& id : ids) {
    values.push_back(id ? find_value(routine, live, *id) : std::nullopt);
  }
  return values;
}

bool all_fit(const std::vector<std::uint64_t>& sizes, const std::vector<gpu::BufferView>& buffers) {
  return sizes.size() <= buffers.size() &&
         std::equal(sizes.begin(), sizes.end(), buffers.begin(),
                    [](std::uint64_t size, const auto& view) { return size <= view.size_bytes; });
}

void drop_too_small(const std::vector<std::uint64_t>& sizes,
                    std::vector<gpu::BufferView>& buffers) {
  buffers.resize(std::max(buffers.size(), sizes.size()));
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    if (buffers[index].size_bytes < sizes[index]) buffers[index] = {};
  }
}

/// Whether the call would do the same again. Its later passes may write where an input was.
bool keeps_its_inputs(const plan::Plan& plan, const gpu::ListedCall& call) {
  using Role = plan::Slot::Role;
  std::set<std::size_t> read;
  for (std::size_t slot = 0; slot < plan.slots.size(); ++slot) {
    if (plan.slots[slot].role == Role::input) read.insert(call.buffers[slot]);
  }
  for (std::size_t slot = 0; slot < plan.slots.size(); ++slot) {
    const Role role = plan.slots[slot].role;
    if (role == Role::in_place || (role != Role::input && read.contains(call.buffers[slot]))) {
      return false;
    }
  }
  return true;
}

}  // namespace

void Executor::check(const Watch& watch) {
  if (watch.is_cancelled && watch.is_cancelled()) throw Cancelled();
}

std::vector<Value> Executor::run(const Routine& routine, std::vector<Value> inputs,
                                 const Watch& watch) {
  LiveValues live;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    live.emplace_hint(live.end(), routine.inputs[index], std::move(inputs[index]));
  }
  for (std::size_t position = 0; position < routine.instructions.size();) {
    check(watch);
    std::erase_if(live,
                  [&](const auto& entry) { return routine.needed_until[entry.first] <= position; });
    position = routine.instructions[position].step.package
                   ? run_segment(routine, position, live, watch)
                   : run_control(routine, position, live, watch);
  }
  std::vector<Value> outputs;
  outputs.reserve(routine.outputs.size());
  for (const TensorId id : routine.outputs) outputs.push_back(*find_value(routine, live, id));
  return outputs;
}

std::size_t Executor::run_control(const Routine& routine, std::size_t position, LiveValues& live,
                                  const Watch& watch) {
  const Instruction& instruction = routine.instructions[position];
  const RunBody run_body = [&](const std::string& name, std::vector<Value> inputs) {
    check(watch);
    const Body& body = instruction.bodies.at(name);
    for (const TensorId id : body.captures) inputs.push_back(*find_value(routine, live, id));
    return at_place(name, [&] { return run(*body.routine, std::move(inputs), watch); });
  };
  const std::vector<Value> outputs = at_place(instruction.step.place, [&] {
    return run_control_flow(instruction, find_values(routine, live, instruction.inputs), run_body,
                            *session_);
  });
  for (std::size_t index = 0; index < instruction.outputs.size(); ++index) {
    if (const auto id = instruction.outputs[index]) live.emplace(*id, outputs[index]);
  }
  return position + 1;
}

std::size_t Executor::run_segment(const Routine& routine, std::size_t position, LiveValues& live,
                                  const Watch& watch) {
  gpu::Context& context = session_->context();
  Segment& segment = find_or_plan(routine, position, live, watch);
  if (!segment.recording)
    segment.recording = context.record(segment.calls, lasting_buffers(segment));

  const std::vector<gpu::BufferView> supplied = supply(segment, live);
  note_memory();
  if (watch.on_call) {
    time_calls(segment, supplied, watch);
  } else if (watch.is_cancelled) {
    context.replay(*segment.recording, supplied, [&] { check(watch); });
  } else {
    context.replay(*segment.recording, supplied);
  }
  at_place(routine.instructions[segment.end - 1].step.place,
           [&] { add_results(segment, std::span(supplied).subspan(segment.feeds.size()), live); });
  if (watch.on_node) {
    const Instruction& instruction = routine.instructions[position];
    watch.on_node(instruction.step, find_values(routine, live, instruction.inputs),
                  find_values(routine, live, instruction.outputs));
  }
  return segment.end;
}

Segment& Executor::find_or_plan(const Routine& routine, std::size_t position,
                                const LiveValues& live, const Watch& watch) {
  key_.clear();
  key_.add_text(watch.on_node ? "one node" : "");
  for (const auto& [id, value] : live) {
    const std::string_view kind = is_large_upload(value) ? "upload" : "";
    key_.add_input(value.constant() ? value.constant()->key() : kind, value.dtype(), value.shape());
  }
  const Instruction& first = routine.instructions[position];
  for (const std::size_t input : first.step.host_inputs) {
    const auto found = live.find(*first.inputs[input]);
    if (found != live.end() && !found->second.constant()) {
      key_.add_bytes(found->second.on_host().bytes());
    }
  }
  Plans& plans = plans_[{&routine, position}];
  const auto known = std::ranges::find(plans, key_.bytes(), &Plans::value_type::first);
  if (known != plans.end()) {
    plans.splice(plans.begin(), plans, known);
    return plans.front().second;
  }

  const std::size_t limit = watch.on_node ? position + 1 : routine.instructions.size();
  const auto checkpoint = [&] {
    note_memory();
    check(watch);
  };
  plans.emplace_front(key_.bytes(),
                      builder_.build(routine, position, limit, live, checkpoint,
                                     [&](const Segment& planned) { make_room_for(planned); }));
  if (plans.size() > max_plans) plans.pop_back();
  ++plans_made_;
  // What is idle now has the sizes of other shapes.
  session_->context().release_idle_buffers();
  Segment& segment = plans.front().second;
  largest_live_set_bytes_ = std::max(largest_live_set_bytes_, segment.largest_live_set_bytes);
  return segment;
}

std::vector<gpu::BufferView> Executor::supply(const Segment& segment, const LiveValues& live) {
  std::vector<gpu::BufferView> views;
  views.reserve(segment.feeds.size() + segment.products.size());
  for (const Segment::Feed& feed : segment.feeds) {
    const Value& value = live.at(feed.tensor);
    views.push_back(at_place(feed.slot.name, [&] { return value.bound_to(*session_, feed.slot); }));
  }
  for (const plan::Slot& product : segment.products) {
    views.push_back(session_->context().allocate(product.size_bytes));
  }
  const std::size_t first_working = views.size() + segment.weights.size();
  for (const Segment::Upload& upload : segment.uploads) {
    const plan::Slot& slot = upload.feed.slot;
    const gpu::BufferView& view = upload.buffer < views.size()
                                      ? views[upload.buffer]
                                      : working_[upload.buffer - first_working];
    at_place(slot.name, [&] { live.at(upload.feed.tensor).upload_into(*session_, slot, view); });
  }
  return views;
}

std::vector<gpu::BufferView> Executor::lasting_buffers(const Segment& segment) {
  make_room_for(segment);
  std::vector<gpu::BufferView> views(segment.feeds.size() + segment.products.size());
  for (const Segment::Weight& weight : segment.weights) views.push_back(weight.view);
  std::copy_n(working_.begin(), segment.working_bytes.size(), std::back_inserter(views));
  std::copy_n(zeroed_.begin(), segment.zeroed_bytes.size(), std::back_inserter(views));
  return views;
}

void Executor::make_room_for(const Segment& segment) {
  if (all_fit(segment.working_bytes, working_) && all_fit(segment.zeroed_bytes, zeroed_)) return;
  // The old buffers go first, so that they and the new are never held together.
  for (auto& [place, plans] : plans_) {
    for (auto& [key, other] : plans) other.recording.reset();
  }
  drop_too_small(segment.working_bytes, working_);
  drop_too_small(segment.zeroed_bytes, zeroed_);
  gpu::Context& context = session_->context();
  context.release_idle_buffers();
  for (std::size_t index = 0; index < segment.working_bytes.size(); ++index) {
    if (!working_[index].buffer) working_[index] = context.allocate(segment.working_bytes[index]);
  }
  for (std::size_t index = 0; index < segment.zeroed_bytes.size(); ++index) {
    if (!zeroed_[index].buffer)
      zeroed_[index] = context.allocate_zeroed(segment.zeroed_bytes[index]);
  }
}

void Executor::time_calls(const Segment& segment, std::span<const gpu::BufferView> supplied,
                          const Watch& watch) {
  gpu::Context& context = session_->context();
  const std::vector<gpu::BufferView> buffers = lasting_buffers(segment);
  for (std::size_t index = 0; index < segment.calls.size(); ++index) {
    check(watch);
    const auto recording = context.record(std::span(segment.calls).subspan(index, 1), buffers);
    const auto& [instruction, treatment] = segment.sources[index];
    if (!treatment) {
      context.replay(*recording, supplied);
      continue;
    }
    const plan::Plan& plan = treatment->call->stages().each_run->plan;
    const bool repeats =
        !context.profile().is_fallback_adapter && keeps_its_inputs(plan, segment.calls[index]);
    const int calls = repeats ? calls_per_timing : 1;
    const double seconds = context.time([&] {
      for (int call = 0; call < calls; ++call) context.replay(*recording, supplied);
    });
    watch.on_call(instruction->step, plan, seconds / calls);
  }
}

void Executor::add_results(const Segment& segment, std::span<const gpu::BufferView> products,
                           LiveValues& live) const {
  runtime::FoundShapes found(session_->context(), segment.products, products);
  for (const Segment::Result& result : segment.results) {
    const Shape& shape = result.value.shape();
    if (result.given) {
      live.emplace(result.tensor, live.at(*result.given).viewed_as(shape));
    } else if (result.product) {
      plan::Slot slot = segment.products[*result.product];
      slot.shape = plan::awaits_size(slot) ? found.of(slot) : shape;
      live.emplace(result.tensor, Tensor(std::make_shared<runtime::DeviceTensor>(
                                      session_, slot, products[*result.product])));
    } else {
      live.emplace(result.tensor, result.value);
    }
  }
}

void Executor::note_memory() {
  const gpu::Counters counters = session_->context().counters();
  peak_bytes_ = std::max(peak_bytes_, counters.live_bytes + counters.pooled_bytes);
}

}  // namespace wgk::model

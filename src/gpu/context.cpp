#include "gpu/context.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "core/fail.h"
#include "gpu/context_state.h"

namespace wgk::gpu {
namespace {

/// Few enough that the GPU starts while the host goes on recording.
constexpr std::uint32_t dispatches_per_submission = 64;
/// A replay starts on an idle GPU, so its first submission is short, and its second only as long
/// as can be recorded while the first runs.
constexpr std::uint32_t dispatches_in_first_submission = 8;
constexpr std::uint32_t submission_growth = 4;
/// Enough that the GPU never runs dry while the host waits for the oldest.
constexpr std::size_t max_submissions_ahead = 4;

Address address_of(const BufferView& view) {
  return {view.buffer->handle.get(), view.offset_bytes};
}

void require_room(const BufferView& view, std::uint64_t size_bytes) {
  if (size_bytes > view.size_bytes) {
    fail("cannot copy {} bytes: the buffer has {}", size_bytes, view.size_bytes);
  }
}

}  // namespace

BufferView Context::State::allocate(BufferPool& source, std::uint64_t size_bytes) {
  size_bytes = whole_binding(size_bytes);
  std::unique_ptr<Buffer> buffer;
  try {
    buffer = source.take(size_bytes);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::out_of_memory) throw;
    pool.trim(0);
    zeroed_pool.trim(0);
    stream.finish();  // Pending work holds on to dropped buffers.
    buffer = source.take(size_bytes);
  }
  const auto give_back = [state = shared_from_this(), &source](Buffer* released) {
    const std::scoped_lock lock(state->device);
    source.give_back(std::unique_ptr<Buffer>(released));
  };
  return {{buffer.release(), give_back}, 0, size_bytes};
}

void Context::State::enqueue(Program& program, std::span<const BufferView> slots,
                             const BindGroups& groups, bool alone) {
  const plan::Plan& plan = program.plan();
  CommandStream& commands = stream_for(slots);
  if (alone) commands.submit();
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    if (plan.slots[slot].zero_init && !plan.slots[slot].stays_zero) {
      commands.clear(address_of(slots[slot]), plan.slots[slot].size_bytes);
    }
  }
  for (std::size_t index = 0; index < plan.passes.size(); ++index) {
    const plan::Pass& pass = plan.passes[index];
    commands.dispatch(program.pipeline(index), groups[index].get(), pass.workgroups);
    const bool due =
        pass.submit_after || commands.pending_dispatches() >= dispatches_per_submission;
    if (due && !alone && !timing) commands.submit();
  }
  if (alone) {
    at_place(plan.operator_id, [&] { commands.submit(Error::Kind::invalid_input); });
    program.note_run();
  }
}

void Context::State::enqueue(Recording::Call& call, std::span<const BufferView> buffers) {
  const OpenSlots supplied(call, buffers);
  if (!call.program) {
    stream_for(call.slots)
        .copy(address_of(call.slots[0]), address_of(call.slots[1]), call.copied_bytes);
    return;
  }
  Program& program = *call.program;
  enqueue(program, call.slots,
          call.open_slots.empty() ? call.groups : bind_groups.get(program, call.slots),
          !program.has_run() && !program.plan().builtin);
}

void Context::State::keep_pace() {
  paced_submissions.push_back(stream.last_submission());
  if (paced_submissions.size() <= max_submissions_ahead) return;
  native::wait_for(device.handle(), paced_submissions.front());
  paced_submissions.pop_front();
}

Context::Context(const ContextOptions& options) : state_(std::make_shared<State>(options)) {}

Context::~Context() = default;

const Adapter& Context::adapter() const {
  return state_->device.facts().adapter;
}

const plan::DeviceProfile& Context::profile() const {
  return state_->device.facts().profile;
}

Counters Context::counters() const {
  const std::scoped_lock lock(state_->device);
  return {.pipelines_compiled = state_->pipelines.compiled(),
          .buffers_created = state_->device.buffers_created(),
          .bind_groups_created = state_->bind_groups.created(),
          .live_bytes = state_->pool.live_bytes() + state_->zeroed_pool.live_bytes(),
          .pooled_bytes = state_->pool.idle_bytes() + state_->zeroed_pool.idle_bytes()};
}

BufferView Context::allocate(std::uint64_t size_bytes) {
  const std::scoped_lock lock(state_->device);
  return state_->allocate(state_->pool, size_bytes);
}

BufferView Context::allocate_zeroed(std::uint64_t size_bytes) {
  const std::scoped_lock lock(state_->device);
  return state_->allocate(state_->zeroed_pool, size_bytes);
}

void Context::release_idle_buffers() {
  const std::scoped_lock lock(state_->device);
  state_->pool.trim(0);
  state_->zeroed_pool.trim(0);
}

void Context::write(const BufferView& destination, std::span<const std::byte> bytes) {
  require_room(destination, bytes.size());
  const std::scoped_lock lock(state_->device);
  // An upload goes by wgk's own queue, so it would overtake what is recorded.
  if (state_->is_recording() && state_->lent->held->contains(destination.buffer)) {
    fail_while_recording("change a tensor that is in use");
  }
  state_->staging.write(address_of(destination), bytes);
}

void Context::read(const BufferView& source, std::span<std::byte> bytes) {
  read(std::array{Readback{source, bytes}});
}

void Context::read(std::span<const Readback> readbacks, const Checkpoint& checkpoint) {
  std::vector<Staging::Range> ranges;
  ranges.reserve(readbacks.size());
  for (const auto& [source, bytes] : readbacks) {
    require_room(source, bytes.size());
    ranges.push_back({address_of(source), bytes});
  }
  const std::scoped_lock lock(state_->device);
  if (state_->is_recording()) fail_while_recording("read a tensor");
  state_->staging.read(ranges, checkpoint);
}

void Context::prepare_to_read() {
  const std::scoped_lock lock(state_->device);
  state_->staging.prepare_to_read();
}

void Context::copy(const BufferView& source, const BufferView& destination) {
  require_room(destination, source.size_bytes);
  if (source.buffer == destination.buffer) fail("cannot copy within one buffer");
  const std::scoped_lock lock(state_->device);
  state_->stream_for(std::array{source, destination})
      .copy(address_of(source), address_of(destination), source.size_bytes);
}

void Context::clear(const BufferView& destination) {
  const std::scoped_lock lock(state_->device);
  state_->stream_for({&destination, 1}).clear(address_of(destination), destination.size_bytes);
}

std::shared_ptr<Program> Context::prepare(const plan::Plan& plan) {
  const auto forget = [state = state_](Program* program) {
    const std::scoped_lock lock(state->device);
    state->bind_groups.forget_program(program->id());
    delete program;
  };
  const auto lock = state_->lock_if_lent();
  return {new Program(state_->device, state_->pipelines, plan), forget};
}

void Context::run(Program& program, std::span<const BufferView> tensors) {
  const plan::Plan& plan = program.plan();
  const std::scoped_lock lock(state_->device);
  state_->device.check();

  std::vector<BufferView> slots(tensors.begin(), tensors.end());
  std::uint64_t call_bytes = 0;
  std::uint64_t zeroed_bytes = 0;
  for (const plan::Slot& slot : plan.slots) {
    (slot.stays_zero ? zeroed_bytes : call_bytes) += slot.size_bytes;
    if (slot.role != plan::Slot::Role::scratch) continue;
    BufferPool& pool = slot.stays_zero ? state_->zeroed_pool : state_->pool;
    slots.push_back(state_->allocate(pool, slot.size_bytes));
  }
  if (slots.size() != plan.slots.size()) {
    fail("{}: {} tensors do not fit the plan", plan.operator_id, tensors.size());
  }
  state_->pool.note_call(call_bytes);
  state_->zeroed_pool.note_call(zeroed_bytes);

  // wgpu finds some faults, such as a binding smaller than the shader declares, only in a whole
  // batch, so a first call goes alone. A trial batch would not do: wgpu-native never frees the
  // buffers of one that is not submitted.
  state_->enqueue(program, slots, state_->bind_groups.get(program, slots), !program.has_run());
}

std::shared_ptr<Recording> Context::record(std::span<const ListedCall> calls,
                                           std::span<const BufferView> buffers) {
  const auto lock = state_->lock_if_lent();
  return std::make_shared<Recording>(state_->device, calls, buffers);
}

void Context::replay(Recording& recording, std::span<const BufferView> buffers,
                     const Checkpoint& checkpoint) {
  std::unique_lock lock(state_->device);
  CommandStream& stream = state_->stream_for({});
  state_->device.check();
  std::uint64_t supplied_bytes = 0;
  for (const BufferView& view : buffers) supplied_bytes += view.size_bytes;
  state_->pool.note_call(supplied_bytes);

  // As in `run`, a fault in a first replay must not take other work with it.
  const bool alone = !recording.has_run && !state_->timing;
  if (alone) stream.submit();

  std::uint32_t due = dispatches_in_first_submission;
  for (Recording::Call& call : recording.calls) {
    const native::SubmissionIndex before = stream.last_submission();
    state_->enqueue(call, buffers);
    if (state_->timing) continue;
    if (stream.pending_dispatches() >= due) stream.submit();
    if (stream.last_submission() == before) continue;
    due = std::min(due * submission_growth, dispatches_per_submission);
    if (!checkpoint) continue;
    state_->keep_pace();
    // The checkpoint may wait for a thread that is releasing a tensor.
    lock.unlock();
    checkpoint();
    lock.lock();
  }
  if (alone) stream.submit();
  recording.has_run = true;
}

void Context::submit() {
  const std::scoped_lock lock(state_->device);
  state_->stream.submit();
}

void Context::wait(const Checkpoint& checkpoint) {
  const std::scoped_lock lock(state_->device);
  if (state_->is_recording()) fail_while_recording("wait");
  state_->stream.finish(checkpoint);
}

double Context::time(const std::function<void()>& enqueue) {
  const std::scoped_lock lock(state_->device);
  return state_->timer.seconds([&] {
    state_->timing = true;
    try {
      enqueue();
    } catch (...) {
      state_->timing = false;
      throw;
    }
    state_->timing = false;
  });
}

}  // namespace wgk::gpu

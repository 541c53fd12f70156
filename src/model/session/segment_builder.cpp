#include "model/session/segment_builder.h"

#include <atomic>
#include <chrono>
#include <exception>
#include <future>
#include <set>
#include <utility>
#include <vector>

#include "core/parallel.h"

namespace wgk::model {
namespace {

/// Buffers of less than this are not worth taking out of the pool.
constexpr std::uint64_t least_bytes_to_free = 1 << 20;

/// Each call once, in the order of their first use.
class CallSet {
 public:
  void add(PlannedCall& call) {
    if (!call.is_compiled() && seen_.insert(&call).second) calls_.push_back(&call);
  }

  /// Adds the calls that make `constant`.
  void add(const std::shared_ptr<Constant>& constant) {
    if (!constant || !constant->derivation()) return;
    const Derivation& derivation = *constant->derivation();
    if (!seen_.insert(&derivation).second) return;
    for (const std::shared_ptr<Constant>& input : derivation.inputs()) add(input);
    add(*derivation.call());
  }

  /// Works on all cores until `stop`. Of several errors, it throws that of the earliest call.
  void for_each(const std::function<void(PlannedCall&)>& action,
                const std::atomic<bool>& stop) const {
    std::vector<std::exception_ptr> errors(calls_.size());
    parallel_for(calls_.size(), [&](std::size_t index) {
      try {
        if (!stop) action(*calls_[index]);
      } catch (...) {
        errors[index] = std::current_exception();
      }
    });
    for (const std::exception_ptr& error : errors) {
      if (error) std::rethrow_exception(error);
    }
  }

  [[nodiscard]] bool empty() const { return calls_.empty(); }

 private:
  std::set<const void*> seen_;
  std::vector<PlannedCall*> calls_;
};

CallSet calls_to_compile(const Trace& trace) {
  CallSet calls;
  for (const TracedCall& call : trace.calls) {
    for (const Value& operand : call.operands) calls.add(operand.constant());
    if (call.treatment) calls.add(*call.treatment->call);
  }
  return calls;
}

}  // namespace

Segment SegmentBuilder::build(const Routine& routine, std::size_t begin, std::size_t limit,
                              const LiveValues& live, const std::function<void()>& checkpoint) {
  derivations_.forget_unused();
  const Trace trace = trace_routine(routine, begin, limit, live, memo_, derivations_);
  checkpoint();
  const CallSet calls = calls_to_compile(trace);
  std::atomic<bool> stop = false;
  calls.for_each([&](PlannedCall& call) { call.plan(session_); }, stop);
  Segment segment = lay_out(trace, derivations_);

  // The weights that need no kernel travel while the kernels compile.
  auto compiling = std::async(calls.empty() ? std::launch::deferred : std::launch::async, [&] {
    calls.for_each([&](PlannedCall& call) { call.compile(session_); }, stop);
  });
  try {
    for (Segment::Weight& weight : segment.weights) {
      if (!weight.constant->derivation()) upload(weight, checkpoint);
    }
    using namespace std::chrono_literals;
    while (compiling.wait_for(20ms) == std::future_status::timeout) checkpoint();
  } catch (...) {
    stop = true;
    throw;
  }
  compiling.get();
  for (Segment::Weight& weight : segment.weights) {
    if (!weight.view.buffer) upload(weight, checkpoint);
  }

  for (std::size_t call = 0; call < segment.calls.size(); ++call) {
    if (const auto& treatment = segment.sources[call].treatment) {
      segment.calls[call].program = treatment->call->stages().each_run->program;
    }
  }
  return segment;
}

void SegmentBuilder::upload(Segment::Weight& weight, const std::function<void()>& checkpoint) {
  gpu::Context& context = session_.context();
  Holdings holdings;
  weight.view = weight.constant->on_device(context, weight.storage, holdings);
  weight.constant->keep_only(context, weight.view, weight.storage);
  if (holdings.empty()) return;
  checkpoint();

  std::uint64_t spare_bytes = 0;
  for (const gpu::BufferView& view : std::exchange(holdings, {})) {
    if (view.buffer != weight.view.buffer) spare_bytes += view.size_bytes;
  }
  if (spare_bytes >= least_bytes_to_free) context.release_idle_buffers();
}

}  // namespace wgk::model

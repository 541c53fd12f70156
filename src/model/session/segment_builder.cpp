#include "model/session/segment_builder.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <future>
#include <set>
#include <string_view>
#include <tuple>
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
  void add(const std::shared_ptr<PlannedCall>& call) {
    if (!call->is_compiled() && seen_.insert(call.get()).second) calls_.push_back(call);
  }

  /// Adds the calls that make `constant`.
  void add(const std::shared_ptr<Constant>& constant) {
    if (!constant || !constant->derivation()) return;
    const Derivation& derivation = *constant->derivation();
    if (!seen_.insert(&derivation).second) return;
    for (const std::shared_ptr<Constant>& input : derivation.inputs()) add(input);
    add(derivation.call());
  }

  /// Works on all cores. Of several errors, it throws that of the earliest call.
  void plan(const runtime::Session& session) const {
    std::vector<std::exception_ptr> errors(calls_.size());
    parallel_for(calls_.size(), [&](std::size_t index) {
      try {
        calls_[index]->plan(session);
      } catch (...) {
        errors[index] = std::current_exception();
      }
    });
    for (const std::exception_ptr& error : errors) {
      if (error) std::rethrow_exception(error);
    }
  }

  [[nodiscard]] const std::vector<std::shared_ptr<PlannedCall>>& calls() const { return calls_; }

 private:
  std::set<const void*> seen_;
  std::vector<std::shared_ptr<PlannedCall>> calls_;
};

CallSet calls_to_compile(const Trace& trace) {
  CallSet calls;
  for (const TracedCall& call : trace.calls) {
    for (const Value& operand : call.operands) calls.add(operand.constant());
    if (call.treatment) calls.add(call.treatment->call);
  }
  return calls;
}

/// Each shader of the planned calls once, as a plan that serves only to compile it. Calls share
/// shaders, and some have several, so threads that each took a call would mostly wait.
std::vector<plan::Plan> distinct_shaders(const CallSet& set) {
  std::set<std::string_view> texts;
  std::vector<plan::Plan> plans;
  const auto add = [&](const plan::Plan& whole, plan::Pass pass) {
    if (!texts.insert(pass.shader->wgsl).second) return;
    for (plan::Binding& binding : pass.bindings) binding.uniform_bytes.clear();
    plans.push_back({.passes = {std::move(pass)},
                     .builtin = whole.builtin,
                     .skip_bounds_checks = whole.skip_bounds_checks});
  };
  for (const auto& call : set.calls()) {
    for (const std::optional<Stage>* stage : {&call->stages().setup, &call->stages().each_run}) {
      if (!*stage) continue;
      for (const plan::Pass& pass : (*stage)->plan.passes) add((*stage)->plan, pass);
    }
  }
  return plans;
}

/// Fills the device's cache of pipelines on all cores, until `stop`. The longest go first.
void precompile(gpu::Context& context, std::vector<plan::Plan> shaders,
                const std::atomic<bool>& stop) {
  std::ranges::sort(shaders, std::greater(),
                    [](const plan::Plan& plan) { return plan.passes.front().shader->wgsl.size(); });
  parallel_for(shaders.size(), [&](std::size_t index) {
    try {
      if (!stop) std::ignore = context.prepare(shaders[index]);
    } catch (const Error&) {
      return;  // The call that has the shader reports this, and names its node.
    }
  });
}

}  // namespace

Segment SegmentBuilder::build(const Routine& routine, std::size_t begin, std::size_t limit,
                              const LiveValues& live, const std::function<void()>& checkpoint,
                              const std::function<void(const Segment&)>& reserve) {
  derivations_.forget_unused();
  const Trace trace = trace_routine(routine, begin, limit, live, memo_, derivations_);
  checkpoint();
  const CallSet set = calls_to_compile(trace);
  set.plan(session_);

  std::atomic<bool> stop = false;
  auto compiling =
      std::async(set.calls().empty() ? std::launch::deferred : std::launch::async, precompile,
                 std::ref(session_.context()), distinct_shaders(set), std::cref(stop));
  Segment segment;
  try {
    segment = lay_out(trace, derivations_);
    // Those that may have to wait for a kernel go last.
    for (Segment::Weight& weight : segment.weights) {
      if (!weight.constant->derivation()) upload(weight, checkpoint);
    }
    for (Segment::Weight& weight : segment.weights) {
      if (!weight.view.buffer) upload(weight, checkpoint);
    }
    reserve(segment);
    using namespace std::chrono_literals;
    while (compiling.wait_for(20ms) == std::future_status::timeout) checkpoint();
  } catch (...) {
    stop = true;
    throw;
  }
  compiling.get();

  for (const auto& call : set.calls()) call->compile(session_);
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

#include "harness/clock_waker.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "plan/slots.h"

namespace wgk::harness {
namespace {

constexpr std::uint32_t busy_workgroups = 1024;
constexpr double busy_batch_s = 0.002;
constexpr double patience_s = 3;

/// Nothing but arithmetic, so that its time follows the cores' clock.
constexpr const char* busy_shader = R"(
@group(0) @binding(0) var<storage, read_write> sink: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
  var value = f32(id.x);
  for (var step = 0u; step < 4096u; step++) { value = fma(value, 0.999, 1.0); }
  if (value < 0.0) { sink[0] = value; }
}
)";

plan::Plan busy_plan() {
  plan::Plan plan{.operator_id = "busy", .builtin = true};
  plan::Slot& sink = plan.slots.emplace_back(plan::plain_slot(DType::float32, {1}));
  sink.name = "sink";
  sink.role = plan::Slot::Role::output;
  plan.passes.push_back(
      {.id = "spin",
       .shader = std::make_shared<const plan::Shader>(plan::Shader{"busy", busy_shader, {}}),
       .bindings = {{"sink", plan::Binding::Access::read_write, 0, 0, sink.size_bytes}},
       .workgroups = {busy_workgroups, 1, 1}});
  return plan;
}

}  // namespace

ClockWaker::ClockWaker(gpu::Context& context)
    : plan_(busy_plan()),
      workspace_(context, plan_, {}),
      fastest_s_(std::numeric_limits<double>::infinity()) {
  if (context.profile().is_fallback_adapter) return;
  program_ = context.prepare(plan_);
  for (int round = 0; round < 16; ++round) {
    fastest_s_ = std::min(fastest_s_, time_call());
    calls_ = static_cast<std::size_t>(std::clamp(std::ceil(busy_batch_s / fastest_s_), 1.0, 256.0));
  }
}

double ClockWaker::time_call() {
  return workspace_.time(*program_, calls_) / static_cast<double>(calls_);
}

bool ClockWaker::wake() {
  if (!program_) return true;
  double call_s = 0;
  for (double spent_s = 0; spent_s < patience_s;) {
    call_s = time_call();
    fastest_s_ = std::min(fastest_s_, call_s);
    if (call_s <= 1.05 * fastest_s_) return true;
    spent_s += call_s * static_cast<double>(calls_);
  }
  fastest_s_ = call_s;  // A hot GPU stays slower, and must not cost every case the whole wait.
  return false;
}

}  // namespace wgk::harness

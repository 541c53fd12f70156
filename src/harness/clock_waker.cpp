#include "harness/clock_waker.h"

#include <algorithm>
#include <cmath>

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

}  // namespace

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

void FullSpeed::learn(const std::function<double(std::size_t)>& time_calls) {
  const auto fill_batch = [&](double each_s) {
    calls = static_cast<std::size_t>(std::clamp(std::ceil(busy_batch_s / each_s), 1.0, 256.0));
  };
  // One call is too short for a coarse clock, so its time only sizes the next batch.
  fill_batch(time_calls(1));
  for (int round = 0; round < 15; ++round) {
    const double each_s = time_calls(calls) / static_cast<double>(calls);
    call_s = round == 0 ? each_s : std::min(call_s, each_s);
    fill_batch(call_s);
  }
}

bool FullSpeed::regain(const std::function<double(std::size_t)>& time_calls) {
  double each_s = 0;
  for (double spent_s = 0; spent_s < patience_s;) {
    each_s = time_calls(calls) / static_cast<double>(calls);
    call_s = std::min(call_s, each_s);
    if (each_s <= 1.05 * call_s) return true;
    spent_s += each_s * static_cast<double>(calls);
  }
  call_s = each_s;  // A hot GPU stays slower, and must not cost every case the whole wait.
  return false;
}

ClockWaker::ClockWaker(gpu::Context& context) : plan_(busy_plan()), workspace_(context, plan_, {}) {
  if (context.profile().is_fallback_adapter) return;
  program_ = context.prepare(plan_);
  speed_.learn([&](std::size_t calls) { return workspace_.time(*program_, calls); });
}

bool ClockWaker::wake() {
  return !program_ ||
         speed_.regain([&](std::size_t calls) { return workspace_.time(*program_, calls); });
}

}  // namespace wgk::harness

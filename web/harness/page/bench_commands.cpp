#include <cstddef>
#include <functional>
#include <optional>
#include <utility>

#include "harness/bench.h"
#include "harness/case_commands.h"
#include "harness/clock_waker.h"
#include "harness/floor.h"
#include "harness/page/page_commands.h"
#include "harness/result_json.h"
#include "planner/conversions.h"

namespace wgk::web {
namespace {

using lang::Object;
using lang::Value;

/// The seconds that some calls of a kernel take.
using TimeCalls = std::function<double(std::size_t kernel, std::size_t calls)>;

/// C++ cannot wait for a browser's GPU. So `method` starts again after each batch, with the `times`
/// of those so far. This gives the batch that it wants next, or else its answer.
Value replay(const Value& arguments, const std::function<Value(const TimeCalls&)>& method) {
  constexpr double all_patience_s = 1000;
  const lang::List& times = arguments["times"].as_list();
  std::size_t next = 0;
  Value batch;
  Value answer = method([&](std::size_t kernel, std::size_t calls) {
    if (next < times.size()) return times[next++].as_number();
    if (batch.is_undefined()) batch = Object{{"kernel", kernel}, {"calls", calls}};
    return all_patience_s;
  });
  return batch.is_undefined() ? Object{{"answer", std::move(answer)}} : Object{{"batch", batch}};
}

Value timing_to_json(const harness::Timing& timing) {
  return Object{{"medianMicroseconds", timing.median_us}, {"spread", timing.spread}};
}

std::optional<harness::Timing> read_timing(const Value& json) {
  if (json.is_undefined()) return std::nullopt;
  return harness::Timing{json["medianMicroseconds"].as_number(), json["spread"].as_number()};
}

Value measure_kernel(const Value& arguments) {
  harness::Effort effort = harness::thorough;
  effort.sample_s = arguments["sampleSeconds"].as_number();
  return replay(arguments, [&](const TimeCalls& time_calls) {
    return timing_to_json(harness::measure(std::bind_front(time_calls, 0), effort));
  });
}

Value measure_fastest_kernel(const Value& arguments) {
  return replay(arguments, [&](const TimeCalls& time_calls) {
    return timing_to_json(harness::measure_fastest(arguments["kernels"].as_integer(), time_calls,
                                                   arguments["sampleSeconds"].as_number()));
  });
}

/// Regains the `speed` that it gave before. Without one, it learns the present speed.
Value wake_clocks(const Value& arguments) {
  return replay(arguments, [&](const TimeCalls& time_calls) {
    harness::FullSpeed speed;
    if (const Value& known = arguments["speed"]; known.is_undefined()) {
      speed.learn(std::bind_front(time_calls, 0));
    } else {
      speed = {static_cast<std::size_t>(known["calls"].as_integer()), known["seconds"].as_number()};
      speed.regain(std::bind_front(time_calls, 0));
    }
    return Object{{"calls", speed.calls}, {"seconds", speed.call_s}};
  });
}

Value give_busy_plan(const Value& /*arguments*/) {
  return to_json(harness::busy_plan());
}

Value set_up_timing(const Value& arguments) {
  const HeldSample& held = sample_of(arguments);
  if (!held.call) return {};
  const harness::Traffic traffic = harness::traffic_of(*held.call);
  lang::List floors;
  for (const plan::Plan& plan : harness::floor_plans(traffic, held.device.limits)) {
    floors.push_back(to_json(plan));
  }
  return Object{{"setCount", harness::sets_for_timing(held.device, traffic)},
                {"floors", std::move(floors)}};
}

Value report_bench(const Value& arguments) {
  const HeldSample& held = sample_of(arguments);
  harness::BenchResult result(held.sample);
  if (held.call) {
    result.outcome = read_outcome(arguments["outcome"]);
    result.tunables = held.sample.request.options.tunables;
    result.note_plan(*held.call);
    result.note_outputs(held.outputs);
    result.kernel = read_timing(arguments["kernel"]);
    result.floor = read_timing(arguments["floor"]);
  }
  return harness::to_value(result);
}

}  // namespace

Commands bench_commands() {
  return {{"measure", measure_kernel},    {"measureFastest", measure_fastest_kernel},
          {"wakeClocks", wake_clocks},    {"busyPlan", give_busy_plan},
          {"timingSetup", set_up_timing}, {"benchResult", report_bench}};
}

}  // namespace wgk::web

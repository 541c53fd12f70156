#include <algorithm>
#include <utility>

#include "harness/case_commands.h"
#include "harness/checked_run.h"
#include "harness/result_json.h"
#include "plan/planner.h"
#include "plan/storage.h"
#include "planner/conversions.h"
#include "planner/handles.h"

namespace wgk::web {
namespace {

using harness::Status;
using lang::List;
using lang::Object;
using lang::Value;

Handles<HeldSample>& open_samples() {
  static Handles<HeldSample> samples;
  return samples;
}

/// The plan of the trial that `run` numbers, or else the one that a call would run.
const plan::Plan& plan_of(const Value& arguments) {
  const HeldSample& held = sample_of(arguments);
  const Value& run = arguments["run"];
  const std::optional<plan::Plan>& plan =
      run.is_undefined() ? held.call : held.trials.all.at(run.as_integer()).plan;
  if (!plan) fail("{}: there is no plan to run", held.sample.item->name);
  return *plan;
}

Value open_sample(const Value& arguments) {
  HeldSample held{suite_of(arguments), read_profile(arguments["device"])};
  harness::Sample& sample = held.sample;
  sample = {.suite = held.suite.get(), .item = &case_of(arguments)};
  harness::prepare(sample, held.device, {});
  if (!sample.settled) held.call = plan::make_plan(sample.package(), sample.request, held.device);
  const Value settled = sample.settled ? to_json(*sample.settled) : Value::none();
  return Object{{"handle", open_samples().add(std::move(held))}, {"settled", settled}};
}

Value close_sample(const Value& arguments) {
  open_samples().erase(arguments["sample"]);
  return {};
}

Value plan_test_runs(const Value& arguments) {
  HeldSample& held = sample_of(arguments);
  if (!held.sample.settled) held.trials = harness::plan_runs(held.sample, held.device, "");
  List errors;
  for (const harness::Trial& trial : held.trials.all) {
    errors.push_back(trial.plan ? Value::none() : trial.error);
  }
  return errors;
}

Value sample_plan(const Value& arguments) {
  return to_json(plan_of(arguments));
}

Value exposed_plan(const Value& arguments) {
  const harness::Poison poison = harness::poison_for(sample_of(arguments).sample.package());
  return to_json(harness::expose(plan_of(arguments), poison));
}

Value input_bytes(const Value& arguments) {
  HeldSample& held = sample_of(arguments);
  const plan::Slot& slot = plan_of(arguments).slots.at(arguments["slot"].as_integer());
  const HostTensor& tensor = held.sample.inputs.at(slot.name);
  std::span<const std::byte> stored;
  const auto keep = [&](std::span<const std::byte> bytes) {
    stored = bytes;
    if (bytes.data() == tensor.bytes().data()) return;
    held.staged.clear();
    stored = held.staged.emplace_back(bytes.begin(), bytes.end());
  };
  at_place(slot.name, [&] { plan::store(tensor, slot.storage, keep); });
  return to_region(stored);
}

/// Gives a region for each slot's buffer, with its guard. Those of inputs are empty.
Value make_room_for_outputs(const Value& arguments) {
  HeldSample& held = sample_of(arguments);
  held.staged.clear();
  List regions;
  for (const plan::Slot& slot : plan_of(arguments).slots) {
    const std::uint64_t size_bytes =
        slot.role == plan::Slot::Role::input
            ? 0
            : harness::guarded_size(held.device.limits, slot.size_bytes);
    regions.push_back(to_region(held.staged.emplace_back(size_bytes)));
  }
  return regions;
}

Value judge_run(const Value& arguments) {
  HeldSample& held = sample_of(arguments);
  const auto buffers = std::exchange(held.staged, {});
  const auto read = [&](std::size_t slot, std::uint64_t offset_bytes, std::span<std::byte> bytes) {
    std::copy_n(buffers.at(slot).data() + offset_bytes, bytes.size(), bytes.data());
  };
  return to_json(harness::attempt([&] {
    harness::read_checked(plan_of(arguments), held.device.limits, read, held.outputs);
    return judge(held.sample, held.outputs);
  }));
}

Value report_test(const Value& arguments) {
  const HeldSample& held = sample_of(arguments);
  if (held.sample.settled) return to_value(harness::TestResult(held.sample));
  std::vector<harness::Outcome> outcomes;
  for (const Value& each : arguments["outcomes"].as_list()) outcomes.push_back(read_outcome(each));
  return to_value(harness::test_result(held.sample, held.trials, outcomes));
}

Value guarded_layout(const Value& arguments) {
  const plan::Limits limits = read_profile(arguments["device"]).limits;
  const auto size_bytes = static_cast<std::uint64_t>(arguments["size"].as_integer());
  return Object{{"guarded", harness::guarded_size(limits, size_bytes)},
                {"stride", harness::set_stride(limits, size_bytes)},
                {"poison", std::to_integer<int>(harness::poison_byte)}};
}

}  // namespace

HeldSample& sample_of(const Value& arguments) {
  return open_samples().at(arguments["sample"]);
}

Value to_json(const harness::Outcome& outcome) {
  return Object{{"status", to_string(outcome.status)},
                {"detail", outcome.detail.empty() ? Value::none() : outcome.detail}};
}

harness::Outcome read_outcome(const Value& json) {
  const std::string& name = json["status"].as_string();
  const std::string detail = json["detail"].is_string() ? json["detail"].as_string() : "";
  for (const Status status : {Status::skipped, Status::passed, Status::unchecked, Status::failed}) {
    if (to_string(status) == name) return {status, detail};
  }
  fail("unknown status \"{}\"", name);
}

Commands sample_commands() {
  return {{"openSample", open_sample},
          {"closeSample", close_sample},
          {"planRuns", plan_test_runs},
          {"samplePlan", sample_plan},
          {"exposedPlan", exposed_plan},
          {"inputBytes", input_bytes},
          {"roomForOutputs", make_room_for_outputs},
          {"judgeRun", judge_run},
          {"testResult", report_test},
          {"guardedLayout", guarded_layout}};
}

}  // namespace wgk::web

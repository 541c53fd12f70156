#include "model/session/planned_call.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "core/fail.h"
#include "package/manifest.h"
#include "plan/narrowing.h"
#include "runtime/call_key.h"

namespace wgk::model {
namespace {

using Access = plan::Binding::Access;
using Role = plan::Slot::Role;

/// By slot: how many passes write it.
std::vector<std::size_t> count_writers(const plan::Plan& plan) {
  std::vector<std::size_t> writers(plan.slots.size());
  for (const plan::Pass& pass : plan.passes) {
    for (const plan::Binding& binding : pass.bindings) {
      if (binding.access == Access::read_write) ++writers[binding.slot];
    }
  }
  return writers;
}

/// Whether keeping what the pass writes would take much more memory than what it reads, as with
/// Winograd's filters, or weights that are unpacked.
bool enlarges(const plan::Plan& plan, const plan::Pass& pass) {
  constexpr std::uint64_t free_bytes = 1 << 20;
  std::set<std::size_t> slots;
  std::uint64_t read_bytes = 0;
  std::uint64_t written_bytes = 0;
  for (const plan::Binding& binding : pass.bindings) {
    if (binding.access == Access::uniform || !slots.insert(binding.slot).second) continue;
    (binding.access == Access::read ? read_bytes : written_bytes) +=
        plan.slots[binding.slot].size_bytes;
  }
  return written_bytes > read_bytes + std::max(read_bytes / 8, free_bytes);
}

/// `whole` with only these passes, the slots that they bind, and those that are `kept`.
Stage make_stage(const plan::Plan& whole, std::vector<plan::Pass> passes, std::vector<bool> kept) {
  for (const plan::Pass& pass : passes) {
    for (const plan::Binding& binding : pass.bindings) {
      if (binding.access != Access::uniform) kept[binding.slot] = true;
    }
  }
  Stage stage{.plan = whole};
  stage.plan.slots.clear();
  std::vector<std::size_t> renumbered(kept.size());
  for (std::size_t slot = 0; slot < kept.size(); ++slot) {
    if (!kept[slot]) continue;
    renumbered[slot] = stage.origins.size();
    stage.origins.push_back(slot);
    stage.plan.slots.push_back(whole.slots[slot]);
  }
  for (plan::Pass& pass : passes) {
    for (plan::Binding& binding : pass.bindings) {
      if (binding.access != Access::uniform) binding.slot = renumbered[binding.slot];
    }
  }
  stage.plan.passes = std::move(passes);
  return stage;
}

Stage whole_stage(plan::Plan plan) {
  std::vector<std::size_t> origins(plan.slots.size());
  std::iota(origins.begin(), origins.end(), 0);
  return {std::move(plan), std::move(origins)};
}

std::string key_of_passes(const plan::Plan& plan) {
  runtime::CallKey key;
  for (const plan::Slot& slot : plan.slots) {
    key.add_input(
        {}, slot.storage.dtype,
        {static_cast<std::int64_t>(slot.size_bytes), slot.storage.packed, slot.zero_init});
  }
  for (const plan::Pass& pass : plan.passes) {
    key.add_text(pass.shader->wgsl);
    key.add_bytes(std::as_bytes(std::span(pass.workgroups)));
    for (const plan::Binding& binding : pass.bindings) {
      const std::array<std::uint64_t, 3> range{binding.slot, binding.offset_bytes,
                                               binding.size_bytes};
      key.add_bytes(std::as_bytes(std::span(range)));
      key.add_bytes(binding.uniform_bytes);
    }
  }
  return key.bytes();
}

}  // namespace

Stages hoist_constant_passes(const plan::Plan& plan, const std::vector<bool>& is_constant) {
  const std::vector<std::size_t> writers = count_writers(plan);
  std::vector<bool> is_known = is_constant;
  is_known.resize(plan.slots.size());
  const auto allows_hoisting = [&](const plan::Binding& binding) -> bool {
    if (binding.access == Access::uniform) return true;
    if (binding.access == Access::read) return is_known[binding.slot];
    const plan::Slot& slot = plan.slots[binding.slot];
    return slot.role == Role::scratch && !slot.stays_zero && writers[binding.slot] == 1;
  };

  std::vector<plan::Pass> once;
  std::vector<plan::Pass> always;
  for (const plan::Pass& pass : plan.passes) {
    const bool is_hoisted =
        std::ranges::all_of(pass.bindings, allows_hoisting) && !enlarges(plan, pass);
    (is_hoisted ? once : always).push_back(pass);
    for (const plan::Binding& binding : pass.bindings) {
      if (is_hoisted && binding.access == Access::read_write) is_known[binding.slot] = true;
    }
  }

  std::vector<bool> is_result;
  is_result.reserve(plan.slots.size());
  for (const plan::Slot& slot : plan.slots) {
    is_result.push_back(slot.role == Role::output || slot.role == Role::in_place);
  }
  Stages stages{.each_run = make_stage(plan, std::move(always), is_result)};
  if (once.empty()) return stages;
  stages.setup = make_stage(plan, std::move(once), std::vector<bool>(plan.slots.size()));
  for (plan::Slot& slot : stages.setup->plan.slots) {
    if (slot.role == Role::scratch) slot.role = Role::output;
  }
  for (std::size_t slot = 0; slot < stages.each_run->origins.size(); ++slot) {
    if (!is_known[stages.each_run->origins[slot]]) continue;
    stages.each_run->plan.slots[slot].role = Role::input;
    stages.each_run->plan.slots[slot].zero_init = false;
  }
  return stages;
}

PlannedCall::PlannedCall(package::PackagePtr package, plan::Request request,
                         std::vector<bool> is_constant, bool runs_once, std::string place)
    : package_(std::move(package)),
      request_(std::move(request)),
      is_constant_(std::move(is_constant)),
      runs_once_(runs_once),
      place_(std::move(place)) {}

void PlannedCall::plan(const runtime::Session& session) {
  if (is_planned()) return;
  plan::Plan whole = at_place(place_, [&] { return session.plan(*package_, request_).plan; });
  if (runs_once_) {
    stages_.setup = whole_stage(std::move(whole));
    return;
  }
  std::ignore = plan::expose_counters(whole);
  stages_ = hoist_constant_passes(whole, is_constant_);
  if (stages_.setup) setup_key_ = key_of_passes(stages_.setup->plan);
}

void PlannedCall::compile(runtime::Session& session) {
  plan(session);
  for (std::optional<Stage>* stage : {&stages_.setup, &stages_.each_run}) {
    if (!*stage || (*stage)->program) continue;
    (*stage)->program = at_place(place_, [&] { return session.context().prepare((*stage)->plan); });
  }
  is_compiled_ = true;
}

}  // namespace wgk::model

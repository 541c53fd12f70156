#include "model_profile.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "harness/floor.h"
#include "lang/json.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

double efficiency_of(const ProfiledCall& call) {
  return call.time_us > 0 ? call.floor_us / call.time_us : 0;
}

std::string as_percent(double fraction) {
  return fmt::format("{:.0f}%", 100 * fraction);
}

std::string operator_totals(const Profile& profile) {
  std::map<std::string, ProfiledCall> by_operator;
  ProfiledCall all{.op = "all"};
  for (const ProfiledCall& call : profile) {
    for (ProfiledCall* total :
         {&by_operator.try_emplace(call.op, ProfiledCall{.op = call.op}).first->second, &all}) {
      total->dispatches += call.dispatches;
      total->time_us += call.time_us;
      total->floor_us += call.floor_us;
    }
  }
  Profile totals;
  for (const auto& [op, total] : by_operator) totals.push_back(total);
  std::ranges::stable_sort(totals, std::greater(), &ProfiledCall::time_us);
  totals.push_back(all);

  Table table({"operator", ">dispatches", ">time (us)", ">share", ">efficiency"});
  for (const ProfiledCall& total : totals) {
    table.add({total.op, std::to_string(total.dispatches), fmt::format("{:.1f}", total.time_us),
               as_percent(all.time_us > 0 ? total.time_us / all.time_us : 0),
               as_percent(efficiency_of(total))});
  }
  return table.text();
}

}  // namespace

Profile profile_model(model::Engine& engine, gpu::Context& context, const Inputs& inputs,
                      model::Watch watch) {
  Profile profile;
  std::map<std::pair<std::uint64_t, std::uint64_t>, double> floors_us;
  watch.on_call = [&](const model::Step& step, const plan::Plan& plan, double seconds) {
    if (plan.passes.empty()) return;
    const harness::Traffic traffic = harness::traffic_of(plan);
    const auto [floor, is_new] = floors_us.try_emplace({traffic.read_bytes, traffic.written_bytes});
    if (is_new) floor->second = harness::time_floor(context, traffic).median_us;
    // A call that reads only part of a tensor, as Gather does, beats the floor of the whole.
    const double time_us = seconds * 1e6;
    profile.push_back({step.place, plan.operator_id, plan.variant_id, plan.passes.size(), time_us,
                       std::min(floor->second, time_us)});
  };
  std::ignore = engine.run(inputs, watch);
  return profile;
}

lang::Value profile_as_json(const Profile& profile) {
  lang::List calls;
  for (const ProfiledCall& call : profile) {
    calls.emplace_back(lang::Object{{"node", call.node},
                                    {"op", call.op},
                                    {"variant", call.variant},
                                    {"dispatches", call.dispatches},
                                    {"time_us", call.time_us},
                                    {"efficiency", efficiency_of(call)}});
  }
  return calls;
}

std::string profile_as_tables(const Profile& profile) {
  Table table({"node", "operator", "variant", ">dispatches", ">time (us)", ">efficiency"});
  for (const ProfiledCall& call : profile) {
    table.add({call.node, call.op, call.variant, std::to_string(call.dispatches),
               fmt::format("{:.1f}", call.time_us), as_percent(efficiency_of(call))});
  }
  return table.text() + "\n\n" + operator_totals(profile) +
         "\n\nefficiency is against moving the bytes, so it is low where arithmetic is the limit";
}

std::string profile_as_trace(const Profile& profile) {
  lang::List events;
  double start_us = 0;
  for (const ProfiledCall& call : profile) {
    const lang::Object details{
        {"node", call.node}, {"variant", call.variant}, {"efficiency", efficiency_of(call)}};
    events.emplace_back(lang::Object{{"name", call.op},
                                     {"ph", "X"},
                                     {"pid", 0},
                                     {"tid", 0},
                                     {"ts", start_us},
                                     {"dur", call.time_us},
                                     {"args", details}});
    start_us += call.time_us;
  }
  return lang::to_json(lang::Object{{"traceEvents", std::move(events)}}) + "\n";
}

}  // namespace wgk::cli

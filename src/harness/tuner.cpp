#include "harness/tuner.h"

#include <algorithm>
#include <array>

#include "core/fail.h"
#include "core/parallel.h"
#include "harness/floor.h"
#include "harness/workspace.h"
#include "package/manifest.h"

namespace wgk::harness {
namespace {

/// No tunables at all, then every combination of the values of those that the package has.
std::vector<Attributes> combinations(const Sample& sample, const cases::TunableSpace& overrides) {
  const Suite& suite = *sample.suite;
  constexpr std::size_t most_combinations = 10'000;
  const lang::Object known = package::all_tunables(suite.package->manifest());
  std::set<std::string> used;
  std::vector<Attributes> product(1);
  for (const cases::TunableSpace* space :
       {&overrides, &sample.item->tunable_space, &suite.file.tunable_space}) {
    for (const auto& [name, values] : *space) {
      if (!known.contains(name) || !used.insert(name).second) continue;
      if (product.size() * values.size() > most_combinations) {
        fail("{}: tunableSpace has more than {} combinations", suite.file.origin,
             most_combinations);
      }
      std::vector<Attributes> extended;
      for (const Attributes& partial : product) {
        for (const Attribute& value : values) extended.emplace_back(partial).emplace(name, value);
      }
      product = std::move(extended);
    }
  }
  if (!used.empty()) product.emplace(product.begin());
  return product;
}

/// The default, then each candidate that differs from all before it.
std::vector<Trial> distinct_trials(const Sample& sample, const std::vector<Attributes>& tunables,
                                   const plan::DeviceProfile& device,
                                   const std::string& only_variant) {
  std::vector<std::vector<Trial>> planned(tunables.size());
  parallel_for(planned.size(), [&](std::size_t index) {
    planned[index] = plan_trials(sample, tunables[index], device, only_variant);
  });

  std::vector<Trial> trials{plan_trial(sample, {}, device)};
  trials[0].choice.variant_id = trials[0].plan->variant_id;
  std::set<std::string> seen{fingerprint(trials[0])};
  for (std::vector<Trial>& group : planned) {
    for (Trial& trial : group) {
      if (seen.insert(fingerprint(trial)).second) trials.push_back(std::move(trial));
    }
  }
  return trials;
}

std::size_t position_of_fastest(const std::vector<Candidate>& candidates) {
  std::size_t fastest = 0;
  for (std::size_t index = 1; index < candidates.size(); ++index) {
    const std::optional<Timing>& timing = candidates[index].timing;
    if (timing && timing->median_us < candidates[fastest].timing->median_us) fastest = index;
  }
  return fastest;
}

}  // namespace

std::string_view to_string(RecordChange change) {
  constexpr std::array names{"none", "stored", "removed"};
  return names.at(static_cast<std::size_t>(change));
}

TuneResult Tuner::tune(Sample& sample) {
  TuneResult result(sample);
  if (sample.settled) return result;
  std::vector<Trial> trials = distinct_trials(sample, combinations(sample, options_.space),
                                              context_.profile(), options_.variant);
  if (trials[0].plan->passes.empty()) {
    result.outcome = {Status::skipped, "it has nothing to run"};
    return result;
  }
  result.shape_class = tuning::shape_class(sample.package(), sample.request, *trials[0].plan);
  compile(context_, trials);
  result.outcome = attempt([&] { return search(sample, trials, result); });

  // A record never applies to a call that sets tunables itself, as such a case does.
  if (result.outcome.status != Status::failed && !options_.dry_run &&
      sample.item->tunables.empty()) {
    result.record = update_record(sample, trials, result);
  }
  return result;
}

Outcome Tuner::search(Sample& sample, const std::vector<Trial>& trials, TuneResult& result) const {
  if (!trials[0].plan) return {Status::failed, trials[0].error};
  const plan::Plan& untuned = *trials[0].plan;
  const Traffic traffic = traffic_of(untuned);
  const Poison poison = poison_for(sample.package());
  std::optional<Workspace> workspace(std::in_place, context_, untuned, sample.inputs,
                                     sets_for_timing(context_.profile(), traffic));
  Tensors outputs;
  workspace->run_checked(untuned, poison, outputs);
  Outcome outcome = judge(sample, outputs);
  if (outcome.status == Status::failed) return outcome;
  sample.expected.merge(outputs);
  result.candidates.push_back({trials[0].choice, options_.time(*workspace, untuned, thorough)});

  for (const Trial& trial : std::span(trials).subspan(1)) {
    Candidate& candidate = result.candidates.emplace_back(Candidate{trial.choice});
    const auto check_and_time = [&] {
      workspace->run_checked(*trial.plan, poison, outputs);
      Outcome verdict = judge(sample, outputs);
      if (verdict.status != Status::failed) {
        candidate.timing = options_.time(*workspace, *trial.plan, quick);
      }
      return verdict;
    };
    candidate.rejection = trial.plan ? attempt(check_and_time).detail : trial.error;
  }

  // The fastest of many is partly luck, so it must go on winning, taking turns with the default.
  const std::size_t fastest = position_of_fastest(result.candidates);
  Timing& default_time = *result.candidates[0].timing;
  Timing& fastest_time = *result.candidates[fastest].timing;
  for (int round = 0; round < 2 && clearly_faster(fastest_time, default_time); ++round) {
    default_time = options_.time(*workspace, untuned, thorough);
    fastest_time = options_.time(*workspace, *trials[fastest].plan, thorough);
  }
  if (clearly_faster(fastest_time, default_time)) result.winner = fastest;

  workspace.reset();
  result.floor = time_floor(context_, traffic);
  return outcome;
}

RecordChange Tuner::update_record(const Sample& sample, const std::vector<Trial>& trials,
                                  const TuneResult& result) {
  const package::Package& package = sample.package();
  if (!decided_.emplace(package.digest(), result.shape_class).second) {
    const std::optional<tuning::Choice> recorded = records_.find(package, result.shape_class);
    if (!recorded) return RecordChange::none;
    const Trial trial = plan_trial(sample, *recorded, context_.profile());
    const auto same = std::ranges::find(trials, fingerprint(trial), fingerprint);
    // A record that does not plan is not used for this case.
    if (!trial.plan || same == trials.end()) return RecordChange::none;
    const std::optional<Timing>& timing = result.candidates[same - trials.begin()].timing;
    if (timing && !clearly_faster(*result.candidates[0].timing, *timing)) return RecordChange::none;
  } else if (result.winner) {
    records_.store(package, result.shape_class, result.candidates[*result.winner].choice);
    return RecordChange::stored;
  }
  return records_.remove(package, result.shape_class) ? RecordChange::removed : RecordChange::none;
}

}  // namespace wgk::harness

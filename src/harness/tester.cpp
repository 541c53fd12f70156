#include "harness/tester.h"

#include <optional>
#include <vector>

#include "harness/workspace.h"

namespace wgk::harness {

TestResult test_case(gpu::Context& context, const Sample& sample, const TestOptions& options) {
  if (sample.settled) return TestResult(sample);
  Trials trials = plan_runs(sample, context.profile(), options.variant);
  compile(context, trials.all);

  const Poison poison = options.always_poison ? Poison::always : poison_for(sample.package());
  std::optional<Workspace> workspace;
  Tensors outputs;
  std::vector<Outcome> outcomes;
  for (const Trial& trial : trials.all) {
    const auto run = [&] {
      if (!workspace) workspace.emplace(context, *trial.plan, sample.inputs);
      workspace->run_checked(*trial.plan, poison, outputs);
      return judge(sample, outputs);
    };
    outcomes.push_back(trial.plan ? attempt(run) : Outcome{Status::failed, trial.error});
  }
  return test_result(sample, trials, outcomes);
}

}  // namespace wgk::harness

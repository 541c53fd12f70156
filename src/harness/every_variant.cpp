#include "harness/every_variant.h"

#include "core/elements.h"
#include "core/fail.h"
#include "harness/trial.h"
#include "harness/workspace.h"
#include "plan/planner.h"
#include "tuning/records.h"

namespace wgk::harness {

std::vector<VariantRun> run_every_variant(gpu::Context& context, const package::Package& package,
                                          const plan::DeviceProfile& device,
                                          const cases::Tensors& inputs,
                                          const CallOptions& options) {
  plan::Request request{.options = options};
  for (const auto& [port, tensor] : inputs) {
    request.inputs.emplace(port, plan::InputSpec{tensor.dtype(), tensor.shape()});
  }
  for (const std::string& port : plan::inputs_read_by_planner(package)) {
    const auto input = inputs.find(port);
    if (input != inputs.end()) request.inputs.at(port).values = to_numbers(input->second);
  }

  Workspace workspace(context, plan::make_plan(package, request, device), inputs);
  std::vector<VariantRun> runs;
  for (const std::string& id : eligible_variants(package, request, device)) {
    if (!options.variant.empty() && id != options.variant) continue;
    at_place("variant " + id, [&] {
      const plan::Plan plan = plan::make_plan(package, tuning::with_choice(request, {id}), device);
      runs.push_back({.variant_id = id});
      workspace.run_checked(plan, poison_for(package), runs.back().outputs);
    });
  }
  return runs;
}

}  // namespace wgk::harness

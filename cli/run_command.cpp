#include <fmt/format.h>

#include "call_flags.h"
#include "harness/result_json.h"
#include "run_results.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

struct RunOptions {
  CallFlags call;
  DeviceFlags device;
};

std::vector<RunResult> execute(const Call& call, runtime::Session& session) {
  Inputs inputs;
  for (const InputSource& input : call.inputs) inputs.emplace(input.port, input.load());
  return read_results(session.kernel(call.package)(inputs, call.request.options), call.files);
}

Exit run(const RunOptions& options, bool json) {
  const Call call = options.call.read();
  require_writable_outputs(call.files);

  // Planning first refuses a bad request before any data is read, and names the files in it.
  const auto session = options.device.open();
  const plan::Plan plan = session->plan(*call.package, call.request).plan;
  const std::vector<RunResult> results = execute(call, *session);
  save_results(results);

  const Adapter& adapter = session->context().adapter();
  if (json) {
    print_json(lang::Object{{"op", plan.operator_id},
                            {"variant", plan.variant_id},
                            {"adapter", harness::to_value(adapter)},
                            {"outputs", results_as_json(results)}});
  } else {
    print(fmt::format("{} ran as variant {} on {}\n\n{}", plan.operator_id, plan.variant_id,
                      adapter.name, results_as_table(results)));
  }
  return Exit::fine;
}

}  // namespace

void add_run_command(CommandLine& line) {
  Command& command = line.add(
      "run", "Run an operator on tensor files or random data",
      {"wgk run LogSoftmax --input x=random:1024x2048",
       "wgk run LogSoftmax --input x=in.npy --attr axis=1 --output y=out.npy",
       "wgk run Pad --input data=random:8x16:float16 --attr 'pads=[1,0,1,0]' --attr mode=edge",
       "wgk run my.Pool/manifest.json --input x=saved.safetensors:layer4 --shape y=1x8x1x1"});
  auto& options = command.make_options<RunOptions>();
  options.call.declare(command);
  options.device.declare(command);
  command.on_run([&] { return run(options, command.json()); });
}

}  // namespace wgk::cli

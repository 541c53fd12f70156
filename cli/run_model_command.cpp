#include <utility>

#include "call_flags.h"
#include "core/fail.h"
#include "model/open_model.h"
#include "model/runner.h"
#include "plan/parameters.h"
#include "run_results.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

struct RunModelOptions {
  std::string model;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  DeviceFlags device;
};

model::HostTensors load_model_inputs(const std::vector<std::string>& words,
                                     const model::Model& model) {
  std::vector<package::Port> ports;
  ports.reserve(model.inputs.size());
  for (const model::GraphInput& input : model.inputs) {
    ports.push_back({.name = input.name, .type_variable = input.name, .dtypes = {input.dtype}});
  }
  model::HostTensors inputs;
  for (const InputSource& input : find_inputs(words, ports)) {
    inputs.emplace(input.port, input.load());
  }
  return inputs;
}

Exit run_model(const RunModelOptions& options, bool json) {
  const std::string& path = options.model;
  const std::vector<OutputFile> files = parse_output_files(options.outputs);
  require_writable_outputs(files);

  // All that needs no device is refused before one is opened.
  model::Graph graph = model::open_model(path, {}, {}, warn);
  const model::Model model = at_place(path, [&] { return model::make_model(std::move(graph)); });
  const model::HostTensors inputs = load_model_inputs(options.inputs, model);
  at_place(path, [&] {
    model::check_inputs(model, inputs);
    for (const OutputFile& file : files) plan::require_known("output", file.port, model.outputs);
  });

  const auto session = options.device.open();
  const model::HostTensors outputs =
      at_place(path, [&] { return model::Runner(model, session).run(inputs); });
  std::vector<RunResult> results;
  for (const auto& [name, tensor] : outputs) results.push_back(make_result(name, tensor, files));
  save_results(results);

  const std::string& adapter = session->context().adapter().name;
  if (json) {
    print_json(
        lang::Object{{"model", path}, {"adapter", adapter}, {"outputs", results_as_json(results)}});
  } else {
    print(fmt::format("{} ran on {}\n\n{}", path, adapter, results_as_table(results)));
  }
  return Exit::fine;
}

}  // namespace

void add_run_model_command(CommandLine& line) {
  Command& command =
      line.add("run-model", "Run an ONNX model on tensor files or random data",
               {"wgk run-model model.onnx --input x=in.npy --output y=out.npy",
                "wgk run-model model.onnx --input pixels=random:1x3x224x224 --json"});
  auto& options = command.make_options<RunModelOptions>();
  command.argument("MODEL", options.model, "An .onnx file");
  command.option("--input", "NAME=SOURCE", options.inputs,
                 "FILE.npy, FILE.safetensors[:NAME] or random:SHAPE[:DTYPE]");
  command.option("--output", "NAME=FILE", options.outputs,
                 "A .npy or .safetensors file for an output");
  options.device.declare(command);
  command.on_run([&] { return run_model(options, command.json()); });
}

}  // namespace wgk::cli

#include <algorithm>
#include <chrono>
#include <csignal>
#include <utility>

#include "call_flags.h"
#include "core/fail.h"
#include "core/files.h"
#include "core/shape.h"
#include "harness/result_json.h"
#include "model/engine.h"
#include "model_profile.h"
#include "model_verification.h"
#include "plan/parameters.h"
#include "run_results.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

struct RunModelOptions {
  std::string model;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> packages;
  int repeat = 0;
  bool profile = false;
  std::string trace;
  bool verify = false;
  bool no_optimize = false;
  PackageFlags hub;
  DeviceFlags device;
};

volatile std::sig_atomic_t was_interrupted = 0;

/// While it lives, the first Ctrl-C cancels the run, and a second ends the process.
class Interruption {
 public:
  Interruption()
      : previous_(std::signal(SIGINT, [](int) {
          was_interrupted = 1;
          std::signal(SIGINT, SIG_DFL);
        })) {}
  ~Interruption() { std::signal(SIGINT, previous_); }
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  static bool has_come() { return was_interrupted != 0; }

 private:
  void (*previous_)(int);
};

template <typename Action>
double seconds_for(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// What the command prints, in both forms.
struct ModelReport {
  lang::Object json;
  std::string text;

  void add(const std::string& key, lang::Value value, const std::string& paragraph) {
    json.set(key, std::move(value));
    text += "\n\n" + paragraph;
  }
};

Inputs load_model_inputs(const std::vector<std::string>& words,
                         const std::vector<TensorDeclaration>& declared) {
  std::vector<package::Port> ports;
  ports.reserve(declared.size());
  for (const TensorDeclaration& input : declared) {
    ports.push_back({.name = input.name, .type_variable = input.name, .dtypes = {*input.dtype}});
  }
  Inputs inputs;
  for (const InputSource& input : find_inputs(words, ports)) {
    inputs.emplace(input.port, input.load());
  }
  return inputs;
}

void add_repeated_runs(const Model& model, const Inputs& inputs, int count, ModelReport& report) {
  std::map<std::string, HostTensor> kept;
  std::vector<double> seconds;
  seconds.reserve(static_cast<std::size_t>(count));
  for (int run = 0; run < count; ++run) {
    seconds.push_back(seconds_for([&] {
      for (const auto& [name, tensor] : model.run(inputs, {Interruption::has_come})) {
        tensor.copy_to(kept.try_emplace(name, tensor.dtype(), tensor.shape()).first->second);
      }
    }));
  }
  std::ranges::sort(seconds);
  const double median = seconds[seconds.size() / 2];
  report.add("run_seconds",
             lang::Object{{"median", median}, {"min", seconds.front()}, {"max", seconds.back()}},
             fmt::format("{} more runs, host to host: median {:.3f} ms, from {:.3f} to {:.3f}",
                         count, 1e3 * median, 1e3 * seconds.front(), 1e3 * seconds.back()));
}

void add_costs(double load_seconds, double first_run_seconds, const ModelMemory& memory,
               ModelReport& report) {
  report.json.set("load_seconds", load_seconds);
  report.json.set("first_run_seconds", first_run_seconds);
  report.add(
      "gpu_memory",
      lang::Object{{"weights_bytes", memory.weights_bytes},
                   {"largest_live_set_bytes", memory.largest_live_set_bytes},
                   {"peak_bytes", memory.peak_bytes}},
      fmt::format("loading took {:.3f} s, and the first run {:.3f} s\n"
                  "GPU memory peaked at {}, for {} of weights and {} of live tensors",
                  load_seconds, first_run_seconds, format_bytes(memory.peak_bytes),
                  format_bytes(memory.weights_bytes), format_bytes(memory.largest_live_set_bytes)));
}

Exit run_model(const RunModelOptions& options, bool json) {
  const std::string& name = options.model;
  const std::vector<OutputFile> files = parse_output_files(options.outputs);
  require_writable_outputs(files);
  if (options.repeat < 0) fail("--repeat is {}, but cannot be negative", options.repeat);
  if (!options.trace.empty()) require_writable(options.trace);

  // All that needs no device is refused before one is opened.
  model::CheckedGraph graph;
  double load_seconds = seconds_for([&] {
    graph = model::load_graph(name, {options.packages, options.hub.load_options()}, warn);
  });
  const Inputs inputs = load_model_inputs(options.inputs, graph.inputs);
  at_place(name, [&] {
    model::check_inputs(graph.inputs, inputs);
    for (const OutputFile& file : files) {
      plan::require_known("output", file.port, graph.graph.outputs);
    }
  });

  const auto session = options.device.open();
  std::shared_ptr<model::Engine> engine;
  load_seconds += seconds_for([&] {
    engine = std::make_shared<model::Engine>(
        session, std::move(graph),
        options.no_optimize ? model::Optimisation::none : model::Optimisation::full);
  });
  const Model model(engine);

  const Interruption interruption;
  std::vector<RunResult> results;
  const double first_run_seconds = seconds_for(
      [&] { results = read_results(model.run(inputs, {Interruption::has_come}), files); });
  const Adapter& adapter = session->context().adapter();
  ModelReport report{{{"model", name}, {"adapter", harness::to_value(adapter)}},
                     fmt::format("{} ran on {}", name, adapter.name)};
  report.add("outputs", results_as_json(results), results_as_table(results));
  if (options.repeat > 0) add_repeated_runs(model, inputs, options.repeat, report);
  add_costs(load_seconds, first_run_seconds, model.memory(), report);

  Profile profile;
  if (options.profile || !options.trace.empty()) {
    profile = profile_model(*engine, session->context(), inputs, {Interruption::has_come});
  }
  if (options.profile) report.add("profile", profile_as_json(profile), profile_as_tables(profile));
  Verification verification;
  if (options.verify) {
    verification = verify_model(*engine, inputs, {Interruption::has_come});
    report.add("verification", verification_as_json(verification),
               verification_as_text(verification));
  }

  if (Interruption::has_come()) throw Cancelled();
  save_results(results);
  if (!options.trace.empty()) write_file_atomically(options.trace, profile_as_trace(profile));
  json ? print_json(report.json) : print(report.text);
  return verification.divergence ? Exit::case_failed : Exit::fine;
}

}  // namespace

void add_run_model_command(CommandLine& line) {
  Command& command =
      line.add("run-model", "Run an ONNX model on tensor files or random data",
               {"wgk run-model model.onnx --input x=in.npy --output y=out.npy",
                "wgk run-model model.onnx --input pixels=random:1x3x224x224 --profile"});
  auto& options = command.make_options<RunModelOptions>();
  command.argument("MODEL", options.model, "An .onnx file or a Hub id");
  command.option("--input", "NAME=SOURCE", options.inputs,
                 "FILE.npy, FILE.safetensors[:NAME] or random:SHAPE[:DTYPE]");
  command.option("--output", "NAME=FILE", options.outputs,
                 "A .npy or .safetensors file for an output");
  command.option("--package", "PACKAGE", options.packages,
                 "A folder or a Hub id that runs the nodes of its operator");
  command.option("--repeat", "N", options.repeat, "Time N more runs, from host to host");
  command.flag("--profile", options.profile, "Print each node's time, variant and efficiency");
  command.option("--trace", "FILE", options.trace, "Write the profile as a Chrome trace");
  command.flag("--verify", options.verify, "Compare each node with the CPU reference");
  command.flag("--no-optimize", options.no_optimize, "Run the nodes as the file has them");
  options.hub.declare_hub_flags(command);
  options.device.declare(command);
  command.on_run([&] { return run_model(options, command.json()); });
}

}  // namespace wgk::cli

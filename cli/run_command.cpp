#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "call_flags.h"
#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

struct RunOptions {
  CallFlags call;
  DeviceFlags device;
};

/// The figures are those of the finite elements, and NaN if there are none.
struct Statistics {
  double min = std::numeric_limits<double>::quiet_NaN();
  double max = std::numeric_limits<double>::quiet_NaN();
  double mean = std::numeric_limits<double>::quiet_NaN();
  std::size_t not_finite = 0;
};

struct Result {
  std::string port;
  HostTensor tensor;
  std::string file;  ///< Empty if it is not saved.
};

Statistics summarise(const HostTensor& tensor) {
  double min = std::numeric_limits<double>::infinity();
  double max = -min;
  double sum = 0;
  std::size_t finite = 0;
  std::vector<double> block(4096);
  for (std::size_t first = 0; first < tensor.element_count(); first += block.size()) {
    block.resize(std::min(block.size(), tensor.element_count() - first));
    read_elements(tensor, first, block);
    for (const double value : block) {
      if (!std::isfinite(value)) continue;
      min = std::min(min, value);
      max = std::max(max, value);
      sum += value;
      ++finite;
    }
  }
  if (finite == 0) return {.not_finite = tensor.element_count()};
  return {min, max, sum / static_cast<double>(finite), tensor.element_count() - finite};
}

std::vector<Result> execute(const Call& call, runtime::Session& session) {
  Inputs inputs;
  for (const InputSource& input : call.inputs) inputs.emplace(input.port, input.load());
  const Outputs outputs = session.kernel(call.package)(inputs, call.request.options);

  std::vector<Result> results;
  for (const auto& [port, tensor] : outputs) {
    const auto file = std::ranges::find(call.files, port, &OutputFile::port);
    results.push_back({port, tensor.to_host(), file != call.files.end() ? file->path : ""});
  }
  return results;
}

lang::Value to_json(const plan::Plan& plan, const Adapter& adapter,
                    const std::vector<Result>& results) {
  lang::Object outputs;
  for (const auto& [port, tensor, file] : results) {
    const Statistics statistics = summarise(tensor);
    outputs.set(port, lang::Object{{"dtype", to_string(tensor.dtype())},
                                   {"shape", lang::Value::list_of(tensor.shape())},
                                   {"min", statistics.min},
                                   {"max", statistics.max},
                                   {"mean", statistics.mean},
                                   {"not_finite", statistics.not_finite},
                                   {"file", file.empty() ? lang::Value::none() : file}});
  }
  return lang::Object{{"op", plan.operator_id},
                      {"variant", plan.variant_id},
                      {"adapter", adapter.name},
                      {"outputs", outputs}};
}

std::string to_text(const plan::Plan& plan, const Adapter& adapter,
                    const std::vector<Result>& results) {
  const auto figure = [](double value) {
    return std::isnan(value) ? "-" : fmt::format("{:.6g}", value);
  };
  Table table({"output", "dtype", "shape", ">min", ">max", ">mean", ">not finite", "file"});
  for (const auto& [port, tensor, file] : results) {
    const Statistics statistics = summarise(tensor);
    table.add({port, std::string(to_string(tensor.dtype())), format_shape(tensor.shape()),
               figure(statistics.min), figure(statistics.max), figure(statistics.mean),
               std::to_string(statistics.not_finite), file.empty() ? "-" : file});
  }
  return fmt::format("{} ran as variant {} on {}\n\n{}", plan.operator_id, plan.variant_id,
                     adapter.name, table.text());
}

Exit run(const RunOptions& options, bool json) {
  const Call call = options.call.read();
  std::vector<std::filesystem::path> paths(call.files.size());
  std::ranges::transform(call.files, paths.begin(), &OutputFile::path);
  require_writable_tensor_files(paths);

  // Planning first refuses a bad request before any data is read, and names the files in it.
  const auto session = options.device.open();
  const plan::Plan plan = session->plan(*call.package, call.request).plan;
  const std::vector<Result> results = execute(call, *session);

  std::vector<TensorToWrite> files;
  for (const auto& [port, tensor, file] : results) {
    if (!file.empty()) files.push_back({file, port, tensor});
  }
  write_tensor_files(files);

  const Adapter& adapter = session->context().adapter();
  if (json) {
    print_json(to_json(plan, adapter, results));
  } else {
    print(to_text(plan, adapter, results));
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

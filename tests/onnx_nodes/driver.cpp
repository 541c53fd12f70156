// Runs folders of ONNX's node tests on one device, for node_suite.py to judge.
//
//   onnx_node_driver RESULTS CASE...
//
// A case is a folder with model.onnx and input_N.npy. Its outputs go to RESULTS/<case>_N.npy, and
// one line of JSON says how it went. $WGK_ADAPTER picks the adapter.

#include <cstdio>
#include <exception>
#include <filesystem>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "core/tensor_file.h"
#include "lang/json.h"
#include "model/engine.h"
#include "model/onnx_file.h"
#include "wgk/error.h"

namespace {

namespace fs = std::filesystem;
using namespace wgk;

lang::Object run_case(const fs::path& folder, const fs::path& results,
                      const std::shared_ptr<runtime::Session>& session) {
  model::Graph graph = model::read_onnx_file(folder / "model.onnx");
  if (const model::Lacks lacks = model::find_lacks(graph); !lacks.empty()) {
    return {{"lacks", lang::Object{{"operators", lang::Value::list_of(lacks.operators)},
                                   {"types", lang::Value::list_of(lacks.types)},
                                   {"features", lang::Value::list_of(lacks.features)}}}};
  }
  model::Engine engine(session, model::check_graph("model.onnx", std::move(graph)));
  Inputs inputs;
  for (const TensorDeclaration& input : engine.inputs()) {
    const fs::path file = folder / fmt::format("input_{}.npy", inputs.size());
    inputs.emplace(input.name, read_tensor_file(file, input.name));
  }
  const Outputs outputs = engine.run(inputs);
  std::vector<TensorToWrite> files;
  for (const TensorDeclaration& output : engine.outputs()) {
    const std::string file = fmt::format("{}_{}.npy", folder.filename().string(), files.size());
    files.push_back({results / file, output.name, outputs.at(output.name).to_host()});
  }
  write_tensor_files(files);
  return {};
}

void run_cases(const fs::path& results, const std::vector<fs::path>& folders) {
  const auto session =
      std::make_shared<runtime::Session>(DeviceOptions{.use_tuning = false}, gpu::ContextOptions{});
  for (const fs::path& folder : folders) {
    lang::Object report;
    try {
      report = run_case(folder, results, session);
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::device) throw;  // The next case needs a new process.
      report.set("error", error.what());
    }
    fmt::print("{}\n", lang::to_json(report));
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("usage: onnx_node_driver RESULTS CASE...\n", stderr);
    return 2;
  }
  try {
    run_cases(argv[1], {argv + 2, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 2;
  }
  return 0;
}

#include "run_results.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/shape.h"
#include "runtime/device_tensor.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

/// The figures are those of the finite elements, and NaN if there are none.
struct Statistics {
  double min = std::numeric_limits<double>::quiet_NaN();
  double max = std::numeric_limits<double>::quiet_NaN();
  double mean = std::numeric_limits<double>::quiet_NaN();
  std::size_t not_finite = 0;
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

}  // namespace

void require_writable_outputs(const std::vector<OutputFile>& files) {
  std::vector<std::filesystem::path> paths(files.size());
  std::ranges::transform(files, paths.begin(), &OutputFile::path);
  require_writable_tensor_files(paths);
}

std::vector<RunResult> read_results(const Outputs& outputs, const std::vector<OutputFile>& files) {
  std::vector<Tensor> tensors;
  for (const auto& [name, tensor] : outputs) tensors.push_back(tensor);
  const std::vector<HostTensor> read = runtime::DeviceTensor::read_together(tensors);
  std::vector<RunResult> results;
  for (const auto& [name, tensor] : outputs) {
    const auto file = std::ranges::find(files, name, &OutputFile::port);
    results.push_back({name, read[results.size()], file != files.end() ? file->path : ""});
  }
  return results;
}

void save_results(const std::vector<RunResult>& results) {
  std::vector<TensorToWrite> files;
  for (const auto& [name, tensor, file] : results) {
    if (!file.empty()) files.push_back({file, name, tensor});
  }
  write_tensor_files(files);
}

lang::Value results_as_json(const std::vector<RunResult>& results) {
  lang::Object outputs;
  for (const auto& [name, tensor, file] : results) {
    const Statistics statistics = summarise(tensor);
    outputs.set(name, lang::Object{{"dtype", to_string(tensor.dtype())},
                                   {"shape", lang::Value::list_of(tensor.shape())},
                                   {"min", statistics.min},
                                   {"max", statistics.max},
                                   {"mean", statistics.mean},
                                   {"not_finite", statistics.not_finite},
                                   {"file", file.empty() ? lang::Value::none() : file}});
  }
  return outputs;
}

std::string results_as_table(const std::vector<RunResult>& results) {
  const auto figure = [](double value) {
    return std::isnan(value) ? "-" : fmt::format("{:.6g}", value);
  };
  Table table({"output", "dtype", "shape", ">min", ">max", ">mean", ">not finite", "file"});
  for (const auto& [name, tensor, file] : results) {
    const Statistics statistics = summarise(tensor);
    table.add({name, std::string(to_string(tensor.dtype())), format_shape(tensor.shape()),
               figure(statistics.min), figure(statistics.max), figure(statistics.mean),
               std::to_string(statistics.not_finite), file.empty() ? "-" : file});
  }
  return table.text();
}

}  // namespace wgk::cli

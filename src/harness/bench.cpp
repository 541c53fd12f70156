#include "harness/bench.h"

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cmath>
#include <system_error>
#include <utility>

#include "core/fail.h"
#include "core/tensor_file.h"
#include "harness/floor.h"
#include "harness/trial.h"
#include "harness/workspace.h"
#include "package/manifest.h"
#include "runtime/session.h"

namespace wgk::harness {
namespace {

plan::Request request_for(const Sample& sample, const BenchOptions& options) {
  const lang::Object known = package::all_tunables(sample.package().manifest());
  tuning::Choice choice{options.variant, options.tunables};
  std::erase_if(choice.tunables, [&](const auto& entry) { return !known.contains(entry.first); });
  return tuning::with_choice(sample.request, choice);
}

/// Host to host through the public interface: upload, run, and read every output back.
Timing time_calls(runtime::Session& session, const Sample& sample, const CallOptions& options,
                  Tensors& outputs) {
  const Kernel kernel = session.kernel(sample.suite->package);
  const Inputs inputs(sample.inputs.begin(), sample.inputs.end());
  const auto time_call_us = [&] {
    const auto start = std::chrono::steady_clock::now();
    for (const auto& [port, tensor] : kernel(inputs, options)) tensor.copy_to(outputs.at(port));
    const auto end = std::chrono::steady_clock::now();
    return std::chrono::duration<double, std::micro>(end - start).count();
  };

  constexpr std::size_t fewest_calls = 3;
  constexpr std::size_t most_calls = 101;
  double left_us = 30'000;
  time_call_us();  // The first call plans and allocates.
  std::vector<double> samples_us;
  while (samples_us.size() < (left_us > 0 ? most_calls : fewest_calls)) {
    left_us -= samples_us.emplace_back(time_call_us());
  }
  return summarise(std::move(samples_us));
}

Outcome check_and_time(runtime::Session& session, const Sample& sample, const BenchOptions& options,
                       BenchResult& result, Tensors& outputs) {
  const plan::Request request = request_for(sample, options);
  const auto [plan, choice] = session.plan(sample.package(), request);
  const Traffic traffic = traffic_of(plan);
  result.note_plan(plan);
  result.tunables = choice ? choice->tunables : request.options.tunables;
  result.tuned = choice.has_value();

  gpu::Context& context = session.context();
  std::optional<Workspace> workspace(std::in_place, context, plan, sample.inputs,
                                     sets_for_timing(context.profile(), traffic));
  workspace->run_checked(plan, poison_for(sample.package()), outputs);
  Outcome outcome = judge(sample, outputs);
  if (outcome.status == Status::failed || plan.passes.empty()) return outcome;

  const Timing kernel = time_plan(*workspace, plan, thorough);
  workspace.reset();
  const Timing floor = time_floor(context, traffic);
  if (options.call_time) result.call = time_calls(session, sample, request.options, outputs);
  result.kernel = kernel;
  result.floor = floor;
  return outcome;
}

void save_tensors(const std::filesystem::path& folder, const Sample& sample,
                  const Tensors& outputs) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail("{}: cannot make the folder: {}", folder.string(), error.message());
  std::vector<TensorToWrite> files;
  for (const bool is_output : {false, true}) {
    for (const auto& [port, tensor] : is_output ? outputs : sample.inputs) {
      files.push_back({tensor_file(folder, port, is_output, *sample.item), port, tensor});
    }
  }
  write_tensor_files(files);
}

}  // namespace

void BenchResult::note_plan(const plan::Plan& plan) {
  variant_id = plan.variant_id;
  bytes = traffic_of(plan).total_bytes();
  for (const cases::Metric& metric : item->metrics) {
    rates.push_back({metric.type, cases::evaluate(metric, *item)});
  }
}

void BenchResult::note_outputs(const Tensors& outputs) {
  if (!item->outputs.empty()) return;
  for (const auto& [port, tensor] : outputs) {
    inferred_outputs.push_back({port, tensor.dtype(), tensor.shape(), {}, {}});
  }
}

SkipRule skip_rule(const BenchOptions& options, const plan::DeviceProfile& device) {
  return [=](const Sample& sample) {
    return rejection_of(sample.package(), request_for(sample, options), device);
  };
}

BenchResult bench_case(runtime::Session& session, const Sample& sample,
                       const BenchOptions& options) {
  BenchResult result(sample);
  if (sample.settled) return result;
  Tensors outputs;
  result.outcome =
      attempt([&] { return check_and_time(session, sample, options, result, outputs); });
  result.note_outputs(outputs);
  if (!options.tensor_folder.empty() && result.outcome.status != Status::failed) {
    save_tensors(options.tensor_folder, sample, outputs);
    result.tensor_folder = options.tensor_folder;
  }
  return result;
}

std::filesystem::path tensor_file(const std::filesystem::path& folder, const std::string& port,
                                  bool is_output, const cases::Case& item) {
  // A package names its ports, and must not name a path with them.
  std::string name;
  for (const unsigned char byte : port) {
    const bool plain = std::isalnum(byte) != 0 || byte == '_';
    name += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  const bool in_place = is_output && std::ranges::count(item.inputs, port, &cases::Input::port) > 0;
  return folder / (name + (in_place ? ".out.npy" : ".npy"));
}

std::optional<double> mean_efficiency(const std::vector<BenchResult>& results) {
  double log_sum = 0;
  int count = 0;
  for (const BenchResult& result : results) {
    if (!result.kernel) continue;
    log_sum += std::log(result.efficiency());
    ++count;
  }
  if (count == 0) return std::nullopt;
  return std::exp(log_sum / count);
}

}  // namespace wgk::harness

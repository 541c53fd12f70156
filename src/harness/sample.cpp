#include "harness/sample.h"

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/parallel.h"
#include "core/shape.h"
#include "plan/device_names.h"
#include "plan/planner.h"
#include "reference/reference.h"

namespace wgk::harness {
namespace {

Tensors expected_outputs(const Sample& sample) {
  const auto& outputs = sample.item->outputs;
  const auto has_values = [](const cases::Output& output) { return output.expected.has_value(); };
  Tensors expected;
  const reference::Function compute = reference::find(sample.package().id());
  if (compute != nullptr && (outputs.empty() || !std::ranges::all_of(outputs, has_values))) {
    reference::Call call{sample.inputs, sample.item->attrs, sample.item->args};
    for (const cases::Output& output : outputs) call.output_shapes[output.port] = output.shape;
    expected = at_place("reference", [&] { return compute(call); });
  }
  for (const cases::Output& output : outputs) {
    if (!output.expected) continue;
    expected.insert_or_assign(output.port,
                              cases::generate(*output.expected, output.dtype, output.shape));
  }
  return expected;
}

std::uint64_t bytes_of_case(const cases::Case& item) {
  std::uint64_t bytes = 0;
  const auto add = [&](const auto& tensor) { bytes += host_bytes(tensor.dtype, tensor.shape); };
  std::ranges::for_each(item.inputs, add);
  std::ranges::for_each(item.outputs, add);
  return bytes;
}

}  // namespace

std::string_view to_string(Status status) {
  constexpr std::array names{"skipped", "passed", "unchecked", "failed"};
  return names.at(static_cast<std::size_t>(status));
}

std::string error_from(const std::function<void()>& action) {
  try {
    action();
    return "";
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::device) throw;
    return error.what();
  }
}

Outcome attempt(const std::function<Outcome()>& action) {
  Outcome outcome;
  std::string error = error_from([&] { outcome = action(); });
  return error.empty() ? outcome : Outcome{Status::failed, std::move(error)};
}

Outcome judge(const Sample& sample, const Tensors& outputs) {
  Outcome outcome{Status::passed};
  for (const auto& [port, got] : outputs) {
    const auto want = sample.expected.find(port);
    if (want == sample.expected.end()) {
      outcome = {Status::unchecked,
                 fmt::format("{} has no expected values and no reference", port)};
      continue;
    }
    const auto& described = sample.item->outputs;
    const auto output = std::ranges::find(described, port, &cases::Output::port);
    const cases::Tolerance tolerance =
        output != described.end() ? output->tolerance : cases::default_tolerance(got.dtype());
    if (const auto mismatch = cases::find_mismatch(got, want->second, tolerance)) {
      return {Status::failed, fmt::format("{}: {}", port, *mismatch)};
    }
  }
  return outcome;
}

std::optional<std::string> reason_to_skip(const cases::Case& item,
                                          const plan::DeviceProfile& device) {
  if (!item.skip_gpu_reason.empty()) return item.skip_gpu_reason;
  const auto is_half = [](const auto& tensor) { return tensor.dtype == DType::float16; };
  if (!device.features.contains("shader-f16") &&
      (std::ranges::any_of(item.inputs, is_half) || std::ranges::any_of(item.outputs, is_half))) {
    return "the device lacks shader-f16";
  }
  return plan::unmet_requirement(item.requirements, device);
}

void prepare(Sample& sample, const plan::DeviceProfile& device, const SkipRule& skip) {
  if (!sample.item->unknown_part.empty()) {
    sample.settled = {sample.item->is_misspelt ? Status::failed : Status::skipped,
                      sample.item->unknown_part};
    return;
  }
  if (auto reason = reason_to_skip(*sample.item, device)) {
    sample.settled = {Status::skipped, std::move(*reason)};
    return;
  }
  // Planning comes first, since it refuses a tensor that is too large to generate.
  Status if_refused = sample.suite->borrowed ? Status::skipped : Status::failed;
  try {
    sample.request = cases::to_request(*sample.item, sample.package());
    if (auto reason = skip ? skip(sample) : std::nullopt) {
      sample.settled = {Status::skipped, std::move(*reason)};
      return;
    }
    static_cast<void>(plan::make_plan(sample.package(), sample.request, device));
    if_refused = Status::failed;
    sample.inputs = cases::generate_inputs(*sample.item);
    sample.expected = expected_outputs(sample);
  } catch (const Error& error) {
    sample.settled = {if_refused, error.what()};
  }
}

void for_each_sample(const std::vector<Suite>& suites, const plan::DeviceProfile& device,
                     const SkipRule& skip, const std::function<void(Sample&)>& visit) {
  const std::size_t cores = std::max(1U, std::thread::hardware_concurrency());
  const std::uint64_t batch_limit_bytes = std::min<std::uint64_t>(cores, 32) << 27;
  std::vector<Sample> batch;
  std::uint64_t batch_bytes = 0;
  const auto flush = [&] {
    parallel_for(batch.size(), [&](std::size_t i) { prepare(batch[i], device, skip); });
    for (Sample& sample : batch) visit(sample);
    batch.clear();
    batch_bytes = 0;
  };
  for (const Suite& suite : suites) {
    for (const cases::Case& item : suite.file.cases) {
      const std::uint64_t bytes = bytes_of_case(item);
      if (batch_bytes + bytes > batch_limit_bytes || batch.size() == 4 * cores) flush();
      batch.push_back({.suite = &suite, .item = &item});
      batch_bytes += bytes;
    }
  }
  flush();
}

}  // namespace wgk::harness

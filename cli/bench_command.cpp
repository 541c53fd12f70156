#include <optional>

#include <fmt/ranges.h>

#include "call_flags.h"
#include "command_line.h"
#include "core/files.h"
#include "core/shape.h"
#include "harness/bench.h"
#include "harness/html_report.h"
#include "harness/result_json.h"
#include "suite_flags.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

using harness::BenchResult;

struct BenchFlags {
  SuiteFlags suites;
  std::vector<std::string> tunables;
  bool no_call_time = false;
  std::string output;
  std::string html;
  std::string compare;
  std::string tensor_folder;
};

std::string format_rates(const BenchResult& result) {
  std::vector<std::string> texts;
  for (const auto& [type, amount] : result.rates) {
    const std::string unit = type == "bandwidth" ? "GB/s"
                             : type == "gflops"  ? "GFLOP/s"
                                                 : fmt::format("G/s of {}", type);
    texts.push_back(fmt::format("{:.1f} {}", result.giga_per_second(amount), unit));
  }
  return fmt::to_string(fmt::join(texts, ", "));
}

std::string format_remark(const BenchResult& result) {
  if (result.outcome.status == harness::Status::unchecked) return "unchecked";
  if (!result.change) return "";
  return fmt::format("{} ({:+.0f}%)", to_string(result.change->verdict),
                     100 * (result.kernel->median_us / result.change->earlier_us - 1));
}

std::vector<std::string> bench_row(const BenchResult& result) {
  const std::string variant = result.variant_id + (result.tuned ? " (tuned)" : "");
  if (!result.kernel) {
    const bool is_empty = result.outcome.status == harness::Status::passed;
    return {result.item->name, variant, "",
            std::string(is_empty ? "empty" : to_string(result.outcome.status))};
  }
  return {result.item->name,
          variant,
          format_bytes(result.bytes),
          fmt::format("{:.2f}", result.kernel->median_us),
          fmt::format("{:.1f}%", 100 * result.kernel->spread),
          fmt::format("{:.2f}", result.floor->median_us),
          fmt::format("{:.0f}%", 100 * result.efficiency()),
          result.call ? fmt::format("{:.0f}", result.call->median_us) : "",
          format_rates(result),
          format_remark(result)};
}

void print_results(const std::vector<harness::Suite>& suites, const Adapter& adapter,
                   const std::vector<BenchResult>& results) {
  print_tables(suites, results,
               {"variant", ">moved", ">kernel us", ">spread", ">floor us", ">efficiency",
                ">call us", ">metrics", ""},
               bench_row);
  if (const auto mean = harness::mean_efficiency(results)) {
    print(
        fmt::format("\nEfficiency on {}: {:.1f}% as a geometric mean", adapter.name, 100 * *mean));
  }
}

bool is_regression(const BenchResult& result) {
  return result.change && result.change->verdict == harness::Change::Verdict::slower;
}

Exit run_bench(const BenchFlags& flags, bool json) {
  harness::BenchOptions options{.variant = flags.suites.selection.variant,
                                .tunables = parse_tunables(flags.tunables),
                                .call_time = !flags.no_call_time};
  const std::vector<harness::Suite> suites = flags.suites.load(cases::FileKind::bench);
  require_tunables(suites, options.tunables);
  std::optional<harness::Baseline> baseline;
  if (!flags.compare.empty()) baseline.emplace(flags.compare);
  const auto session = flags.suites.device.open();
  const Adapter& adapter = session->context().adapter();
  if (baseline && baseline->adapter_name() != adapter.name) {
    warn(fmt::format("{} was measured on {}, but this is {}", flags.compare,
                     baseline->adapter_name(), adapter.name));
  }

  std::vector<BenchResult> results;
  harness::ClockWaker clocks(session->context());
  const auto bench = [&](const harness::Sample& sample) {
    wake_or_warn(clocks);
    if (!flags.tensor_folder.empty()) {
      options.tensor_folder =
          std::filesystem::path(flags.tensor_folder) / std::to_string(results.size());
    }
    BenchResult& result = results.emplace_back(harness::bench_case(*session, sample, options));
    if (baseline) {
      result.change = baseline->compare(sample.package().id(), sample.item->name, result.kernel);
    }
    report_unless_passed(result, json);
    // After each case, so that a bad path shows at once and an interrupted run keeps its results.
    save_json(flags.output, harness::to_document(adapter, results));
    if (!flags.html.empty()) write_file_atomically(flags.html, html_report(adapter, results));
  };
  const plan::DeviceProfile& device = session->context().profile();
  visit_cases(suites, device, skip_rule(options, device), bench);

  if (baseline &&
      std::ranges::none_of(results, [](const auto& r) { return r.change.has_value(); })) {
    warn(fmt::format("{} has a time for none of these cases", flags.compare));
  }
  if (json) {
    print_json(harness::to_document(adapter, results));
  } else {
    print_results(suites, adapter, results);
  }
  const bool failed = count_status(results, harness::Status::failed) > 0 ||
                      std::ranges::any_of(results, is_regression);
  return failed ? Exit::case_failed : Exit::fine;
}

}  // namespace

void add_bench_command(CommandLine& line) {
  Command& command = line.add(
      "bench", "Check each benchmark case, then time it against the memory floor",
      {"wgk bench LogSoftmax --preset smoke", "wgk bench Pad.bench.json --output before.json",
       "wgk bench Pad.bench.json --compare before.json --html report.html"});
  auto& flags = command.make_options<BenchFlags>();
  flags.suites.declare(command);
  command.option("--tunable", "NAME=VALUE", flags.tunables, "Set a tunable; may be repeated");
  command.flag("--no-call-time", flags.no_call_time, "Do not time calls from host to host");
  command.option("--output", "FILE", flags.output, "Write the results here as JSON");
  command.option("--html", "FILE", flags.html, "Write a report with a roofline plot here");
  command.option("--compare", "FILE", flags.compare,
                 "Compare with earlier results, and exit with 1 if a case is slower");
  command.option("--save-tensors", "DIR", flags.tensor_folder,
                 "Write each case's inputs and outputs to DIR/<case index>/<port>.npy");
  command.on_run([&] { return run_bench(flags, command.json()); });
}

}  // namespace wgk::cli

#include <variant>

#include "call_flags.h"
#include "command_line.h"
#include "core/fail.h"
#include "harness/result_json.h"
#include "harness/tuner.h"
#include "suite_flags.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

using harness::TuneResult;

struct TuneFlags {
  SuiteFlags suites;
  std::vector<std::string> tunables;
  bool dry_run = false;
  std::string output;
  std::string export_file;
  std::string import_file;
};

Exit transfer_records(const TuneFlags& flags, bool json) {
  const bool exporting = !flags.export_file.empty();
  if (!flags.suites.selection.targets.empty() || flags.dry_run ||
      (exporting && !flags.import_file.empty())) {
    fail("--export and --import each stand alone\n  tune first, then run wgk tune --export FILE");
  }
  const auto folder = tuning::default_folder();
  const std::size_t count = exporting ? tuning::export_records(folder, flags.export_file, warn)
                                      : tuning::import_records(folder, flags.import_file);
  const char* done = exporting ? "exported" : "imported";
  if (json) {
    print_json(lang::Object{{done, count}});
  } else {
    print(fmt::format("{} {} {}", done, count, count == 1 ? "record" : "records"));
  }
  return Exit::fine;
}

cases::TunableSpace to_space(const Attributes& tunables) {
  cases::TunableSpace space;
  for (const auto& [name, value] : tunables) {
    const auto* list = std::get_if<Attribute::List>(&value.value());
    if (list != nullptr && list->empty()) fail("--tunable: {} is given no value to try", name);
    space.emplace_back(name, list != nullptr ? *list : Attribute::List(1, value));
  }
  return space;
}

std::vector<std::string> tune_row(const TuneResult& result) {
  if (!result.floor) return {result.item->name, std::string(to_string(result.outcome.status))};
  const auto& candidates = result.candidates;
  const auto rejected = std::ranges::count_if(candidates, [](const auto& c) { return !c.timing; });
  const harness::Candidate& best = candidates[result.winner.value_or(0)];
  const bool changed = result.record != harness::RecordChange::none;
  return {result.item->name,
          std::to_string(candidates.size()),
          std::to_string(rejected),
          fmt::format("{:.2f}", candidates[0].timing->median_us),
          fmt::format("{:.2f}", best.timing->median_us),
          fmt::format("{:.2f}", result.floor->median_us),
          std::string(changed ? to_string(result.record) : ""),
          result.winner ? best.choice.variant_id + ' ' + format_tunables(best.choice.tunables)
                        : "the default"};
}

Exit run_tuner(const TuneFlags& flags, bool json) {
  if (!flags.export_file.empty() || !flags.import_file.empty())
    return transfer_records(flags, json);
  const Attributes tunables = parse_tunables(flags.tunables);
  const gpu::ContextOptions& device = flags.suites.device.context;
  const bool cut_down = device.default_limits || !device.disabled_features.empty();
  if (cut_down && !flags.dry_run) {
    fail("records are for the whole adapter\n  --without and --default-limits need --dry-run");
  }
  const harness::TuneOptions options{flags.suites.selection.variant, to_space(tunables),
                                     flags.dry_run};
  const std::vector<harness::Suite> suites = flags.suites.load(cases::FileKind::bench);
  require_tunables(suites, tunables);
  const auto session = flags.suites.device.open();
  gpu::Context& context = session->context();
  const tuning::Records records(tuning::default_folder(), context.adapter(), warn);
  harness::Tuner tuner(context, records, options);

  std::vector<TuneResult> results;
  harness::ClockWaker clocks(context);
  // No case is skipped for --variant here, since tunables can make a variant eligible.
  visit_cases(suites, context.profile(), {}, [&](harness::Sample& sample) {
    wake_or_warn(clocks);
    report_unless_passed(results.emplace_back(tuner.tune(sample)), json);
    save_json(flags.output, harness::to_document(context.adapter(), results));
  });

  if (json) {
    print_json(harness::to_document(context.adapter(), results));
  } else {
    print_tables(suites, results,
                 {">tried", ">rejected", ">default us", ">best us", ">floor us", "record", "best"},
                 tune_row);
  }
  return count_status(results, harness::Status::failed) > 0 ? Exit::case_failed : Exit::fine;
}

}  // namespace

void add_tune_command(CommandLine& line) {
  Command& command = line.add(
      "tune", "Find the fastest variant and tunables for each benchmark case, and record them",
      {"wgk tune LogSoftmax", "wgk tune Pad --tunable 'WORKGROUP_SIZE=[64,128]' --dry-run --json",
       "wgk tune --export records.json"});
  auto& flags = command.make_options<TuneFlags>();
  flags.suites.declare(command);
  command.option("--tunable", "NAME=VALUES", flags.tunables,
                 "Try this value or list in place of the file's tunableSpace; may be repeated");
  command.flag("--dry-run", flags.dry_run, "Change no record");
  command.option("--output", "FILE", flags.output, "Write every candidate's result here as JSON");
  command.option("--export", "FILE", flags.export_file, "Tune nothing; gather the records in FILE");
  command.option("--import", "FILE", flags.import_file, "Tune nothing; add the records in FILE");
  command.on_run([&] { return run_tuner(flags, command.json()); });
}

}  // namespace wgk::cli

#include <set>

#include <fmt/format.h>

#include "command_line.h"
#include "harness/result_json.h"
#include "harness/tester.h"
#include "suite_flags.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

using harness::Status;

struct TestFlags {
  SuiteFlags suites;
  bool poison = false;
};

/// What became of one file's cases.
struct Summary {
  const harness::Suite* suite;
  std::vector<harness::TestResult> results{};
  harness::Coverage coverage{};
};

Summary summarise(const harness::Suite& suite, const std::vector<harness::TestResult>& results,
                  const plan::DeviceProfile& device) {
  Summary summary{&suite};
  std::set<std::string> reached;
  for (const harness::TestResult& result : results) {
    if (result.suite != &suite) continue;
    summary.results.push_back(result);
    for (const harness::TestRun& run : result.runs) reached.insert(run.variant_id);
  }
  if (suite.must_cover_variants) summary.coverage = harness::find_coverage(suite, reached, device);
  return summary;
}

void print_summaries(const std::vector<Summary>& summaries) {
  Table table({"operator", ">passed", ">failed", ">unchecked", ">skipped", ">runs"});
  for (const auto& [suite, results, coverage] : summaries) {
    const std::string& id = suite->package->id();
    for (const std::string& variant : coverage.unreached) {
      print(fmt::format("failed  {}  no case reaches the variant {}", id, variant));
    }
    for (const std::string& variant : coverage.unavailable) {
      print(fmt::format("not run  {}  the variant {} is for other devices", id, variant));
    }
    std::vector<std::string> row{id};
    for (const Status status :
         {Status::passed, Status::failed, Status::unchecked, Status::skipped}) {
      row.push_back(std::to_string(count_status(results, status)));
    }
    std::size_t runs = 0;
    for (const harness::TestResult& result : results) runs += result.runs.size();
    row.push_back(std::to_string(runs));
    table.add(std::move(row));
  }
  print(table.text());
}

lang::Value describe_coverage(const std::vector<Summary>& summaries) {
  lang::List items;
  for (const auto& [suite, results, coverage] : summaries) {
    if (!suite->must_cover_variants) continue;
    items.emplace_back(lang::Object{{"op", suite->package->id()},
                                    {"unreached", lang::Value::list_of(coverage.unreached)},
                                    {"unavailable", lang::Value::list_of(coverage.unavailable)}});
  }
  return items;
}

Exit run_tests(const TestFlags& flags, bool json) {
  const std::vector<harness::Suite> suites = flags.suites.load(cases::FileKind::test);
  const auto session = flags.suites.device.open();
  gpu::Context& context = session->context();
  const harness::TestOptions options{flags.suites.selection.variant, flags.poison};

  std::vector<harness::TestResult> results;
  visit_cases(suites, context.profile(), skip_rule(options, context.profile()),
              [&](const harness::Sample& sample) {
                report_unless_passed(
                    results.emplace_back(harness::test_case(context, sample, options)), json);
              });

  bool failed = count_status(results, Status::failed) > 0;
  std::vector<Summary> summaries;
  for (const harness::Suite& suite : suites) {
    summaries.push_back(summarise(suite, results, context.profile()));
    failed |= !summaries.back().coverage.unreached.empty();
  }
  if (json) {
    lang::Object document = harness::to_document(context.adapter(), results);
    document.set("coverage", describe_coverage(summaries));
    print_json(document);
  } else {
    print_summaries(summaries);
  }
  return failed ? Exit::case_failed : Exit::fine;
}

}  // namespace

void add_test_command(CommandLine& line) {
  Command& command = line.add(
      "test", "Check each case on every eligible variant, with and without subgroups",
      {"wgk test", "wgk test Pad --case 'reflect*'", "wgk test my.Scale --default-limits"});
  auto& flags = command.make_options<TestFlags>();
  flags.suites.declare(command);
  command.flag("--poison", flags.poison,
               "Poison the outputs of a package without a wgk.json too, instead of zeroing them");
  command.on_run([&] { return run_tests(flags, command.json()); });
}

}  // namespace wgk::cli

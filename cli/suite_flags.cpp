#include "suite_flags.h"

#include <fmt/ranges.h>

#include "core/fail.h"
#include "core/files.h"
#include "core/suggest.h"
#include "lang/attributes.h"
#include "lang/json.h"
#include "package/manifest.h"
#include "terminal.h"

namespace wgk::cli {

void SuiteFlags::declare(Command& command) {
  command.argument("OP|FILE", selection.targets,
                   "Operators, package folders, manifests or case files; the default is every "
                   "built-in operator");
  command.option("--case", "GLOB", selection.case_globs,
                 "Only the cases whose names match; may be repeated");
  command.option("--preset", "NAME", selection.preset,
                 "Only the cases of this preset, such as smoke or model");
  command.option("--variant", "ID", selection.variant,
                 "Only this variant, on the cases that it takes");
  command.option("--package", "DIR", selection.package,
                 "Run the cases on this package in place of their own");
  package.declare(command);
  device.declare(command);
}

std::vector<harness::Suite> SuiteFlags::load(cases::FileKind kind) const {
  harness::Selection complete = selection;
  complete.load = package.load_options();
  std::vector<harness::Suite> suites = harness::load_suites(complete, kind);
  for (const harness::Suite& suite : suites) {
    if (!suite.note.empty()) note("note: " + suite.note);
    std::ranges::for_each(suite.package->warnings(), warn);
    std::ranges::for_each(suite.file.warnings, warn);
  }
  return suites;
}

void require_tunables(const std::vector<harness::Suite>& suites, const Attributes& tunables) {
  std::vector<std::string> known;
  for (const harness::Suite& suite : suites) {
    const auto names = package::all_tunables(suite.package->manifest()).keys();
    known.insert(known.end(), names.begin(), names.end());
  }
  for (const auto& [name, value] : tunables) {
    if (std::ranges::count(known, name) > 0) continue;
    fail("--tunable: there is no tunable \"{}\"{}", name, did_you_mean(name, known));
  }
}

void wake_or_warn(harness::ClockWaker& clocks) {
  if (!clocks.wake()) warn("the GPU is slower than it was at the start, so later times are longer");
}

void visit_cases(const std::vector<harness::Suite>& suites, const plan::DeviceProfile& device,
                 const harness::SkipRule& skip,
                 const std::function<void(harness::Sample&)>& visit) {
  std::uint64_t done = 0;
  std::uint64_t total = 0;
  for (const harness::Suite& suite : suites) total += suite.file.cases.size();
  bool all_skipped = true;
  ProgressBar bar;
  bar.update("preparing data", done, total);
  harness::for_each_sample(suites, device, skip, [&](harness::Sample& sample) {
    bar.update(sample.item->name, done, total);
    all_skipped &= sample.settled && sample.settled->status == harness::Status::skipped;
    visit(sample);
    bar.update("preparing data", ++done, total);
  });
  if (all_skipped) warn("every case was skipped, so nothing was run");
}

void report_unless_passed(const harness::CaseResult& result, bool json) {
  if (result.outcome.status == harness::Status::passed) return;
  std::string text = fmt::format("{}  {}  {}", to_string(result.outcome.status),
                                 result.suite->package->id(), result.item->name);
  for (const char character : '\n' + result.outcome.detail) {
    text += character;
    if (character == '\n') text += "  ";
  }
  (json ? note : print)(text);
}

std::string format_tunables(const Attributes& tunables) {
  std::vector<std::string> words;
  for (const auto& [name, value] : lang::to_object(tunables)) {
    words.push_back(fmt::format("{}={}", name, lang::to_json(value)));
  }
  return fmt::to_string(fmt::join(words, " "));
}

void save_json(const std::string& path, const lang::Value& json) {
  if (!path.empty()) write_file_atomically(path, lang::to_json(json, 2) + "\n");
}

}  // namespace wgk::cli

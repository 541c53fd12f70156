#include <algorithm>
#include <optional>

#include <fmt/ranges.h>

#include "check/check.h"
#include "command_line.h"
#include "core/fail.h"
#include "core/shape.h"
#include "gpu/context.h"
#include "hub/open_package.h"
#include "shared_options.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

using check::Finding;

struct CheckOptions {
  std::vector<std::string> packages;
  std::string cases;
  std::vector<std::string> devices;
  gpu::ContextOptions adapter;
  bool no_compile = false;
  PackageFlags package;
};

std::vector<plan::DeviceProfile> chosen_devices(const CheckOptions& options) {
  std::vector<std::string> names = options.devices;
  if (names.empty() && options.cases.empty()) names = plan::simulated_device_names();
  if (names.empty()) names = {"full"};
  std::vector<plan::DeviceProfile> devices;
  devices.reserve(names.size());
  for (const std::string& name : names) devices.push_back(plan::simulated_device(name));
  return devices;
}

std::optional<check::Compiler> open_compiler(const CheckOptions& options) {
  if (options.no_compile || !options.cases.empty()) return std::nullopt;
  if (options.adapter.adapter.empty() && gpu::list_adapters().empty()) {
    note("note: no adapter was found, so no shader is compiled");
    return std::nullopt;
  }
  const auto context = std::make_shared<gpu::Context>(options.adapter);
  return check::Compiler{context->profile(), [context](const plan::Plan& plan) {
                           static_cast<void>(context->prepare(plan));
                         }};
}

Exit outcome(const check::Report& report) {
  if (report.findings.has(Finding::Kind::malformed)) return Exit::bad_input;
  const auto failed = [](const check::CasePlan& plan) { return !plan.error.empty(); };
  return report.findings.has(Finding::Kind::failure) || std::ranges::any_of(report.plans, failed)
             ? Exit::case_failed
             : Exit::fine;
}

lang::Value to_json(const check::CasePlan& plan) {
  lang::Object json{{"name", plan.name}, {"device", plan.device}};
  if (!plan.skip_reason.empty()) json.set("skipped", plan.skip_reason);
  if (!plan.error.empty()) json.set("error", plan.error);
  if (plan.variant_id.empty()) return json;
  lang::Object outputs;
  for (const plan::Slot& slot : plan.outputs) {
    outputs.set(slot.name, lang::Object{{"dtype", to_string(slot.dtype)},
                                        {"shape", lang::Value::list_of(slot.shape)}});
  }
  json.set("variant", plan.variant_id);
  json.set("outputs", outputs);
  return json;
}

lang::Value to_json(const std::string& name, const check::Report& report) {
  lang::List errors;
  lang::List warnings;
  for (const Finding& finding : report.findings.all()) {
    (finding.kind == Finding::Kind::warning ? warnings : errors).emplace_back(finding.message);
  }
  lang::List cases;
  for (const check::CasePlan& plan : report.plans) cases.push_back(to_json(plan));
  return lang::Object{{"package", name},
                      {"ok", outcome(report) == Exit::fine},
                      {"errors", errors},
                      {"warnings", warnings},
                      {"case_count", report.case_count},
                      {"shaders_compiled", report.shaders_compiled},
                      {"cases", cases}};
}

void print_plans(const std::vector<check::CasePlan>& plans) {
  Table table({"case", "device", "variant", "outputs"});
  for (const check::CasePlan& plan : plans) {
    std::vector<std::string> outputs;
    outputs.reserve(plan.outputs.size());
    for (const plan::Slot& slot : plan.outputs) {
      outputs.push_back(
          fmt::format("{} {} {}", slot.name, to_string(slot.dtype), format_shape(slot.shape)));
    }
    if (!plan.error.empty()) {
      note(fmt::format("error: case {}, on {}: {}", plan.name, plan.device, plan.error));
      table.add({plan.name, plan.device, "-", "does not plan"});
    } else if (!plan.skip_reason.empty()) {
      table.add({plan.name, plan.device, "-", "skipped: " + plan.skip_reason});
    } else {
      table.add(
          {plan.name, plan.device, plan.variant_id, fmt::to_string(fmt::join(outputs, ", "))});
    }
  }
  print(table.text());
}

void print_report(const std::string& name, const check::Report& report) {
  for (const Finding& finding : report.findings.all()) {
    note((finding.kind == Finding::Kind::warning ? "warning: " : "error: ") + finding.message);
  }
  if (outcome(report) == Exit::bad_input) return;
  if (!report.plans.empty()) print_plans(report.plans);
  print(fmt::format("{}: {}; cases: {}, shaders compiled: {}", name,
                    outcome(report) == Exit::fine ? "ok" : "FAILED", report.case_count,
                    report.shaders_compiled));
}

Exit run_check(const CheckOptions& options, bool json) {
  const std::vector<plan::DeviceProfile> devices = chosen_devices(options);
  std::optional<cases::CaseFile> file;
  if (!options.cases.empty()) file = cases::read_case_file(options.cases);
  std::vector<std::string> names = options.packages;
  if (names.empty()) names = file ? std::vector{file->operator_id} : package::builtin_ids();
  if (file && names.front().empty()) {
    fail("{}: the file has no \"op\"\n  name the package before --cases", options.cases);
  }

  const std::optional<check::Compiler> compiler = open_compiler(options);
  Exit worst = Exit::fine;
  lang::List results;
  for (const std::string& name : names) {
    package::PackagePtr package;
    check::Report report;
    try {
      package = hub::open_package(name, options.package.load_options());
    } catch (const Error& error) {
      report.findings.add(Finding::Kind::malformed, error.what());
    }
    if (package) {
      report = file ? check::check_cases(*package, *file, devices)
                    : check::check_package(*package, devices, compiler);
    }
    worst = std::max(worst, outcome(report));
    if (json) {
      results.push_back(to_json(name, report));
    } else {
      print_report(name, report);
    }
  }
  if (json) print_json(lang::Object{{"packages", results}});
  return worst;
}

}  // namespace

void add_check_command(CommandLine& line) {
  Command& command = line.add("check", "Find what is wrong with a package, without running it",
                              {"wgk check my.Scale", "wgk check my.Scale --simulate webgpu-default",
                               "wgk check manifest.json --cases bench.json"});
  auto& options = command.make_options<CheckOptions>();
  command.argument(
      "PACKAGE", options.packages,
      "A folder, manifest file, built-in name or Hub id; the default is every built-in");
  command.option("--cases", "FILE", options.cases,
                 "Plan each case of this test or bench file, and show its variant and shapes");
  command.option("--simulate", "PROFILE", options.devices,
                 fmt::format("A simulated device; the default is all, or full with --cases: {}",
                             fmt::join(plan::simulated_device_names(), ", ")));
  command.option("--adapter", "INDEX|NAME", options.adapter.adapter,
                 "The adapter that compiles the shaders");
  command.flag("--no-compile", options.no_compile, "Do not compile the shaders");
  options.package.declare(command);
  command.on_run([&] { return run_check(options, command.json()); });
}

}  // namespace wgk::cli

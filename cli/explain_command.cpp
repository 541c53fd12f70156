#include <algorithm>
#include <exception>

#include <fmt/ranges.h>

#include "call_flags.h"
#include "core/fail.h"
#include "explanation.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

struct ExplainOptions {
  CallFlags call;
  DeviceFlags device;
  std::string profile;
  bool wgsl = false;
};

/// Null for a simulated device.
std::shared_ptr<runtime::Session> open_session(const ExplainOptions& options) {
  if (options.profile.empty()) return options.device.open();
  const gpu::ContextOptions& real = options.device.context;
  if (!real.adapter.empty() || !real.disabled_features.empty() || real.default_limits) {
    fail("--simulate opens no device, so --adapter, --without and --default-limits cannot apply");
  }
  return nullptr;
}

/// The request as a tuning record changed it, if one did.
plan::Request as_planned(plan::Request request, const std::optional<tuning::TunedPlan>& tuned) {
  if (tuned && tuned->choice) {
    request.options.variant = tuned->choice->variant_id;
    request.options.tunables = tuned->choice->tunables;
  }
  return request;
}

Exit explain(const ExplainOptions& options, bool json) {
  const Call call = options.call.read();
  const auto session = open_session(options);
  const plan::DeviceProfile device =
      session ? session->context().profile() : plan::simulated_device(options.profile);

  Explanation explanation{
      .package = call.package, .device_name = device.name, .with_wgsl = options.wgsl};
  std::exception_ptr
      failure;  // Reported after the verdicts, which help most when there is no plan.
  try {
    explanation.tuned =
        session ? session->plan(*call.package, call.request)
                : tuning::TunedPlan{plan::make_plan(*call.package, call.request, device)};
  } catch (const Error&) {
    failure = std::current_exception();
  }
  explanation.verdicts =
      plan::judge_variants(*call.package, as_planned(call.request, explanation.tuned), device);

  if (json) {
    print_json(to_json(explanation));
  } else {
    print(to_text(explanation));
  }
  if (failure) std::rethrow_exception(failure);
  return Exit::fine;
}

}  // namespace

void add_explain_command(CommandLine& line) {
  Command& command = line.add(
      "explain", "Show how a call would run, without running it",
      {"wgk explain LogSoftmax --input x=random:1024x2048",
       "wgk explain GlobalMaxPool --input x=random:8x64x56x56 --simulate no-subgroups --wgsl"});
  auto& options = command.make_options<ExplainOptions>();
  command.flag("--wgsl", options.wgsl, "Print each pass's WGSL too");
  command.option("--simulate", "PROFILE", options.profile,
                 fmt::format("Plan for a simulated device, with no GPU: {}",
                             fmt::join(plan::simulated_device_names(), ", ")));
  options.call.declare(command);
  options.device.declare(command);
  command.on_run([&] { return explain(options, command.json()); });
}

}  // namespace wgk::cli

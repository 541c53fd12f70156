#include <utility>
#include <vector>

#include "../../../cli/explanation.h"
#include "core/fail.h"
#include "harness/page/page_commands.h"
#include "package/manifest.h"
#include "plan/planner.h"
#include "planner/conversions.h"

namespace wgk::web {
namespace {

lang::List describe_ports(const std::vector<package::Port>& ports) {
  lang::List described;
  for (const package::Port& port : ports) {
    lang::List dtypes;
    for (const DType dtype : port.dtypes) dtypes.emplace_back(to_string(dtype));
    described.emplace_back(lang::Object{{"name", port.name},
                                        {"dtypes", std::move(dtypes)},
                                        {"typeVariable", port.type_variable},
                                        {"optional", port.optional}});
  }
  return described;
}

lang::List describe_parameters(const std::vector<package::Parameter>& parameters) {
  lang::List described;
  for (const package::Parameter& parameter : parameters) {
    described.emplace_back(
        lang::Object{{"name", parameter.name},
                     {"required", parameter.required},
                     {"default", parameter.default_value},
                     {"choices", parameter.choices ? *parameter.choices : lang::Value()}});
  }
  return described;
}

lang::Value describe_contract(const lang::Value& arguments) {
  const package::PackagePtr package = package_of(arguments);
  const package::Manifest& manifest = package->manifest();
  std::vector<package::Parameter> tunables;
  for (const auto& [name, value] : package::all_tunables(manifest)) {
    tunables.push_back({.name = name, .default_value = value});
  }
  return lang::Object{{"inputs", describe_ports(manifest.inputs)},
                      {"outputs", describe_ports(manifest.outputs)},
                      {"readInputs", lang::Value::list_of(plan::inputs_read_by_planner(*package))},
                      {"attrs", describe_parameters(manifest.attributes)},
                      {"args", describe_parameters(manifest.args)},
                      {"tunables", describe_parameters(tunables)},
                      {"variants", lang::Value::list_of(package::variant_ids(manifest))}};
}

lang::Value explain_call(const lang::Value& arguments) {
  const plan::Request request = read_request(arguments["request"]);
  const plan::DeviceProfile device = read_profile(arguments["device"]);
  cli::Explanation explanation{
      .package = package_of(arguments), .device_name = device.name, .with_wgsl = true};
  explanation.verdicts = plan::judge_variants(*explanation.package, request, device);

  lang::Object extra;
  try {
    plan::Plan plan = plan::make_plan(*explanation.package, request, device);
    extra.set("passCount", plan.passes.size());
    cli::drop_repeated_passes(plan);
    explanation.tuned = {std::move(plan)};
  } catch (const Error& error) {
    extra.set("error", error.what());  // The verdicts help most when there is no plan.
  }
  lang::Object json = cli::to_json(explanation).as_object();
  for (const auto& [key, value] : extra) json.set(key, value);
  return json;
}

}  // namespace

Commands explore_commands() {
  return {{"contract", describe_contract}, {"explain", explain_call}};
}

}  // namespace wgk::web

#include "plan/planner.h"

#include <algorithm>
#include <map>

#include "core/fail.h"
#include "package/rules.h"
#include "plan/call.h"
#include "plan/division.h"
#include "plan/enable_lines.h"
#include "plan/output_shapes.h"
#include "wgsl/depth.h"

namespace wgk::plan {
namespace {

/// Renders a package's templates. Passes whose text is the same share one Shader.
class Renderer {
 public:
  Renderer(const package::Package& package, const DeviceProfile& device)
      : package_(package), device_(device) {}

  std::shared_ptr<const Shader> operator()(const std::string& file, const lang::Scope& scope) {
    lang::Rendered rendered = package_.shader(file).render(scope);
    std::shared_ptr<const Shader>& known = shaders_[rendered.text];
    if (!known) known = finish(file, std::move(rendered), *scope.budget());
    return known;
  }

 private:
  std::shared_ptr<const Shader> finish(const std::string& file, lang::Rendered rendered,
                                       lang::Budget& budget) {
    Shader shader{.file = shown(file),
                  .wgsl = std::move(rendered.text),
                  .origins = std::move(rendered.origins)};
    for (lang::SourceLine& origin : shader.origins) {
      origin.file = shown(origin.file);
      budget.spend_on_making(static_cast<double>(sizeof(origin) + origin.file.size()));
    }
    if (const auto excess = wgsl::find_excess_depth(shader.wgsl)) {
      const lang::SourceLine& origin = shader.origins.at(excess->line_index);
      fail("{}:{}: {}", origin.file, origin.line, excess->cause);
    }
    for (const std::string& feature : add_enable_lines(shader)) {
      if (device_.features.contains(feature)) continue;
      fail("{} needs the feature {}, which the device \"{}\" lacks", shader.file, feature,
           device_.name);
    }
    return std::make_shared<const Shader>(std::move(shader));
  }

  const std::string& shown(const std::string& file) {
    std::string& name = shown_names_[file];
    if (name.empty()) name = package_.describe(file);
    return name;
  }

  const package::Package& package_;
  const DeviceProfile& device_;
  std::map<std::string, std::shared_ptr<const Shader>> shaders_;
  std::map<std::string, std::string> shown_names_;
};

/// Rejects each variant that some piece of a split call would not take if it were forced.
void reject_unforceable(const Setting& setting, const Call& call, std::vector<Verdict>& verdicts) {
  Request request = setting.request;
  const Setting forcing(setting.package, request, setting.device);
  for (Verdict& verdict : verdicts) {
    if (verdict.standing == Verdict::Standing::rejected) continue;
    request.options.variant = verdict.variant_id;
    try {
      Division(forcing, call).choose_variants();
    } catch (const Error& error) {
      const std::string_view message = error.what();
      const std::size_t clause = message.find("\n  " + verdict.variant_id + ": ");
      verdict.standing = Verdict::Standing::rejected;
      verdict.reason = fmt::format(
          "for one piece of the split call: {}",
          clause == std::string::npos ? message : message.substr(message.find(": ", clause) + 2));
    }
  }
}

}  // namespace

Plan make_plan(const package::Package& package, const Request& request,
               const DeviceProfile& device) {
  return make_plan(package, request, device, Renderer(package, device));
}

Plan make_plan(const package::Package& package, const Request& request, const DeviceProfile& device,
               const ShaderMaker& make_shader) {
  return at_place(package.id(), [&] {
    const Setting setting(package, request, device);
    const Call call = resolve_call(setting);
    Division division(setting, call);
    division.choose_variants();
    return division.assemble(make_shader);
  });
}

Plan make_plan_without_shaders(const package::Package& package, const Request& request,
                               const DeviceProfile& device) {
  return make_plan(package, request, device, [](const std::string& file, const lang::Scope&) {
    return std::make_shared<const Shader>(Shader{.file = file});
  });
}

std::vector<Verdict> judge_variants(const package::Package& package, const Request& request,
                                    const DeviceProfile& device) {
  return at_place(package.id(), [&] {
    const Setting setting(package, request, device);
    const Call call = resolve_call(setting);
    Division division(setting, call);
    std::vector<Verdict> verdicts = division.first_piece().verdicts();
    if (package.rules().split) reject_unforceable(setting, call, verdicts);
    return verdicts;
  });
}

std::vector<std::string> inputs_read_by_planner(const package::Package& package) {
  std::vector<std::string> names = package.rules().read_inputs;
  if (const package::PackagePtr builtin = shape_stand_in(package)) {
    for (const std::string& name : builtin->rules().read_inputs) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

}  // namespace wgk::plan

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lang/scope.h"
#include "package/package.h"
#include "plan/device_profile.h"
#include "plan/plan.h"
#include "plan/request.h"

namespace wgk::plan {

/// Plans one call. Pure: it touches no GPU or clock, and no file but the package's templates.
/// Throws Error, beginning with the operator's id, if the request breaks the contract, no variant
/// takes it, or it cannot fit the device.
[[nodiscard]] Plan make_plan(const package::Package& package, const Request& request,
                             const DeviceProfile& device);

/// Gives the shader of a pass from its template's name and all that the template would see.
using ShaderMaker =
    std::function<std::shared_ptr<const Shader>(const std::string& file, const lang::Scope& scope)>;

/// make_plan with `make_shader` in place of the package's templates.
[[nodiscard]] Plan make_plan(const package::Package& package, const Request& request,
                             const DeviceProfile& device, const ShaderMaker& make_shader);

/// A plan that cannot run, for a manifest whose templates are not at hand: its shaders are empty.
[[nodiscard]] Plan make_plan_without_shaders(const package::Package& package,
                                             const Request& request, const DeviceProfile& device);

/// How one variant stands for a request.
struct Verdict {
  enum class Standing { chosen, eligible, demoted, rejected };

  std::string variant_id;
  Standing standing = Standing::rejected;
  std::string reason;  ///< The clause that demoted or rejected it, as the manifest spells it.
};

/// Every variant, highest priority first. Any that is not rejected can be forced.
/// For a call that is split, these are the verdicts for its first piece, but that a variant
/// which another piece rejects is rejected.
/// None being chosen is no error here; a request that breaks the contract is.
[[nodiscard]] std::vector<Verdict> judge_variants(const package::Package& package,
                                                  const Request& request,
                                                  const DeviceProfile& device);

/// The inputs whose InputSpec::values the planner needs, because an output's shape is read there.
[[nodiscard]] std::vector<std::string> inputs_read_by_planner(const package::Package& package);

}  // namespace wgk::plan

#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "lang/limits.h"
#include "lang/scope.h"
#include "package/manifest.h"
#include "package/package.h"
#include "plan/device_profile.h"
#include "plan/level.h"
#include "plan/plan.h"
#include "plan/request.h"

namespace wgk::plan {

/// The attributes in which an operator of ai.onnx takes the code of its output's dtype.
inline constexpr std::array<std::string_view, 4> dtype_attributes{"to", "dtype", "output_dtype",
                                                                  "output_datatype"};

/// What stays the same throughout the planning of one request.
struct Setting {
  Setting(const package::Package& of, const Request& given, const DeviceProfile& target);

  const package::Package& package;
  const Request& request;
  const DeviceProfile& device;
  lang::Scope device_names;
  mutable lang::Budget budget;
};

/// A request that keeps the contract, with defaults filled in and every output described.
struct Call {
  std::vector<Slot> tensors;  ///< Present inputs, then outputs.
  lang::Object attrs;
  lang::Object args;
  lang::Object tunables;  ///< Only those that the request sets.
};

/// Throws Error if the request breaks the contract.
[[nodiscard]] Call resolve_call(const Setting& setting);

/// Sets `shapes`, `dtypes`, `attrs` and the other names by which expressions see a call.
void set_call_names(Level& level, const package::Manifest& manifest, const Call& call);

/// The `values` of wgk.json: the elements of those of its `readInputs` whose elements are known.
[[nodiscard]] lang::Object known_values(const Setting& setting);

/// `base` with the members of `top` in place of its own.
[[nodiscard]] lang::Object overlaid(lang::Object base, const lang::Object& top);

[[nodiscard]] bool has_only_empty_outputs(const Call& call);

[[nodiscard]] const package::Port& port_of(const Setting& setting, const Slot& tensor);

/// "x (logits.npy)", or "x".
[[nodiscard]] std::string describe_port(const Request& request, const std::string& name);

/// For a request that has failed: throws Error if a rank is not what its port declares, or an
/// attribute is unlike its default. The format enforces neither, but they are the likely cause.
void explain_failure(const Setting& setting, const Call& call);

/// Throws Error if the call has a float16 tensor and the device lacks shader-f16.
void require_f16_support(const Setting& setting, const Call& call);

}  // namespace wgk::plan

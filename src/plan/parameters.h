#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lang/value.h"
#include "package/manifest.h"
#include "wgk/attribute.h"

namespace wgk::plan {

/// `type` is "u32", "i32", "f32" (which may be infinite, but not NaN), "bool" or "string".
[[nodiscard]] bool fits_scalar_type(const lang::Value& value, std::string_view type);

/// Throws Error, with the nearest known name or else all of them, unless `name` is known.
/// `kind` is a noun such as "attribute".
void require_known(std::string_view kind, const std::string& name,
                   const std::vector<std::string>& known);

/// Checks attributes or arguments against their declarations, and fills in defaults.
[[nodiscard]] lang::Object resolve_parameters(std::string_view kind,
                                              const std::vector<package::Parameter>& declared,
                                              const Attributes& given);

/// Throws Error for a string where the default is a number, and the like.
void require_sorts_of_defaults(const std::vector<package::Parameter>& attributes,
                               const lang::Object& values);

[[nodiscard]] lang::Object resolve_tunables(const package::Manifest& manifest,
                                            const Attributes& given);

}  // namespace wgk::plan

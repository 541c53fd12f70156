#pragma once

#include <optional>
#include <string_view>

#include "lang/value.h"
#include "wgk/attribute.h"

namespace wgk::lang {

/// JSON lacks these numbers, so files spell them "NaN", "Infinity" and "-Infinity".
[[nodiscard]] std::optional<double> non_finite_named(std::string_view text);

[[nodiscard]] Object to_object(const Attributes& attributes);

/// The names of non-finite numbers become numbers.
/// Throws Error, naming the member, for a value that no Attribute can hold.
[[nodiscard]] Attributes to_attributes(const Object& object);

}  // namespace wgk::lang

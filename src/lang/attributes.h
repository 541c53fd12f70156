#pragma once

#include "lang/value.h"
#include "wgk/attribute.h"

namespace wgk::lang {

[[nodiscard]] Object to_object(const Attributes& attributes);

/// Throws Error, naming the member, for a value that no Attribute can hold.
[[nodiscard]] Attributes to_attributes(const Object& object);

}  // namespace wgk::lang

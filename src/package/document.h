#pragma once

#include <string>

#include "lang/value.h"
#include "package/source.h"

namespace wgk::package {

/// A package's JSON object, with `$include`, `$let` and `$for` expanded and `$comment` dropped.
/// Undefined if there is no such file.
[[nodiscard]] lang::Value read_document(const Source& source, const std::string& file);

}  // namespace wgk::package

#pragma once

#include <string>

#include "lang/value.h"
#include "package/source.h"

namespace wgk::package {

/// A package's JSON object, with each `$include` expanded and each `$comment` dropped.
/// Undefined if there is no such file.
[[nodiscard]] lang::Value read_document(const Source& source, const std::string& file);

}  // namespace wgk::package

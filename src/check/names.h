#pragma once

#include "check/findings.h"
#include "package/package.h"

namespace wgk::check {

/// Finds the names that an expression or template reads but nothing defines, in untaken branches
/// too. Templates are left alone unless `with_templates`.
void check_names(const package::Package& package, bool with_templates, Findings& findings);

}  // namespace wgk::check

#pragma once

#include "check/findings.h"
#include "package/package.h"

namespace wgk::check {

struct NameOptions {
  bool with_templates = true;
  /// How to rate a name such as `attrs.axs`, which is probably a mistake but can be evaluated.
  Finding::Kind unknown_member = Finding::Kind::malformed;
};

/// Finds the names that an expression or template reads but nothing defines, in untaken branches
/// too.
void check_names(const package::Package& package, const NameOptions& options, Findings& findings);

}  // namespace wgk::check

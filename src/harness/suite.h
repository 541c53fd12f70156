#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cases/case_file.h"
#include "package/package.h"
#include "wgk/load_options.h"

namespace wgk::harness {

/// A file's cases and the package that they run on.
struct Suite {
  package::PackagePtr package;
  cases::CaseFile file;
  /// Whether these are all of the package's tests, so that they should reach every variant.
  bool must_cover_variants = false;
  /// The cases were written for another package of this id, so this one may refuse some.
  bool borrowed = false;
  std::string note;  ///< A choice that the user might not expect, if one was made.
};

/// What the user asked to run.
struct Selection {
  /// Operators, folders, manifests, Hub ids and case files. None means `package`, or else every
  /// built-in operator.
  std::vector<std::string> targets{};
  std::string package{};  ///< Runs the cases in place of their own operator.
  LoadOptions load{};
  std::vector<std::string> case_globs{};
  std::string preset{};
  std::string variant{};
};

/// `kind` picks a package's test.json or its bench.json. Every suite has a case.
/// Throws Error for a bad file or template, and if nothing is selected.
[[nodiscard]] std::vector<Suite> load_suites(const Selection& selection, cases::FileKind kind);

/// `*` stands for any text and `?` for one character.
[[nodiscard]] bool matches_glob(std::string_view pattern, std::string_view text);

}  // namespace wgk::harness

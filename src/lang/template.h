#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lang/expression.h"
#include "lang/scope.h"

namespace wgk::lang {

/// A line of a template file, counted from 1.
struct SourceLine {
  std::string file;
  int line = 0;
};

struct Rendered {
  std::string text;
  std::vector<SourceLine> origins;  ///< For each line of `text`, the line that began it.
};

/// Gives the text of a file by its normalised path from the package's root, or throws Error.
using FileReader = std::function<std::string(const std::string& path)>;

/// The text of `path` with every `{% include %}` replaced by its file.
[[nodiscard]] std::string inline_includes(const std::string& path, const FileReader& read);

/// A parsed Jinja template. Immutable and cheap to copy. Errors begin "file:line:column: ".
class Template {
 public:
  /// Reads `path` and whatever it includes.
  Template(const std::string& path, const FileReader& read);

  [[nodiscard]] Rendered render(const Scope& scope) const;

  /// The names that it reads and never sets itself, less those that every template has: `range`,
  /// `loop` and the like.
  [[nodiscard]] const std::vector<NameUse>& names() const;
  /// "file:line:column" of one of names().
  [[nodiscard]] std::string place_of(const NameUse& use) const;

 private:
  struct Parsed;
  std::shared_ptr<const Parsed> parsed_;
};

}  // namespace wgk::lang

#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lang/template.h"
#include "lang/value.h"
#include "package/source.h"

namespace wgk::package {

struct Manifest;
struct Rules;

/// A loaded kernel package. Immutable to its users, and safe to share between threads.
class Package {
 public:
  enum class Origin { builtin, foreign };

  /// Use find_builtin, open_path or open_source. `templates` may be null.
  Package(SourcePtr source, SourcePtr templates, Origin origin,
          std::vector<std::string> warnings = {});
  ~Package();

  /// "ai.onnx.LogSoftmax"
  [[nodiscard]] const std::string& id() const;
  [[nodiscard]] const Manifest& manifest() const;
  /// What wgk.json adds to the manifest; the defaults if the package has none.
  [[nodiscard]] const Rules& rules() const;

  /// manifest.json and wgk.json with `$include` expanded. The latter may be undefined.
  [[nodiscard]] const lang::Value& manifest_json() const;
  [[nodiscard]] const lang::Value& rules_json() const;

  /// A template's text with its includes inlined.
  [[nodiscard]] std::string shader_text(const std::string& file) const;
  /// Parsed on first use. Throws Error if it is missing or malformed.
  [[nodiscard]] const lang::Template& shader(const std::string& file) const;

  [[nodiscard]] bool has(const std::string& file) const;
  /// A file's text, such as that of "test.json", if the package has it.
  [[nodiscard]] std::optional<std::string> read(const std::string& file) const;
  /// How messages name that file.
  [[nodiscard]] std::string describe(const std::string& file) const;
  [[nodiscard]] const SourcePtr& source() const;

  /// Changes whenever the manifest, wgk.json or a template does.
  [[nodiscard]] const std::string& digest() const;

  /// Whether every file of it is compiled into this library.
  [[nodiscard]] bool is_builtin() const;
  [[nodiscard]] const std::vector<std::string>& warnings() const;

 private:
  [[nodiscard]] const Source& source_of(const std::string& file) const;
  [[nodiscard]] lang::FileReader template_reader() const;

  struct State;
  std::unique_ptr<State> state_;
};

using PackagePtr = std::shared_ptr<const Package>;

/// Sorted, and listed without parsing any package.
[[nodiscard]] std::vector<std::string> builtin_ids();

/// By id or by bare name; null if there is none. Parsed on first use, then kept.
[[nodiscard]] PackagePtr find_builtin(std::string_view name);

/// Opens a package folder (flat, or with build/webgpu) or a manifest file.
/// Templates are looked for in `templates` first, unless it is empty.
[[nodiscard]] PackagePtr open_path(const std::filesystem::path& path,
                                   const std::filesystem::path& templates = {});

/// The same from any source: downloaded files, or a built-in's source() with other templates.
/// `warnings` say how the files were come by, and precede the package's own.
[[nodiscard]] PackagePtr open_source(SourcePtr source, const std::filesystem::path& templates = {},
                                     std::vector<std::string> warnings = {});

}  // namespace wgk::package

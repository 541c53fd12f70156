#pragma once

#include <string>
#include <string_view>

#include "lang/json.h"
#include "package/package.h"

namespace wgk::testing {

/// The package "my.Op", which maps x to y in one pass, with the top-level keys of `changes` in
/// place of its own. Its template, a.jinja, prints the declarations unless `files` has another.
inline package::PackagePtr test_package(std::string_view changes = "{}",
                                        package::Files files = {}) {
  const lang::Value plain = lang::parse_json(R"({
    "domain": "my", "name": "Op",
    "inputs": {"x": {"dtype": "T"}},
    "outputs": {"y": {"dtype": "T", "shape": "shapes.x"}},
    "typeConstraints": {"T": ["float32", "float16"]},
    "variants": [{"id": "only", "passes": [
      {"shader": "a.jinja", "bindings": ["x", "y"], "dispatch": {"x": 1}}]}]})");
  const lang::Value changed = lang::parse_json(changes);
  lang::Object manifest = plain.as_object();
  for (const auto& [key, value] : changed.as_object()) manifest.set(key, value);

  files.try_emplace("manifest.json", lang::to_json(manifest));
  files.try_emplace("a.jinja", "{{ env.wgsl.resourceDeclarations }}");
  return package::open_source(package::memory_source("my.Op", std::move(files)));
}

}  // namespace wgk::testing

#include "author/pack.h"

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>
#include <vector>

#include "author/card.h"
#include "core/fail.h"
#include "core/files.h"
#include "core/shape.h"
#include "hub/hub_id.h"
#include "hub/metadata.h"
#include "hub/sha256.h"
#include "lang/json.h"
#include "lang/text.h"
#include "package/document.h"
#include "package/manifest.h"

namespace wgk::author {
namespace {

namespace fs = std::filesystem;
using lang::Object;
using lang::Value;

constexpr std::string_view build_folder = "build/webgpu/";

/// From a template's path in the package to its name in the flat folder.
using FlatNames = std::map<std::string, std::string>;

/// Each keeps its own name if it can. Names differ in more than case, which some disks ignore.
FlatNames flat_names(const package::Manifest& manifest) {
  std::set<std::string> taken{"manifest.json", "metadata.json", "wgk.json", "test.json",
                              "bench.json"};
  std::vector<std::string> paths = package::shader_files(manifest);
  const auto is_flat = [](const std::string& path) { return path.find('/') == std::string::npos; };
  std::stable_partition(paths.begin(), paths.end(), is_flat);

  FlatNames names;
  for (const std::string& path : paths) {
    std::string own = path.substr(path.rfind('/') + 1);
    if (!hub::is_plain_file_name(own)) own = "shader.wgsl.jinja";
    std::string name = own;
    for (int copy = 2; !taken.insert(lang::to_lower(name)).second; ++copy) {
      name = fmt::format("{}-{}", copy, own);
    }
    names[path] = name;
  }
  return names;
}

/// For the manifest, a variant, a repeat group or a pass. Nothing else names a template.
Value with_flat_names(const Value& node, const FlatNames& names) {
  Object changed = node.as_object();
  for (const char* key : {"variants", "passes"}) {
    if (!node[key].is_list()) continue;
    lang::List items = node[key].as_list();
    for (Value& item : items) item = with_flat_names(item, names);
    changed.set(key, std::move(items));
  }
  if (node["shader"].is_string() && names.contains(node["shader"].as_string())) {
    changed.set("shader", names.at(node["shader"].as_string()));
  }
  return changed;
}

/// Without the keys that mean nothing away from the author's folder.
std::string published_json(const Value& document) {
  Object kept;
  for (const auto& [key, value] : document.as_object()) {
    if (key != "$schema" && key != "skipBoundsChecks") kept.set(key, value);
  }
  return lang::to_json(kept, 2) + "\n";
}

Files flat_files(const package::Package& package, const FlatNames& names) {
  Files files{{"manifest.json", published_json(with_flat_names(package.manifest_json(), names))}};
  if (!package.rules_json().is_undefined())
    files["wgk.json"] = published_json(package.rules_json());
  for (const auto& [path, name] : names) {
    static_cast<void>(package.shader(path));  // Refuses one that does not parse.
    files[name] = package.shader_text(path);
  }
  for (const char* name : {"test.json", "bench.json"}) {
    if (auto text = package.read(name)) {
      static_cast<void>(at_place(package.describe(name), [&] { return lang::parse_json(*text); }));
      files[name] = *std::move(text);
    }
  }
  return files;
}

Object variant_templates(const package::Manifest& manifest, const FlatNames& names) {
  Object variants;
  for (const package::Variant& variant : manifest.variants) {
    lang::List files;
    for (const std::string& path : package::shader_files(variant))
      files.emplace_back(names.at(path));
    variants.set(variant.id, std::move(files));
  }
  return variants;
}

/// "_my_scale_webgpu_1a2b3c4"
std::string build_id(const std::string& id, const Object& digests) {
  std::string word = lang::to_lower(id);
  std::ranges::replace_if(word, [](char c) { return c == '.' || c == '-'; }, '_');
  return fmt::format("_{}_webgpu_{:.7}", word, hub::sha256_hex(lang::to_json(digests)));
}

std::string metadata_json(const package::Manifest& manifest, const PackOptions& options,
                          const Files& files, const FlatNames& names) {
  Object digests;
  for (const auto& [name, bytes] : files) digests.set(name, hub::sha256_base64(bytes));
  const Object metadata{{"name", manifest.id},
                        {"id", build_id(manifest.id, digests)},
                        {"version", options.version},
                        {"license", options.license.empty() ? Value() : Value(options.license)},
                        {"backend", Object{{"type", "webgpu"}}},
                        {"digest", Object{{"algorithm", "sha256"}, {"files", digests}}},
                        {"webgpu", Object{{"manifestSpec", "2.1"},
                                          {"variants", variant_templates(manifest, names)}}}};
  return lang::to_json(metadata, 2) + "\n";
}

PackOptions with_defaults(const package::Package& package, PackOptions options) {
  const Value earlier = package::read_document(*package.source(), "metadata.json");
  if (options.license.empty() && earlier["license"].is_string()) {
    options.license = earlier["license"].as_string();
  }
  if (options.license.empty() && package.is_builtin()) options.license = "Apache-2.0";
  if (options.version == 0) {
    options.version = earlier["version"].is_number() ? earlier["version"].as_integer() : 1;
  }
  if (options.version < 1) fail("the version is {}, expected 1 or more", options.version);
  return options;
}

/// Puts the files through what a download must pass.
void require_pullable(const std::string& id, const Files& files) {
  std::uint64_t bytes = 0;
  for (const hub::ListedFile& file : hub::listed_files(files.at("metadata.json"))) {
    bytes += files.at(file.name).size();
  }
  if (bytes > hub::max_package_bytes) {
    fail("{}: the packed files take {}, more than the limit of {}", id, format_bytes(bytes),
         format_bytes(hub::max_package_bytes));
  }
  const auto reopened = package::open_source(package::memory_source(id + " (packed)", files));
  for (const std::string& file : package::shader_files(reopened->manifest())) {
    static_cast<void>(reopened->shader(file));
  }
}

}  // namespace

Packed pack(const package::Package& package, const PackOptions& options) {
  if (!hub::is_repository_name(package.id())) {
    fail("{}: the id {:?} cannot name a Hub repository\n  use letters, digits, '_', '-' and '.'",
         package.describe("manifest.json"), package.id());
  }
  const PackOptions chosen = with_defaults(package, options);
  const FlatNames names = flat_names(package.manifest());
  Files flat = flat_files(package, names);
  flat.emplace("metadata.json", metadata_json(package.manifest(), chosen, flat, names));
  require_pullable(package.id(), flat);

  Files files{{"README.md", make_card(package, chosen.license)}};
  for (auto& [name, bytes] : flat) files[std::string(build_folder) + name] = std::move(bytes);
  return {.files = std::move(files), .license = chosen.license, .version = chosen.version};
}

bool holds_only_a_pack(const fs::path& folder) {
  const fs::path build = fs::path(build_folder).parent_path();
  std::set<fs::path> expected{"README.md", build.parent_path(), build, build / "metadata.json"};
  try {
    const std::string metadata =
        read_file(folder / build / "metadata.json", hub::max_metadata_bytes);
    for (const hub::ListedFile& file : hub::listed_files(metadata)) {
      // An edited file may be the only copy of someone's work.
      if (!file.matches(read_file(folder / build / file.name, hub::max_package_bytes)))
        return false;
      expected.insert(build / file.name);
    }
    return std::ranges::all_of(fs::recursive_directory_iterator(folder), [&](const auto& entry) {
      return expected.contains(entry.path().lexically_relative(folder));
    });
  } catch (const std::runtime_error&) {  // Error or filesystem_error
    return false;
  }
}

}  // namespace wgk::author

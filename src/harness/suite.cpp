#include "harness/suite.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "core/fail.h"
#include "core/suggest.h"
#include "hub/open_package.h"
#include "lang/json.h"
#include "package/manifest.h"

namespace wgk::harness {
namespace {

namespace fs = std::filesystem;
using cases::FileKind;

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored) && !fs::is_directory(path, ignored);
}

bool has_templates(const package::Package& package) {
  return std::ranges::any_of(
      package::shader_files(package.manifest()),
      [&](const std::string& file) { return package.read(file).has_value(); });
}

/// A package's own cases, or else those of the built-in operator of its id.
Suite suite_of_package(package::PackagePtr package, FileKind kind) {
  if (auto file = cases::read_package_cases(*package, kind)) {
    return {std::move(package), std::move(*file), kind == FileKind::test};
  }
  const package::PackagePtr builtin = package::find_builtin(package->id());
  auto file = builtin ? cases::read_package_cases(*builtin, kind) : std::nullopt;
  if (!file) {
    fail("{}: there is no such file\n  to run other cases, name their file and give --package",
         package->describe(cases::file_name(kind)));
  }
  std::string note = fmt::format("there is no {}, so the cases are those of the built-in {}",
                                 package->describe(cases::file_name(kind)), builtin->id());
  return {.package = std::move(package),
          .file = std::move(*file),
          .must_cover_variants = kind == FileKind::test,
          .borrowed = true,
          .note = std::move(note)};
}

/// The package that the file lies in if that can run, or else the built-in operator of its id.
void find_package_of_file(Suite& suite, const fs::path& path, const LoadOptions& load) {
  std::string id = suite.file.operator_id;
  const fs::path manifest = path.parent_path() / "manifest.json";
  if (is_file(manifest)) {
    package::PackagePtr beside = package::open_path(manifest, load.templates);
    if (id.empty()) id = beside->id();
    const bool also_builtin = package::find_builtin(id) != nullptr;
    if (beside->id() == id &&
        (!also_builtin || !load.templates.empty() || has_templates(*beside))) {
      if (also_builtin) {
        suite.note = fmt::format("{} runs on the package beside it, not on the built-in {}",
                                 path.string(), id);
      }
      suite.package = std::move(beside);
      return;
    }
    if (beside->id() == id) {
      suite.note = fmt::format("{} has no templates beside it, so it runs on the built-in {}",
                               path.string(), id);
    }
  }
  if (id.empty()) {
    fail("{}: has no \"op\", and no manifest.json beside it\n  name the operator with --package",
         path.string());
  }
  if (!package::find_builtin(id)) {
    fail("{}: op: \"{}\" is not built in{}\n  name its package with --package", path.string(), id,
         did_you_mean(id, package::builtin_ids()));
  }
  suite.package = hub::open_package(id, load);
}

Suite load_suite(const std::string& target, const Selection& selection, FileKind kind) {
  const lang::Value json = is_file(target) ? lang::read_json_file(target) : lang::Value();
  const bool is_manifest = !json["variants"].is_undefined() || target.ends_with("manifest.json");
  const bool is_case_file = !json.is_undefined() && !is_manifest;
  Suite suite;
  if (is_case_file) {
    kind = cases::kind_of(target, json["tunableSpace"].is_undefined() ? kind : FileKind::bench);
    suite.file = cases::parse_case_file(json, target, kind);
    suite.must_cover_variants = kind == FileKind::test;
    if (selection.package.empty()) find_package_of_file(suite, target, selection.load);
  } else {
    suite = suite_of_package(hub::open_package(target, selection.load), kind);
  }
  if (!selection.package.empty() && selection.package != target) {
    suite.package = hub::open_package(selection.package, selection.load);
  }
  // A broken template is bad input, to be reported once and not as the failure of every case.
  for (const std::string& file : package::shader_files(suite.package->manifest())) {
    static_cast<void>(suite.package->shader(file));
  }
  return suite;
}

bool is_selected(const cases::Case& item, const Selection& selection) {
  const auto matches = [&](const std::string& glob) { return matches_glob(glob, item.name); };
  return (selection.preset.empty() || item.preset == selection.preset) &&
         (selection.case_globs.empty() || std::ranges::any_of(selection.case_globs, matches));
}

void keep_suites_with_variant(std::vector<Suite>& suites, const std::string& variant) {
  std::vector<std::string> known;
  std::erase_if(suites, [&](const Suite& suite) {
    const auto ids = package::variant_ids(suite.package->manifest());
    known.insert(known.end(), ids.begin(), ids.end());
    return std::ranges::count(ids, variant) == 0;
  });
  if (suites.empty()) fail("there is no variant \"{}\"{}", variant, did_you_mean(variant, known));
}

}  // namespace

std::vector<Suite> load_suites(const Selection& selection, FileKind kind) {
  std::vector<std::string> targets = selection.targets;
  if (targets.empty()) {
    targets = selection.package.empty() ? package::builtin_ids() : std::vector{selection.package};
  }
  if (selection.targets.empty() && selection.package.empty()) {
    // An operator that differs little from another of its family has no benchmarks.
    std::erase_if(targets, [&](const std::string& id) {
      return !package::find_builtin(id)->has(cases::file_name(kind));
    });
  }
  const bool narrowed =
      !selection.case_globs.empty() || !selection.preset.empty() || !selection.variant.empty();
  std::vector<Suite> suites;
  for (const std::string& target : targets) {
    Suite suite = load_suite(target, selection, kind);
    if (suite.file.cases.empty()) fail("{}: has no cases", suite.file.origin);
    std::erase_if(suite.file.cases,
                  [&](const auto& item) { return !is_selected(item, selection); });
    suite.must_cover_variants &= !narrowed;
    if (!suite.file.cases.empty()) suites.push_back(std::move(suite));
  }
  if (suites.empty()) fail("no case matches the selection\n  check --case and --preset");
  if (!selection.variant.empty()) keep_suites_with_variant(suites, selection.variant);
  return suites;
}

bool matches_glob(std::string_view pattern, std::string_view text) {
  std::size_t p = 0;
  std::size_t t = 0;
  // Only the latest star ever needs to take more text.
  std::optional<std::pair<std::size_t, std::size_t>> retry;
  while (t < text.size()) {
    if (p < pattern.size() && pattern[p] == '*') {
      retry = {++p, t};
    } else if (p < pattern.size() && (pattern[p] == '?' || pattern[p] == text[t])) {
      ++p;
      ++t;
    } else if (retry) {
      p = retry->first;
      t = ++retry->second;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

}  // namespace wgk::harness

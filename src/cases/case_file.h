#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cases/case.h"
#include "lang/value.h"
#include "wgk/attribute.h"

namespace wgk::cases {

/// The two files differ only in the tolerance of a case that states none.
enum class FileKind { test, bench };

struct CaseFile {
  std::string origin;       ///< How messages name the file.
  std::string operator_id;  ///< Its `op`, which may be empty.
  TunableSpace tunable_space;
  std::vector<Case> cases;
  std::vector<std::string> warnings;
};

/// Throws Error with `origin` and the JSON path.
[[nodiscard]] CaseFile parse_case_file(const lang::Value& json, const std::string& origin,
                                       FileKind kind);

/// By the file's name, if that ends in "bench.json" or "test.json".
[[nodiscard]] FileKind kind_of(const std::filesystem::path& path, FileKind otherwise);

[[nodiscard]] CaseFile read_case_file(const std::filesystem::path& path,
                                      FileKind otherwise = FileKind::test);

/// "test.json" or "bench.json".
[[nodiscard]] const char* file_name(FileKind kind);

/// The package's own file of that kind, if it has one.
[[nodiscard]] std::optional<CaseFile> read_package_cases(const package::Package& package,
                                                         FileKind kind);

}  // namespace wgk::cases

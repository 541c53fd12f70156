#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "author/folder.h"
#include "package/package.h"

namespace wgk::author {

/// Whatever is left out is taken from the package's own metadata.json, if it has one.
struct PackOptions {
  std::string license{};
  std::int64_t version = 0;  ///< Of the contract, which is also the Hub branch: 1 is "v1".
};

struct Packed {
  Files files;  ///< README.md and build/webgpu/*
  std::string license;
  std::int64_t version = 0;
};

/// The package in the published layout, needing no file outside it. The same package and options
/// give the same bytes. Throws Error if the result would not load, or could not be pulled.
[[nodiscard]] Packed pack(const package::Package& package, const PackOptions& options = {});

/// Whether `folder` holds a packed package and nothing else.
[[nodiscard]] bool holds_only_a_pack(const std::filesystem::path& folder);

}  // namespace wgk::author

#pragma once

#include <cstddef>
#include <cstdint>

namespace wgk::package {

// Far above any published package, and low enough that a hostile one is refused quickly.
// docs/format.md lists them.
inline constexpr std::uint64_t max_file_bytes = 32 << 20;
/// A manifest or wgk.json with all that it includes.
inline constexpr std::size_t max_document_bytes = 4 << 20;
inline constexpr std::size_t max_document_values = 200'000;
inline constexpr std::size_t max_document_includes = 64;
/// The members of an object, or the variants, passes or clauses of a list.
inline constexpr std::size_t max_entries = 4096;
/// The inputs, outputs or attributes of a manifest, or the intermediates or bindings of a list.
inline constexpr std::size_t max_tensors = 256;
inline constexpr std::size_t max_name_length = 200;
inline constexpr std::size_t max_warnings = 100;

}  // namespace wgk::package

#pragma once

#include <vector>

#include "package/manifest.h"
#include "package/node.h"

namespace wgk::package {

/// Reads the manifest's `bindings` and `variants`. `contract` has its ports and type variables.
[[nodiscard]] std::vector<Variant> read_variants(const Node& root, const Manifest& contract);

// The parts that a manifest and a variant both have.
[[nodiscard]] std::vector<Formula> read_clauses(const Node& node);
[[nodiscard]] lang::Object read_tunables(const Node& node);
[[nodiscard]] std::vector<Derive> read_derives(const Node& node, const Manifest& contract);

/// Throws Error unless the node names a dtype or one of the contract's type variables.
[[nodiscard]] std::string read_type(const Node& node, const Manifest& contract);

}  // namespace wgk::package

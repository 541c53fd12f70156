#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace wgk::package {

class Node;

/// A product that a subgroup computes at once: `m` x `k` by `k` x `n`. The types are WGSL's.
/// As a pattern, a member that is empty or 0 matches anything.
struct MatrixConfig {
  std::string component_type;
  std::string result_component_type;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
};

/// What a variant or a case needs of a device.
struct Requirements {
  std::vector<std::string> features;
  std::vector<std::pair<std::string, double>> minimum_limits;  ///< By WebGPU's names.
  std::optional<std::int64_t> subgroup_min_size;
  std::vector<MatrixConfig> matrix_configs;  ///< Patterns, of which one must match.
};

/// Reads a `requires` object, which may be left out.
[[nodiscard]] Requirements read_requirements(const Node& node);

}  // namespace wgk::package

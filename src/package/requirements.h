#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace wgk::package {

class Node;

/// What a variant or a case needs of a device.
struct Requirements {
  std::vector<std::string> features;
  std::vector<std::pair<std::string, double>> minimum_limits;  ///< By WebGPU's names.
  std::optional<std::int64_t> subgroup_min_size;
};

/// Reads a `requires` object, which may be left out.
[[nodiscard]] Requirements read_requirements(const Node& node);

}  // namespace wgk::package

#include "package/requirements.h"

#include "package/node.h"

namespace wgk::package {
namespace {

MatrixConfig read_matrix_pattern(const Node& node) {
  node.expect_keys({"componentType", "resultComponentType", "M", "N", "K"});
  const auto size = [&](std::string_view key) { return node[key].or_default(0).integer(); };
  return {node["componentType"].text_or(""), node["resultComponentType"].text_or(""), size("M"),
          size("N"), size("K")};
}

}  // namespace

Requirements read_requirements(const Node& node) {
  node.expect_keys({"features", "limits", "subgroupMinSize", "subgroupMatrixConfigs"});
  Requirements needs{.features = node["features"].texts()};
  for (const Node& limit : node["limits"].members()) {
    needs.minimum_limits.emplace_back(limit.key(), limit.number());
  }
  if (const Node size = node["subgroupMinSize"]) needs.subgroup_min_size = size.integer();
  for (const Node& pattern : node["subgroupMatrixConfigs"].items()) {
    needs.matrix_configs.push_back(read_matrix_pattern(pattern));
  }
  return needs;
}

}  // namespace wgk::package

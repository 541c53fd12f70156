#include "package/requirements.h"

#include "package/node.h"

namespace wgk::package {

Requirements read_requirements(const Node& node) {
  // An adapter that lists no subgroupMatrixConfigs meets any, and no device profile lists them.
  node.expect_keys({"features", "limits", "subgroupMinSize", "subgroupMatrixConfigs"});
  Requirements needs{.features = node["features"].texts()};
  for (const Node& limit : node["limits"].members()) {
    needs.minimum_limits.emplace_back(limit.key(), limit.number());
  }
  if (const Node size = node["subgroupMinSize"]) needs.subgroup_min_size = size.integer();
  return needs;
}

}  // namespace wgk::package

#pragma once

#include <vector>

#include "model/graph.h"

namespace wgk::model {

/// Puts each node after those whose outputs it reads, and otherwise keeps their order.
/// Subgraphs must be in order already. Throws Error if the nodes form a cycle.
void put_in_running_order(std::vector<Node>& nodes);

}  // namespace wgk::model

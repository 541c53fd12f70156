#pragma once

#include <string>
#include <string_view>

#include "model/passes/optimise.h"
#include "support/graph_on_host.h"

namespace wgk::testing {

/// The types of the nodes that cost a dispatch in each run, in order: not the views, nor what
/// depends only on constants and shapes. A generated kernel is listed as "(Add Relu)".
[[nodiscard]] std::string work_of(const model::Graph& graph);

/// Optimises the graph, and expects the same outputs from it as before.
model::Graph optimised(std::string_view text, const NamedSizes& sizes = {},
                       const model::passes::Target& target = {});

[[nodiscard]] inline std::string work_after(std::string_view text, const NamedSizes& sizes = {}) {
  return work_of(optimised(text, sizes));
}

/// `text` with each `from` as `to`. There must be one.
[[nodiscard]] std::string changed(std::string text, std::string_view from, std::string_view to);

}  // namespace wgk::testing

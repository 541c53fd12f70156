#pragma once

#include <functional>

#include "lang/value.h"
#include "model/node_call.h"

namespace wgk::model {

/// Runs a step that fits its package's ports. `group` is what the mapping reads under that name.
using RunCall =
    std::function<NodeValues(const Step& step, const NodeValues& inputs, const lang::Value& group)>;

/// Runs the step in one call, or in several if it has more tensors than its package has ports.
[[nodiscard]] NodeValues run_in_groups(const Step& step, const NodeValues& inputs,
                                       const RunCall& run_call);

}  // namespace wgk::model

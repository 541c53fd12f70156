#pragma once

#include "planner/commands.h"

// What web/page asks of the harness module beyond tests.
namespace wgk::web {

/// For web/page/src/engine/planner.ts.
[[nodiscard]] Commands explore_commands();

/// For web/page/src/bench.
[[nodiscard]] Commands bench_commands();

}  // namespace wgk::web

#include "harness/case_commands.h"
#include "harness/page/page_commands.h"
#include "planner/commands.h"

namespace wgk::web {

Commands module_commands() {
  Commands commands = planner_commands();
  commands.merge(suite_commands());
  commands.merge(sample_commands());
  commands.merge(explore_commands());
  commands.merge(bench_commands());
  return commands;
}

}  // namespace wgk::web

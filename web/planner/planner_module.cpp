#include "planner/commands.h"

namespace wgk::web {

Commands module_commands() {
  return planner_commands();
}

}  // namespace wgk::web

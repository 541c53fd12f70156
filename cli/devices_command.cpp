#include <fmt/ranges.h>

#include "command_line.h"
#include "core/fail.h"
#include "core/shape.h"
#include "gpu/context.h"
#include "harness/result_json.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

lang::Value to_json(const gpu::AdapterFacts& facts) {
  const auto& [adapter, profile] = facts;
  lang::Object json{{"index", adapter.index}};
  const lang::Value common = harness::to_value(adapter);
  for (const auto& [key, value] : common.as_object()) json.set(key, value);
  json.set("features", lang::Value::list_of(profile.features));
  json.set("max_binding_bytes", profile.limits.max_storage_buffer_binding_size);
  return json;
}

Exit list_devices(bool json) {
  const std::vector<gpu::AdapterFacts> adapters = gpu::list_adapters();
  if (adapters.empty()) {
    note("note: no adapter was found\n  install a GPU driver, or Mesa's lavapipe to use the CPU");
  }
  if (json) {
    lang::List items;
    for (const gpu::AdapterFacts& facts : adapters) items.push_back(to_json(facts));
    print_json(lang::Object{{"adapters", items}});
  } else if (!adapters.empty()) {
    Table table({">index", "name", "type", "backend", "driver", ">largest binding", "features"});
    for (const auto& [adapter, profile] : adapters) {
      table.add({std::to_string(adapter.index), adapter.name, adapter.type, adapter.backend,
                 adapter.driver, format_bytes(profile.limits.max_storage_buffer_binding_size),
                 fmt::format("{}", fmt::join(profile.features, ", "))});
    }
    print(table.text());
  }
  return Exit::fine;
}

}  // namespace

void add_devices_command(CommandLine& line) {
  Command& command =
      line.add("devices", "List the adapters, best first", {"wgk devices", "wgk devices --json"});
  command.on_run([&] { return list_devices(command.json()); });
}

}  // namespace wgk::cli

#include <string>
#include <vector>

#include "command_line.h"
#include "core/fail.h"
#include "hub/pull.h"
#include "shared_options.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

struct PullFlags {
  std::vector<std::string> names;
  PackageFlags package;
};

std::vector<hub::HubId> parse_ids(const PullFlags& options) {
  if (options.names.empty()) fail("name a package to pull, such as webgpu-kernels/ai.onnx.Add");
  std::vector<hub::HubId> ids;
  for (const std::string& name : options.names) {
    const auto id = hub::parse_hub_id(name, options.package.revision);
    if (!id) fail("\"{}\" is not a Hub id\n  write owner/name or owner/name@revision", name);
    ids.push_back(*id);
  }
  return ids;
}

Exit pull(const PullFlags& options, bool json) {
  lang::List packages;
  Table table;
  for (const hub::HubId& id : parse_ids(options)) {
    const hub::Pulled pulled = hub::pull(id, options.package.load_options());
    for (const std::string& warning : pulled.package->warnings()) warn(warning);
    table.add({id.text(), pulled.folder.string()});
    packages.emplace_back(lang::Object{{"id", id.text()},
                                       {"op", pulled.package->id()},
                                       {"commit", pulled.commit},
                                       {"folder", pulled.folder.string()}});
  }
  if (json) {
    print_json(lang::Object{{"packages", packages}});
  } else {
    print(table.text());
  }
  return Exit::fine;
}

}  // namespace

void add_pull_command(CommandLine& line) {
  Command& command = line.add(
      "pull", "Download packages from the Hugging Face Hub",
      {"wgk pull webgpu-kernels/ai.onnx.Add", "wgk pull someone/my.Scale@v2 --trust-remote-code"});
  auto& options = command.make_options<PullFlags>();
  command.argument("ID", options.names, "owner/name[@revision]; the default revision is v1");
  options.package.declare_hub_flags(command);
  command.on_run([&] { return pull(options, command.json()); });
}

}  // namespace wgk::cli

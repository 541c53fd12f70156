#include <filesystem>
#include <string>

#include "author/pack.h"
#include "command_line.h"
#include "core/fail.h"
#include "shared_options.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

struct PackFlags {
  std::string name;
  std::string output;
  std::string license;
  int version = 0;
  bool force = false;
  PackageFlags package;
};

void require_room(const std::filesystem::path& folder, bool force) {
  if (author::is_vacant(folder)) return;
  if (!author::holds_only_a_pack(folder)) {
    fail("{} already exists, and holds more than an unedited pack\n  choose another --output",
         folder.string());
  }
  if (!force) fail("{} holds an earlier pack\n  pass --force to replace it", folder.string());
}

Exit pack(const PackFlags& options, bool json) {
  const package::PackagePtr package = options.package.open(options.name);
  const author::Packed packed =
      author::pack(*package, {.license = options.license, .version = options.version});
  const std::string folder = options.output.empty() ? "dist/" + package->id() : options.output;
  require_room(folder, options.force);
  author::write_folder(folder, packed.files, options.force);

  if (packed.license.empty()) warn("the package names no licence\n  give one with --license");
  if (json) {
    lang::List files;
    for (const auto& [name, bytes] : packed.files) files.emplace_back(name);
    print_json(lang::Object{{"op", package->id()},
                            {"contract_version", packed.version},
                            {"folder", folder},
                            {"files", files}});
  } else {
    print(fmt::format("Packed {} into {}", package->id(), folder));
    note(
        fmt::format("next: upload that folder to the branch v{} of a Hub repository of type kernel",
                    packed.version));
  }
  return Exit::fine;
}

}  // namespace

void add_pack_command(CommandLine& line) {
  Command& command =
      line.add("pack", "Write a package in the Hub's layout, ready to upload",
               {"wgk pack my.Scale --license Apache-2.0", "wgk pack LogSoftmax --output upload"});
  auto& options = command.make_options<PackFlags>();
  command.argument("PACKAGE", options.name, "A built-in name, a folder, a manifest or a Hub id");
  command.option("--output", "DIR", options.output, "The folder to make; the default is dist/<id>");
  command.option("--license", "ID", options.license, "An SPDX licence id, such as Apache-2.0");
  command.option("--contract-version", "N", options.version,
                 "For the Hub branch vN; 0 keeps the package's own, which is 1 at first");
  command.flag("--force", options.force, "Replace an earlier pack, its README.md included");
  options.package.declare(command);
  command.on_run([&] { return pack(options, command.json()); });
}

}  // namespace wgk::cli

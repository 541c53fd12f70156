#include <filesystem>
#include <string>

#include <fmt/format.h>

#include "author/starter.h"
#include "command_line.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

struct NewFlags {
  std::string name;
};

Exit create(const NewFlags& options, bool json) {
  std::filesystem::path folder(options.name);
  if (!folder.has_filename()) folder = folder.parent_path();
  const author::Starter starter = author::make_starter(folder.filename().string());
  author::write_folder(folder, starter.files);

  if (json) {
    lang::List files;
    for (const auto& [name, text] : starter.files) files.emplace_back(name);
    print_json(lang::Object{{"op", starter.id}, {"folder", folder.string()}, {"files", files}});
  } else {
    print(fmt::format("Wrote the package {} to {}", starter.id, folder.string()));
    // With "./", so that a built-in operator of the same name is not taken for it.
    note(fmt::format("next: wgk test {}{}", folder.has_parent_path() ? "" : "./", folder.string()));
  }
  return Exit::fine;
}

}  // namespace

void add_new_command(CommandLine& line) {
  Command& command = line.add("new", "Write a small working package to start from",
                              {"wgk new my.Scale", "wgk new kernels/com.example.Blur"});
  auto& options = command.make_options<NewFlags>();
  command.argument("NAME", options.name, "The folder to make, named domain.Name or Name");
  command.on_run([&] { return create(options, command.json()); });
}

}  // namespace wgk::cli

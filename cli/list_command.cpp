#include <algorithm>

#include <fmt/ranges.h>

#include "command_line.h"
#include "package/manifest.h"
#include "package/package.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

lang::List dtype_names(const package::Port& port) {
  lang::List names;
  for (const DType dtype : port.dtypes) names.emplace_back(to_string(dtype));
  return names;
}

lang::Value to_json(const std::vector<package::Port>& ports) {
  lang::Object members;
  for (const package::Port& port : ports) {
    members.set(port.name,
                lang::Object{{"dtypes", dtype_names(port)}, {"optional", port.optional}});
  }
  return members;
}

lang::Value to_json(const package::Manifest& manifest) {
  lang::Object attributes;
  for (const package::Parameter& attribute : manifest.attributes) {
    attributes.set(attribute.name, lang::Object{{"required", attribute.required},
                                                {"default", attribute.default_value}});
  }
  return lang::Object{{"op", manifest.id},
                      {"inputs", to_json(manifest.inputs)},
                      {"outputs", to_json(manifest.outputs)},
                      {"attributes", attributes},
                      {"variants", lang::Value::list_of(package::variant_ids(manifest))}};
}

bool is_optional(const package::Port& port) {
  return port.optional;
}

bool is_optional(const package::Parameter& attribute) {
  return !attribute.required;
}

/// "data [constant_value]"
template <typename Named>
std::string to_text(const std::vector<Named>& all) {
  std::vector<std::string> words(all.size());
  std::ranges::transform(all, words.begin(), [](const Named& named) {
    return is_optional(named) ? "[" + named.name + "]" : named.name;
  });
  return words.empty() ? "-" : fmt::format("{}", fmt::join(words, " "));
}

Exit list_operators(bool json) {
  lang::List operators;
  Table table({"operator", "inputs", "outputs", "attributes"});
  for (const std::string& id : package::builtin_ids()) {
    const package::PackagePtr package = package::find_builtin(id);
    const package::Manifest& manifest = package->manifest();
    operators.push_back(to_json(manifest));
    table.add(
        {id, to_text(manifest.inputs), to_text(manifest.outputs), to_text(manifest.attributes)});
  }
  if (json) {
    print_json(lang::Object{{"operators", operators}});
  } else {
    print(table.text());
  }
  return Exit::fine;
}

}  // namespace

void add_list_command(CommandLine& line) {
  Command& command =
      line.add("list", "List the built-in operators", {"wgk list", "wgk list --json"});
  command.on_run([&] { return list_operators(command.json()); });
}

}  // namespace wgk::cli

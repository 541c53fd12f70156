#include "package/binding_reader.h"

#include "core/fail.h"
#include "core/suggest.h"

namespace wgk::package {
namespace {

UniformField read_field(const Node& node) {
  node.expect_keys({"name", "type", "value", "default", "internal", "required"});
  UniformField field{.name = node["name"].text(),
                     .type = node["type"].one_of({"u32", "i32", "f32"}),
                     .place = node.place()};
  if (const Node value = node["value"]) field.value.emplace(value);
  if (const Node fallback = node["default"]) {
    field.fallback = fallback.number();
  } else if (node["internal"].flag_or(false) || !node["required"].flag_or(true)) {
    field.fallback = 0;
  }
  return field;
}

lang::Value read_length(const Node& node) {
  const lang::Value& length = node.value();
  if (node && (length.is_string() ? !length.as_string().starts_with('$') : node.integer() < 1)) {
    fail("{}: found {}, expected a positive integer or \"$name\"", node.place(),
         lang::describe(length));
  }
  return length;
}

}  // namespace

BindingReader::BindingReader(const Node& table, const Manifest& contract) : contract_(contract) {
  for (const Node& node : table.members()) table_.emplace(node.key(), read_entry(node, node.key()));
}

BindingReader::Unresolved BindingReader::read_entry(const Node& node, const std::string& handle) {
  node.expect_keys(
      {"name", "arg", "scratch", "buffer", "elementType", "length", "struct", "structName"});
  Unresolved result{.arg = node["arg"].text_or(""), .scratch = node["scratch"].text_or("")};
  const std::string& bound = result.arg.empty() ? result.scratch : result.arg;
  BindingEntry entry{.name = node["name"].text_or(handle.empty() ? bound : handle),
                     .place = node.place(),
                     .element_type = node["elementType"].text_or(""),
                     .length = read_length(node["length"]),
                     .struct_name = node["structName"].text_or("Params")};
  if (entry.name.empty()) node.refuse("a binding needs \"name\", \"arg\" or \"scratch\"");
  for (const Node& field : node["struct"].items()) entry.fields.push_back(read_field(field));

  if (const Node buffer = node["buffer"]) {
    result.buffer = buffer.one_of({"read-only-storage", "storage", "uniform"});
  } else if (node["struct"]) {
    result.buffer = "uniform";
  }
  if ((result.buffer == "uniform") == entry.fields.empty()) {
    node.refuse("a uniform binding needs a \"struct\" with a field, and no other may have one");
  }
  result.entry = std::make_shared<const BindingEntry>(std::move(entry));
  return result;
}

BindingReader::Unresolved BindingReader::look_up(const Node& handle) const {
  const std::string name = handle.text();
  if (const auto found = table_.find(name); found != table_.end()) return found->second;
  const bool is_port = find_named(contract_.inputs, name) != nullptr ||
                       find_named(contract_.outputs, name) != nullptr;
  return {.entry = std::make_shared<const BindingEntry>(
              BindingEntry{.name = name, .place = handle.place()}),
          .scratch = is_port ? "" : name,
          .only_port = is_port};
}

Binding BindingReader::read(const Node& item, const std::vector<Intermediate>& scratch) const {
  const Unresolved written = item.value().is_string() ? look_up(item) : read_entry(item, "");
  if (written.buffer == "uniform") return {.entry = written.entry};

  const auto bind = [&](Binding::Kind kind, const std::string& target, bool writable_by_default) {
    const bool writable =
        written.buffer.empty() ? writable_by_default : written.buffer == "storage";
    return Binding{.entry = written.entry, .kind = kind, .target = target, .writable = writable};
  };
  const std::string& name = written.entry->name;
  for (const std::string& target : {written.scratch, name}) {
    if (!written.only_port && find_named(scratch, target) != nullptr) {
      return bind(Binding::Kind::scratch, target, true);
    }
  }
  for (const std::string& target : {written.arg, name}) {
    const bool is_output = find_named(contract_.outputs, target) != nullptr;
    if (is_output || find_named(contract_.inputs, target) != nullptr) {
      return bind(Binding::Kind::port, target, is_output);
    }
  }

  std::vector<std::string> known = names_of(scratch);
  for (const Port& port : contract_.inputs) known.push_back(port.name);
  for (const Port& port : contract_.outputs) known.push_back(port.name);
  for (const auto& [handle, entry] : table_) known.push_back(handle);
  const std::string& wanted = !written.scratch.empty() ? written.scratch
                              : !written.arg.empty()   ? written.arg
                                                       : name;
  std::erase(known, wanted);
  fail("{}: \"{}\" is no port, or intermediate of this variant{}", item.place(), wanted,
       did_you_mean(wanted, known));
}

}  // namespace wgk::package

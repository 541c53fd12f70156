#include "package/manifest.h"

#include <set>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/suggest.h"
#include "package/node.h"
#include "package/variant_reader.h"

namespace wgk::package {
namespace {

std::vector<DType> read_dtypes(const Node& constraint) {
  std::vector<DType> dtypes;
  for (const Node& choice : constraint.items(max_tensors)) dtypes.push_back(choice.dtype());
  if (dtypes.empty()) constraint.refuse("there must be at least one dtype");
  return dtypes;
}

Port read_port(const Node& node, const Node& constraints, const Manifest& manifest) {
  node.expect_keys({"dtype", "description", "optional", "shape", "rank", "onnx", "storage",
                    "narrowing", "layout"});
  Port port{.name = node.key(),
            .type_variable = read_type(node["dtype"], manifest),
            .optional = node["optional"].flag_or(false)};
  const Node constraint = constraints[port.type_variable];
  port.dtypes = constraint ? read_dtypes(constraint) : std::vector{node["dtype"].dtype()};
  if (const Node shape = node["shape"]) port.shape.emplace(shape);
  if (const Node rank = node["rank"]) port.rank.emplace(rank);

  if (const Node storage = node["storage"]) {
    const DType dtype = storage.dtype();
    if (dtype == DType::int32 || dtype == DType::uint32) port.int64_storage = dtype;
  }
  if (const Node narrowing = node["narrowing"]) {
    port.saturating = narrowing.one_of({"checked", "saturating"}) == "saturating";
  }
  if (const Node layout = node["layout"]) port.packed = layout.one_of({"packed"}) == "packed";
  return port;
}

std::vector<Port> read_ports(const Node& table, const Node& root, const Manifest& manifest) {
  std::vector<Port> ports;
  for (const Node& node : table.members(max_tensors)) {
    ports.push_back(read_port(node, root["typeConstraints"], manifest));
  }
  return ports;
}

std::optional<lang::List> read_choices(const Node& node) {
  if (!node) return std::nullopt;
  return at_place(node.place(), [&] { return node.value().as_list(); });
}

std::vector<Parameter> read_attributes(const Node& table, const Node& constraints) {
  std::vector<Parameter> attributes;
  for (const Node& node : table.members(max_tensors)) {
    node.expect_keys({"default", "description"});
    const Node constraint = constraints[node.key()];
    constraint.expect_keys({"required", "values"});
    attributes.push_back({.name = node.key(),
                          .default_value = node["default"].value(),
                          .required = constraint["required"].flag_or(false),
                          .choices = read_choices(constraint["values"])});
  }
  for (const Node& constraint : constraints.members()) {
    if (table[constraint.key()]) continue;
    fail("{}: there is no such attribute{}", constraint.place(),
         did_you_mean(constraint.key(), names_of(attributes)));
  }
  return attributes;
}

Parameter read_arg(const Node& node) {
  node.expect_keys({"kind", "required", "oneOf", "onnx", "description"});
  return {.name = node.key(),
          .required = node["required"].flag_or(true),
          .choices = read_choices(node["oneOf"]),
          .kind = node["kind"].one_of({"u32", "i32", "f32", "bool", "string"})};
}

void collect_passes(const std::vector<Step>& steps, std::vector<const Pass*>& passes) {
  for (const Step& step : steps) {
    if (const auto* group = std::get_if<RepeatGroup>(&step)) {
      collect_passes(group->steps, passes);
    } else {
      passes.push_back(&std::get<Pass>(step));
    }
  }
}

}  // namespace

Manifest read_manifest(const Node& root) {
  root.expect_keys({"$schema",
                    "domain",
                    "name",
                    "description",
                    "sinceVersion",
                    "conformance",
                    "onnx",
                    "aten",
                    "inputs",
                    "outputs",
                    "args",
                    "attributes",
                    "attributeConstraints",
                    "typeConstraints",
                    "tunables",
                    "derive",
                    "when",
                    "requires",
                    "bindings",
                    "variants"});
  Manifest manifest{.domain = root["domain"].name_or("ai.onnx")};
  manifest.id = manifest.domain + "." + root["name"].name();
  for (const Node& constraint : root["typeConstraints"].members(max_tensors)) {
    manifest.type_variables.push_back(constraint.key());
  }
  manifest.inputs = read_ports(root["inputs"], root, manifest);
  manifest.outputs = read_ports(root["outputs"].required(), root, manifest);
  manifest.attributes = read_attributes(root["attributes"], root["attributeConstraints"]);
  for (const Node& arg : root["args"].members(max_tensors)) manifest.args.push_back(read_arg(arg));
  manifest.tunables = read_tunables(root["tunables"]);
  manifest.derives = read_derives(root["derive"], manifest);
  manifest.when = read_clauses(root["when"]);
  manifest.requirements = read_requirements(root["requires"]);
  manifest.variants = read_variants(root, manifest);
  return manifest;
}

std::vector<const Pass*> passes_of(const Variant& variant) {
  std::vector<const Pass*> passes;
  collect_passes(variant.steps, passes);
  return passes;
}

std::vector<std::string> shader_files(const Variant& variant) {
  std::set<std::string> files;
  for (const Pass* pass : passes_of(variant)) files.insert(pass->shader);
  return {files.begin(), files.end()};
}

std::vector<std::string> shader_files(const Manifest& manifest) {
  std::set<std::string> files;
  for (const Variant& variant : manifest.variants) {
    for (const std::string& file : shader_files(variant)) files.insert(file);
  }
  return {files.begin(), files.end()};
}

std::vector<std::string> variant_ids(const Manifest& manifest) {
  std::vector<std::string> ids;
  ids.reserve(manifest.variants.size());
  for (const Variant& variant : manifest.variants) ids.push_back(variant.id);
  return ids;
}

lang::Object all_tunables(const Manifest& manifest) {
  lang::Object tunables = manifest.tunables;
  for (const Variant& variant : manifest.variants) {
    for (const auto& [name, value] : variant.tunables) {
      if (!tunables.contains(name)) tunables.set(name, value);
    }
  }
  return tunables;
}

}  // namespace wgk::package

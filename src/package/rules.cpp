#include "package/rules.h"

#include <algorithm>

#include "core/fail.h"
#include "core/suggest.h"
#include "package/node.h"
#include "package/variant_reader.h"

namespace wgk::package {
namespace {

constexpr std::int64_t supported_version = 1;

void expect_port(const Node& node, const std::string& name, std::string_view kind,
                 const std::vector<std::string>& ports) {
  if (std::ranges::count(ports, name) > 0) return;
  fail("{}: the manifest has no {} \"{}\"{}", node.place(), kind, name, did_you_mean(name, ports));
}

Check read_check(const Node& node) {
  node.expect_keys({"require", "message"});
  const std::string message = node["message"].text();
  const auto read = [&](const std::string& path) {
    if (path != "message") fail("a message cannot include a file");
    return std::string(message);
  };
  return {.require = Formula(node["require"]),
          .message = at_place(node.place(), [&] { return lang::Template("message", read); })};
}

std::vector<Check> read_checks(const Node& node) {
  std::vector<Check> checks;
  for (const Node& check : node.items()) checks.push_back(read_check(check));
  return checks;
}

std::optional<NarrowRule> read_narrow(const Node& node, const Manifest& manifest) {
  if (!node) return std::nullopt;
  node.expect_keys({"axis", "counter"});
  NarrowRule narrow{.axis = Formula(node["axis"]), .counter = node["counter"].text()};
  for (const Variant& variant : manifest.variants) {
    const Intermediate* counter = find_named(variant.intermediates, narrow.counter);
    if (counter != nullptr && counter->dtype == "uint32") continue;
    fail("{}: variant {} has no uint32 intermediate \"{}\"", node["counter"].place(), variant.id,
         narrow.counter);
  }
  return narrow;
}

ShapeRule read_shape(const Node& node, const Manifest& manifest) {
  node.expect_keys({"when", "rank", "derive", "checks", "size", "narrow"});
  return {.name = node.key(),
          .when = node["when"] ? std::optional(Formula(node["when"])) : std::nullopt,
          .rank = Formula(node["rank"]),
          .derives = read_derives(node["derive"], manifest),
          .checks = read_checks(node["checks"]),
          .size = Formula(node["size"]),
          .narrow = read_narrow(node["narrow"], manifest)};
}

SplitRule read_split(const Node& node, const Manifest& manifest) {
  node.expect_keys({"ports", "independent", "broadcast", "anyRank", "axes"});
  const Node ports = node["ports"];
  SplitRule split{.ports = ports.required().texts(),
                  .independent = Formula(node["independent"]),
                  .broadcast = node["broadcast"].flag_or(false),
                  .any_rank = node["anyRank"].flag_or(false)};

  std::vector<std::string> declared = names_of(manifest.inputs);
  for (const Port& output : manifest.outputs) {
    declared.push_back(output.name);
    if (std::ranges::count(split.ports, output.name) == 0) {
      fail("{}: the output \"{}\" must be listed, or each piece would overwrite it", ports.place(),
           output.name);
    }
  }
  for (const std::string& name : split.ports) expect_port(ports, name, "port", declared);
  for (const Node& axis : node["axes"].members()) {
    expect_port(axis, axis.key(), "input", names_of(manifest.inputs));
    if (std::ranges::count(split.ports, axis.key()) == 0) axis.refuse("ports must list this input");
    split.own_axes.emplace(axis.key(), Formula(axis));
  }
  return split;
}

WindowRule read_window(const Node& node, const Manifest& manifest) {
  node.expect_keys({"port", "offsetBytes", "sizeBytes"});
  WindowRule window{.port = node["port"].text(),
                    .offset_bytes = Formula(node["offsetBytes"]),
                    .size_bytes = Formula(node["sizeBytes"])};
  expect_port(node["port"], window.port, "input", names_of(manifest.inputs));
  return window;
}

}  // namespace

Rules read_rules(const Node& root, const Manifest& manifest) {
  const Node version = root["version"];
  if (version.integer() != supported_version) {
    fail("{}: found {}, but this release of wgk reads only version {}", version.place(),
         version.integer(), supported_version);
  }
  root.expect_keys({"$schema", "version", "checks", "readInputs", "shapes", "split", "window",
                    "stayZero", "skipBoundsChecks", "onnx"});

  Rules rules{.read_inputs = root["readInputs"].texts(),
              .stay_zero = root["stayZero"].texts(),
              .skip_bounds_checks = root["skipBoundsChecks"].flag_or(false)};
  for (const std::string& name : rules.read_inputs) {
    expect_port(root["readInputs"], name, "input", names_of(manifest.inputs));
  }
  std::vector<std::string> zeroed;
  for (const Variant& variant : manifest.variants) {
    for (const Intermediate& scratch : variant.intermediates) {
      if (scratch.zero_init) zeroed.push_back(scratch.name);
    }
  }
  for (const std::string& name : rules.stay_zero) {
    expect_port(root["stayZero"], name, "zeroInit intermediate", zeroed);
  }
  rules.checks = read_checks(root["checks"]);
  for (const Node& shape : root["shapes"].members()) {
    expect_port(shape, shape.key(), "output", names_of(manifest.outputs));
    rules.shapes.push_back(read_shape(shape, manifest));
    if (rules.shapes.back().narrow && root["split"]) {
      fail("{}: a package with split cannot narrow an output", shape["narrow"].place());
    }
  }
  if (const Node split = root["split"]) rules.split = read_split(split, manifest);
  if (const Node window = root["window"]) rules.window = read_window(window, manifest);
  rules.onnx = read_node_mappings(root["onnx"], manifest);
  return rules;
}

}  // namespace wgk::package

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lang/template.h"
#include "package/formula.h"
#include "package/manifest.h"
#include "package/node_mapping.h"

namespace wgk::package {

/// A condition on the request, with what to tell a caller who breaks it.
struct Check {
  Formula require;
  lang::Template message;
};

/// An axis on which a shape rule gives only an upper bound.
struct NarrowRule {
  Formula axis;
  std::string counter;  ///< The intermediate in whose first word the kernel leaves the true size.
};

/// An output shape that the manifest cannot give.
struct ShapeRule {
  std::string name;             ///< Of the output.
  std::optional<Formula> when;  ///< If false, the shape is the caller's to give.
  Formula rank;
  // These three are evaluated in order for each `axis`.
  std::vector<Derive> derives;
  std::vector<Check> checks;
  Formula size;
  std::optional<NarrowRule> narrow;
};

/// How a call that exceeds the binding limit may be cut into smaller calls.
struct SplitRule {
  std::vector<std::string> ports;
  Formula independent;  ///< Reads `axis`.
  bool broadcast = false;
  bool any_rank = false;
  /// By port: which of its axes `axis` is, or none. This overrides how axes are matched.
  std::map<std::string, Formula> own_axes{};
};

/// The range of an input that each pass binds. The formulas see the pass's names.
struct WindowRule {
  std::string port;
  Formula offset_bytes;
  Formula size_bytes;
};

/// The contents of wgk.json.
struct Rules {
  std::vector<Check> checks;
  std::vector<std::string> read_inputs;
  std::vector<ShapeRule> shapes;
  std::optional<SplitRule> split;
  std::optional<WindowRule> window;
  std::vector<std::string> stay_zero;  ///< Intermediates that every call leaves zeroed.
  bool skip_bounds_checks = false;
  NodeMappings onnx;
};

/// Throws Error with the file and the JSON path.
[[nodiscard]] Rules read_rules(const Node& root, const Manifest& manifest);

}  // namespace wgk::package

#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "lang/value.h"
#include "package/formula.h"
#include "package/requirements.h"
#include "wgk/host_tensor.h"

namespace wgk::package {

class Node;

struct Port {
  std::string name;
  std::string type_variable;  ///< A literal dtype is a variable with one choice.
  std::vector<DType> dtypes;
  bool optional = false;
  std::optional<Formula> shape;
  std::optional<Formula> rank;
  std::optional<DType> int64_storage;  ///< int32 or uint32, if an int64 is narrowed to one.
  bool saturating = false;
  bool packed = false;
};

/// An attribute or an argument.
struct Parameter {
  std::string name;
  lang::Value default_value;  ///< Undefined if it has none.
  bool required = false;
  std::optional<lang::List> choices;
  std::string kind;  ///< Of an argument: "u32", "i32", "f32", "bool" or "string".
};

struct Derive {
  std::string name;
  Formula formula;
};

struct UniformField {
  std::string name;
  std::string type;  ///< "u32", "i32" or "f32"
  std::string place;
  std::optional<Formula> value;
  lang::Value
      fallback;  ///< Used if there is no `value` or argument; undefined if that is an error.
};

/// A binding entry as written, whether in the table or in a pass.
struct BindingEntry {
  std::string name;
  std::string place;
  std::string element_type;  ///< WGSL, `$name`, or empty for the tensor's own type.
  lang::Value length;        ///< A number, `$name`, or undefined.
  std::string struct_name;
  std::vector<UniformField> fields;
};

struct Binding {
  enum class Kind { port, scratch, uniform };

  std::shared_ptr<const BindingEntry> entry;
  Kind kind = Kind::uniform;
  std::string target;  ///< The port or intermediate.
  bool writable = false;
};

struct Dispatch {
  /// x, y and z; or the number of workgroups or threads, which the planner folds into a grid.
  std::vector<Formula> counts;
  bool folded = false;
  std::optional<Formula> workgroup_size;  ///< Set if threads are counted.
};

struct ViewAlias {
  std::size_t input = 0;  ///< Positions in the pass's bindings.
  std::size_t output = 0;
};

struct Pass {
  std::string id;
  std::string place;
  std::string shader;
  std::vector<Derive> derives;
  std::vector<Binding> bindings;
  Dispatch dispatch;
  std::vector<ViewAlias> view_aliases;
  bool submit_after = false;
};

struct RepeatGroup;
using Step = std::variant<Pass, RepeatGroup>;

struct RepeatGroup {
  Formula count;
  std::string index;
  std::vector<Step> steps;
};

struct Intermediate {
  std::string name;
  std::string dtype;  ///< A dtype or a type variable.
  Formula shape;
  bool zero_init = false;
};

struct Variant {
  std::string id;
  std::string place;
  double priority = 0;
  std::vector<Formula> when;
  std::vector<Formula> demote_when;
  std::vector<std::string> superseded_by;
  Requirements requirements;
  lang::Object tunables;  ///< The default of each.
  std::vector<Derive> derives;
  std::vector<Intermediate> intermediates;
  std::vector<Step> steps;
};

struct Manifest {
  std::string id;
  std::string domain;
  std::vector<Port> inputs;
  std::vector<Port> outputs;  ///< One that is also an input is a single tensor, changed in place.
  std::vector<Parameter> attributes;
  std::vector<Parameter> args;
  std::vector<std::string> type_variables;
  lang::Object tunables;  ///< The default of each.
  std::vector<Derive> derives;
  std::vector<Formula> when;
  Requirements requirements;
  std::vector<Variant> variants;  ///< Highest priority first.
};

/// Throws Error with the file and the JSON path.
[[nodiscard]] Manifest read_manifest(const Node& root);

/// Each pass as written, inside repeat groups or not.
[[nodiscard]] std::vector<const Pass*> passes_of(const Variant& variant);

/// The template files that a variant names, each once.
[[nodiscard]] std::vector<std::string> shader_files(const Variant& variant);
[[nodiscard]] std::vector<std::string> shader_files(const Manifest& manifest);

[[nodiscard]] std::vector<std::string> variant_ids(const Manifest& manifest);

/// The tunables of the manifest and of every variant, each with the first default given for it.
[[nodiscard]] lang::Object all_tunables(const Manifest& manifest);

/// Null if there is none.
template <typename Named>
[[nodiscard]] const Named* find_named(const std::vector<Named>& all, std::string_view name) {
  const auto found = std::ranges::find(all, name, &Named::name);
  return found != all.end() ? &*found : nullptr;
}

template <typename Named>
[[nodiscard]] std::vector<std::string> names_of(const std::vector<Named>& all) {
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Named& named : all) names.push_back(named.name);
  return names;
}

}  // namespace wgk::package

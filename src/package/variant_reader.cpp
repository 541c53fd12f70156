#include "package/variant_reader.h"

#include <algorithm>
#include <array>
#include <functional>
#include <set>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/suggest.h"
#include "package/binding_reader.h"
#include "package/source.h"

namespace wgk::package {
namespace {

constexpr std::array<std::string_view, 13> namespaces{
    "shapes",   "ranks",  "tensorDtypes", "present", "dtypes", "logicalDtypes", "attrs", "args",
    "tunables", "repeat", "derive",       "device",  "env"};

Dispatch read_dispatch(const Node& node) {
  if (node.required()["workgroups"]) {
    node.expect_keys({"workgroups"});
    return {.counts = {Formula(node["workgroups"])}, .folded = true};
  }
  if (node["threads"]) {
    node.expect_keys({"threads", "workgroupSize"});
    return {.counts = {Formula(node["threads"])},
            .folded = true,
            .workgroup_size = Formula(node["workgroupSize"])};
  }
  node.expect_keys({"x", "y", "z", "workgroups", "threads"});
  Dispatch dispatch{.counts = {Formula(node["x"])}};
  for (const std::string_view axis : {"y", "z"}) {
    dispatch.counts.emplace_back(node[axis].or_default(1));
  }
  return dispatch;
}

ViewAlias read_view_alias(const Node& node, const std::vector<Binding>& bindings) {
  node.expect_keys({"input", "output"});
  const auto position = [&](const Node& side) {
    const std::string name = side.text();
    for (std::size_t i = 0; i < bindings.size(); ++i) {
      if (bindings[i].entry->name == name && bindings[i].kind != Binding::Kind::uniform) return i;
    }
    fail("{}: the pass has no storage binding \"{}\"", side.place(), name);
  };
  return {.input = position(node["input"]), .output = position(node["output"])};
}

class VariantReader {
 public:
  VariantReader(const Node& root, const Manifest& contract)
      : contract_(contract), bindings_(root["bindings"], contract) {}

  [[nodiscard]] Variant read(const Node& node, std::size_t position) const {
    if (node["variants"] || node["cases"] || node["axes"]) {
      node.refuse("variant families are not supported\n  write out each variant of the family");
    }
    node.expect_keys({"id", "description", "priority", "when", "demoteWhen", "supersededBy",
                      "requires", "tunables", "derive", "intermediates", "passes"});
    Variant variant{.id = node["id"].name_or(fmt::format("variant_{}", position)),
                    .place = node.place(),
                    .priority = node["priority"].or_default(0).number(),
                    .when = read_clauses(node["when"]),
                    .demote_when = read_clauses(node["demoteWhen"]),
                    .superseded_by = node["supersededBy"].texts(),
                    .requirements = read_requirements(node["requires"]),
                    .tunables = read_tunables(node["tunables"]),
                    .derives = read_derives(node["derive"], contract_),
                    .intermediates = read_intermediates(node["intermediates"])};
    variant.steps = read_steps(node["passes"], variant.intermediates);
    return variant;
  }

 private:
  using Scratch = std::vector<Intermediate>;

  [[nodiscard]] Scratch read_intermediates(const Node& list) const {
    Scratch scratch;
    for (const Node& node : list.items(max_tensors)) {
      node.expect_keys({"id", "dtype", "shape", "zeroInit"});
      const std::string id = node["id"].name();
      if (find_named(scratch, id) != nullptr) fail("{}: \"{}\" is repeated", node.place(), id);
      if (node["dtype"].text() == "int64") node["dtype"].refuse("scratch cannot be int64");
      scratch.push_back({.name = id,
                         .dtype = read_type(node["dtype"], contract_),
                         .shape = Formula(node["shape"]),
                         .zero_init = node["zeroInit"].flag_or(false)});
    }
    return scratch;
  }

  [[nodiscard]] std::vector<Step> read_steps(const Node& list, const Scratch& scratch) const {
    std::vector<Step> steps;
    for (const Node& node : list.required().items()) {
      if (const Node repeat = node["repeat"]) {
        node.expect_keys({"id", "repeat", "passes"});
        repeat.expect_keys({"count", "index"});
        steps.emplace_back(RepeatGroup{.count = Formula(repeat["count"]),
                                       .index = repeat["index"].name_or("step"),
                                       .steps = read_steps(node["passes"], scratch)});
      } else {
        steps.emplace_back(read_pass(node, steps.size(), scratch));
      }
    }
    if (steps.empty()) list.refuse("there must be at least one pass");
    return steps;
  }

  [[nodiscard]] Pass read_pass(const Node& node, std::size_t position,
                               const Scratch& scratch) const {
    node.expect_keys({"id", "name", "shader", "derive", "bindings", "dispatch", "viewAlias",
                      "submitAfter", "profile", "subgroupCollectivesWidth", "repeat"});
    Pass pass{.id = node["id"].name_or(fmt::format("pass_{}", position)),
              .place = node.place(),
              .shader = node["shader"].text(),
              .derives = read_derives(node["derive"], contract_),
              .dispatch = read_dispatch(node["dispatch"]),
              .submit_after = node["submitAfter"].flag_or(false)};
    at_place(node["shader"].place(), [&] { check_file_name(pass.shader); });

    std::set<std::string_view> names;
    for (const Node& item : node["bindings"].items(max_tensors)) {
      const std::string& name =
          pass.bindings.emplace_back(bindings_.read(item, scratch)).entry->name;
      if (!names.insert(name).second) {
        fail("{}: the pass has two bindings named \"{}\"", item.place(), name);
      }
    }
    for (const Node& alias : node["viewAlias"].items(max_tensors)) {
      pass.view_aliases.push_back(read_view_alias(alias, pass.bindings));
    }
    return pass;
  }

  const Manifest& contract_;
  BindingReader bindings_;
};

}  // namespace

std::vector<Variant> read_variants(const Node& root, const Manifest& contract) {
  const VariantReader reader(root, contract);
  std::vector<Variant> variants;
  std::set<std::string> ids;
  for (const Node& node : root["variants"].required().items()) {
    const std::string& id = variants.emplace_back(reader.read(node, variants.size())).id;
    if (!ids.insert(id).second) fail("{}: two variants have the id \"{}\"", node.place(), id);
  }
  if (variants.empty()) root["variants"].refuse("there must be at least one variant");

  for (const Variant& variant : variants) {
    for (const std::string& id : variant.superseded_by) {
      if (ids.contains(id)) continue;
      fail("{}.supersededBy: unknown variant \"{}\"{}", variant.place, id,
           did_you_mean(id, {ids.begin(), ids.end()}));
    }
  }
  std::ranges::stable_sort(variants, std::greater(), &Variant::priority);
  return variants;
}

std::vector<Formula> read_clauses(const Node& node) {
  std::vector<Formula> clauses;
  for (const Node& clause : node.items()) clauses.emplace_back(clause);
  return clauses;
}

lang::Object read_tunables(const Node& node) {
  lang::Object defaults;
  for (const Node& tunable : node.members()) {
    tunable.expect_keys({"default", "description"});
    const Node given = tunable["default"];
    const lang::Value value = given.required().value();
    if (!value.is_number() && !value.is_string() && !value.is_bool()) {
      given.refuse("expected a number, a string or a boolean");
    }
    defaults.set(tunable.key(), value);
  }
  return defaults;
}

std::vector<Derive> read_derives(const Node& node, const Manifest& contract) {
  std::vector<Derive> derives;
  for (const Node& derive : node.members()) {
    if (std::ranges::count(namespaces, derive.key()) > 0 ||
        std::ranges::count(contract.type_variables, derive.key()) > 0) {
      derive.refuse("a derived value cannot have the name of a namespace or type variable");
    }
    derives.push_back({.name = derive.key(), .formula = Formula(derive)});
  }
  return derives;
}

std::string read_type(const Node& node, const Manifest& contract) {
  std::string type = node.text();
  if (!find_dtype(type) && std::ranges::count(contract.type_variables, type) == 0) {
    fail("{}: \"{}\" is neither a dtype nor a variable of typeConstraints{}", node.place(), type,
         did_you_mean(type, contract.type_variables));
  }
  return type;
}

}  // namespace wgk::package

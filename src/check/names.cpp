#include "check/names.h"

#include <algorithm>
#include <map>

#include "core/fail.h"
#include "core/suggest.h"
#include "package/manifest.h"
#include "package/rules.h"
#include "plan/call.h"
#include "plan/device_names.h"

namespace wgk::check {
namespace {

using lang::Object;
using lang::Scope;
using package::Formula;
using package::names_of;

/// Finding the nearest name is slow, so a file with very many faults has only its first listed.
constexpr std::size_t max_complaints = 100;

// These scopes mirror the planner's. Only their names, and the keys of their objects, matter.

Object object_with(const std::vector<std::string>& keys) {
  Object members;
  for (const std::string& key : keys) members.set(key, true);
  return members;
}

void declare_request(Scope& scope, const package::Manifest& manifest) {
  Object ports;
  Object types;
  for (const auto* list : {&manifest.inputs, &manifest.outputs}) {
    for (const package::Port& port : *list) {
      ports.set(port.name, true);
      types.set(port.type_variable, true);
    }
  }
  for (const char* name : {"shapes", "ranks", "tensorDtypes", "present"}) scope.set(name, ports);
  for (const char* name : {"dtypes", "logicalDtypes"}) scope.set(name, types);
  scope.set("attrs", object_with(names_of(manifest.attributes)));
  scope.set("args", object_with(names_of(manifest.args)));
  scope.set("tunables", manifest.tunables);
  scope.set("repeat", Object());
  scope.set("derive", true);
}

bool is_defined(const lang::NameUse& use, const Scope& scope) {
  const lang::Value* value = scope.find(use.name);
  if (use.only_tested || (value != nullptr && use.member.empty())) return true;
  if (use.name == "derive") return scope.find(use.member) != nullptr;
  return value != nullptr && (!value->is_object() || value->as_object().contains(use.member));
}

std::string complaint(const lang::NameUse& use, const Scope& scope) {
  const lang::Value* holder = scope.find(use.name);
  if (holder == nullptr) {
    return fmt::format("unknown name \"{}\"{}", use.name, did_you_mean(use.name, scope.names()));
  }
  std::vector<std::string> known = holder->is_object() ? holder->as_object().keys() : scope.names();
  for (std::string& member : known) member.insert(0, use.name + ".");
  const std::string name = use.name + "." + use.member;
  return fmt::format("unknown name \"{}\"{}", name, did_you_mean(name, known));
}

/// Whether one of `all` asks if this name is defined.
bool is_guarded(const lang::NameUse& use, const std::vector<lang::NameUse>& all) {
  return std::ranges::any_of(all, [&](const lang::NameUse& test) {
    return test.only_tested && test.name == use.name &&
           (test.member.empty() || test.member == use.member);
  });
}

class NameChecker {
 public:
  NameChecker(const package::Package& package, const NameOptions& options, Findings& findings)
      : package_(package), manifest_(package.manifest()), options_(options), findings_(findings) {}

  void run() {
    const Scope device = plan::device_scope({});
    Scope request(&device);
    declare_request(request, manifest_);
    check_rules(request);

    Scope scope(&request);
    derive(manifest_.derives, scope);
    for (const auto* ports : {&manifest_.inputs, &manifest_.outputs}) {
      for (const package::Port& port : *ports) {
        if (port.shape) check(*port.shape, scope);
        if (port.rank) check(*port.rank, scope);
      }
    }
    check(manifest_.when, scope);
    for (const package::Variant& variant : manifest_.variants) check(variant, scope);

    for (const auto& [file, unknown] : unknown_in_templates_) {
      for (const auto& [use, message] : unknown) findings_.add(Finding::Kind::warning, message);
    }
  }

 private:
  void check(const std::vector<lang::NameUse>& uses, const Scope& scope, const std::string& place) {
    for (const lang::NameUse& use : uses) {
      if (is_defined(use, scope) || findings_.all().size() >= max_complaints) continue;
      // An unknown member is only undefined, whereas an unknown name fails even behind a test.
      const bool is_member = scope.find(use.name) != nullptr;
      if (is_member && is_guarded(use, uses)) continue;
      findings_.add(is_member ? options_.unknown_member : Finding::Kind::malformed,
                    place + ": " + complaint(use, scope));
    }
  }

  void check(const Formula& formula, const Scope& scope) {
    check(formula.names(), scope, formula.place());
  }

  void check(const std::vector<package::Check>& rules, const Scope& scope) {
    for (const package::Check& rule : rules) {
      check(rule.require, scope);
      check(rule.message.names(), scope, rule.require.place() + ": in its message");
    }
  }

  void check(const std::vector<Formula>& formulas, const Scope& scope) {
    for (const Formula& formula : formulas) check(formula, scope);
  }

  void derive(const std::vector<package::Derive>& derives, Scope& scope) {
    for (const package::Derive& entry : derives) {
      check(entry.formula, scope);
      scope.set(entry.name, true);
    }
  }

  void check_rules(const Scope& request) {
    const package::Rules& rules = package_.rules();
    Scope with_axis(&request);
    with_axis.set("axis", true);
    with_axis.set("values", object_with(rules.read_inputs));
    if (rules.split) {
      check(rules.split->independent, with_axis);
      for (const auto& [port, own_axis] : rules.split->own_axes) check(own_axis, with_axis);
    }

    Scope scope(&request);
    scope.set("values", object_with(rules.read_inputs));
    scope.set("origins", *request.find("present"));
    check(rules.checks, scope);
    for (const package::ShapeRule& rule : rules.shapes) {
      if (rule.when) check(*rule.when, scope);
      check(rule.rank, scope);
      Scope for_axis(&scope);
      for_axis.set("axis", true);
      derive(rule.derives, for_axis);
      check(rule.checks, for_axis);
      check(rule.size, for_axis);
      if (rule.narrow) check(rule.narrow->axis, scope);
    }
    check(rules.onnx.latest, request);
    for (const auto& [opset, mapping] : rules.onnx.before) check(mapping, request);
  }

  void check(const package::NodeMapping& mapping, const Scope& request) {
    // A node may have an attribute that the manifest lacks, if the mapping then removes it.
    Object attrs = request.find("attrs")->as_object();
    for (const package::NodeInput& input : mapping.inputs) {
      if (input.use == package::NodeInput::Use::attribute) attrs.set(input.name, true);
    }
    for (const package::Derive& entry : mapping.attrs) attrs.set(entry.name, true);

    Scope scope(&lang::helper_scope());
    scope.set("attrs", std::move(attrs));
    for (const char* name : {"shapes", "ranks", "tensorDtypes", "present"}) {
      scope.set(name, *request.find(name));
    }
    for (const char* name : {"opset", "outputCount", "group"}) scope.set(name, true);
    for (const auto* entries : {&mapping.attrs, &mapping.reshapes}) {
      for (const package::Derive& entry : *entries) check(entry.formula, scope);
    }
  }

  void check(const package::Variant& variant, const Scope& outer) {
    check(variant.when, outer);
    check(variant.demote_when, outer);
    Scope scope(&outer);
    scope.set("tunables", plan::overlaid(manifest_.tunables, variant.tunables));
    derive(variant.derives, scope);
    for (const package::Intermediate& scratch : variant.intermediates) check(scratch.shape, scope);
    for (const std::string& name : manifest_.type_variables) scope.set(name, true);
    check(variant.steps, scope);
  }

  void check(const std::vector<package::Step>& steps, const Scope& outer) {
    for (const package::Step& step : steps) {
      std::visit([&](const auto& written) { check(written, outer); }, step);
    }
  }

  void check(const package::RepeatGroup& group, const Scope& outer) {
    check(group.count, outer);
    Scope scope(&outer);
    scope.set("repeat",
              plan::overlaid(outer.find("repeat")->as_object(),
                             object_with({group.index, group.index + "_count", "index", "count"})));
    check(group.steps, scope);
  }

  void check(const package::Pass& pass, const Scope& outer) {
    Scope scope(&outer);
    derive(pass.derives, scope);
    check(pass.dispatch.counts, scope);
    if (pass.dispatch.workgroup_size) check(*pass.dispatch.workgroup_size, scope);
    for (const package::Binding& binding : pass.bindings) check(*binding.entry, scope);
    const auto& window = package_.rules().window;
    if (window && std::ranges::count(pass.bindings, window->port, &package::Binding::target) > 0) {
      check(window->offset_bytes, scope);
      check(window->size_bytes, scope);
    }
    scope.set("env", object_with({"device", "wgsl"}));
    if (options_.with_templates) check_template(pass, scope);
  }

  void check(const package::BindingEntry& entry, const Scope& scope) {
    for (const package::UniformField& field : entry.fields) {
      if (field.value) check(*field.value, scope);
    }
    for (const lang::Value& written : {lang::Value(entry.element_type), entry.length}) {
      if (!written.is_string() || !written.as_string().starts_with('$')) continue;
      check({{.name = written.as_string().substr(1)}}, scope, entry.place);
    }
  }

  /// A template may leave a flag undefined in some passes, so a name counts only if all lack it.
  void check_template(const package::Pass& pass, const Scope& scope) {
    const auto [entry, is_first] = unknown_in_templates_.try_emplace(pass.shader);
    std::vector<Unknown>& unknown = entry->second;
    std::erase_if(unknown, [&](const Unknown& name) { return is_defined(name.use, scope); });
    if (!is_first) return;
    try {
      const lang::Template& source = package_.shader(pass.shader);
      for (const lang::NameUse& use : source.names()) {
        if (is_defined(use, scope) || unknown.size() == max_complaints) continue;
        if (is_guarded(use, source.names())) continue;
        unknown.push_back({use, fmt::format("{}: {}: {}", package_.id(), source.place_of(use),
                                            complaint(use, scope))});
      }
    } catch (const Error& error) {
      findings_.add(Finding::Kind::malformed, fmt::format("{}: {}", package_.id(), error.what()));
    }
  }

  struct Unknown {
    lang::NameUse use;
    std::string message;
  };

  const package::Package& package_;
  const package::Manifest& manifest_;
  NameOptions options_;
  Findings& findings_;
  /// For each template, the names that no pass so far has defined.
  std::map<std::string, std::vector<Unknown>> unknown_in_templates_;
};

}  // namespace

void check_names(const package::Package& package, const NameOptions& options, Findings& findings) {
  NameChecker(package, options, findings).run();
}

}  // namespace wgk::check

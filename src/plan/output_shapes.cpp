#include "plan/output_shapes.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>
#include <utility>

#include "core/fail.h"
#include "core/shape.h"
#include "package/rules.h"
#include "plan/narrowing.h"
#include "plan/slots.h"

namespace wgk::plan {
namespace {

using package::find_named;
using package::Formula;

/// The derives that the manifest's output shapes read, directly or not, in order.
std::vector<const package::Derive*> derives_for_shapes(const package::Manifest& manifest) {
  std::set<std::string_view> wanted;
  const auto want = [&](const Formula& formula) {
    for (const lang::NameUse& use : formula.names()) {
      wanted.insert(use.name == "derive" && !use.member.empty() ? use.member : use.name);
    }
  };
  for (const package::Port& port : manifest.outputs) {
    if (port.shape) want(*port.shape);
  }
  std::vector<const package::Derive*> reached;
  for (const package::Derive& entry : std::views::reverse(manifest.derives)) {
    if (!wanted.contains(entry.name) && !wanted.contains("derive")) continue;
    want(entry.formula);
    reached.push_back(&entry);
  }
  std::ranges::reverse(reached);
  return reached;
}

class ShapeInference {
 public:
  ShapeInference(const Setting& setting, const Call& call, const std::vector<Slot>& outputs)
      : setting_(setting),
        request_(setting.device_names, setting.budget),
        for_rules_(&request_),
        for_manifest_(&request_) {
    set_call_names(request_, setting.package.manifest(), call);
    lang::Object present = request_.get("present").as_object();
    for (const Slot& output : outputs) present.set(output.name, true);
    request_.set("present", std::move(present));
    set_values_and_origins();
  }

  void run_checks(const std::vector<package::Check>& checks) {
    for (const package::Check& check : checks) {
      if (!can_evaluate(check.require) || for_rules_.flag(check.require)) continue;
      fail("{}", at_place(check.require.place(),
                          [&] { return check.message.render(for_rules_.scope()).text; }));
    }
  }

  /// What the package says, if it says anything. Sets the narrowing if that is an upper bound.
  std::optional<Shape> declared_shape(Slot& slot) {
    const std::string& output = slot.name;
    const package::Port& port = *find_named(setting_.package.manifest().outputs, output);
    if (port.shape) return manifest_shape(*port.shape);

    const package::ShapeRule* rule = find_named(setting_.package.rules().shapes, output);
    if (rule == nullptr || !can_evaluate(*rule)) return {};
    if (rule->when && !for_rules_.flag(*rule->when)) return {};
    Shape shape(for_rules_.count(rule->rank, max_rank));
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      for_rules_.set("axis", axis);
      for_rules_.derive(rule->derives);
      run_checks(rule->checks);
      shape[axis] = for_rules_.count(rule->size, max_element_count);
    }
    if (rule->narrow) {
      const std::size_t axis = for_rules_.count(rule->narrow->axis, std::ssize(shape) - 1);
      slot.narrowing = {.axis = axis, .counter = rule->narrow->counter};
    }
    return shape;
  }

  /// Lets the rules of later outputs read this one's shape.
  void reveal(const Slot& output) {
    lang::Object shapes = for_rules_.get("shapes").as_object();
    shapes.set(output.name, lang::Value::list_of(output.shape));
    for_rules_.set("shapes", std::move(shapes));
  }

  /// An input whose elements the rules read, though the request does not give them; else empty.
  [[nodiscard]] const std::string& unread_input() const { return unread_input_; }

 private:
  void set_values_and_origins() {
    lang::Object values = known_values(setting_);
    for (const std::string& name : setting_.package.rules().read_inputs) {
      if (setting_.request.inputs.contains(name) && !values.contains(name)) unread_input_ = name;
    }
    for_rules_.set("values", std::move(values));

    lang::Object origins;
    for (const std::string& name : request_.get("present").as_object().keys()) {
      origins.set(name, describe_port(setting_.request, name));
    }
    for_rules_.set("origins", std::move(origins));
  }

  [[nodiscard]] bool can_evaluate(const Formula& formula) const {
    return unread_input_.empty() || !formula.reads("values");
  }

  [[nodiscard]] bool can_evaluate(const package::ShapeRule& rule) const {
    const auto is_known = [&](const package::Derive& entry) { return can_evaluate(entry.formula); };
    return (!rule.when || can_evaluate(*rule.when)) && can_evaluate(rule.rank) &&
           can_evaluate(rule.size) && std::ranges::all_of(rule.derives, is_known);
  }

  Shape manifest_shape(const Formula& formula) {
    if (!std::exchange(derived_, true)) {
      for (const package::Derive* entry : derives_for_shapes(setting_.package.manifest())) {
        try {
          for_manifest_.derive(*entry);
        } catch (const Error& error) {
          // It may read an output, which is not known yet, and no shape may need its value.
          if (!first_failure_) first_failure_ = error;
          for_manifest_.set(entry->name, {});
        }
      }
    }
    try {
      return for_manifest_.shape(formula);
    } catch (const Error& error) {
      throw first_failure_.value_or(error);
    }
  }

  const Setting& setting_;
  Level request_;
  Level for_rules_;
  Level for_manifest_;
  std::string unread_input_;
  bool derived_ = false;
  std::optional<Error> first_failure_;
};

std::optional<Shape> stand_in_shape(const Setting& setting, const std::string& output) {
  const package::PackagePtr builtin = shape_stand_in(setting.package);
  if (!builtin || find_named(builtin->manifest().outputs, output) == nullptr) return std::nullopt;

  const Request request{
      .inputs = setting.request.inputs,
      .options = {.attrs = setting.request.options.attrs, .outputs = {{output, {}}}}};
  try {
    const Call call = resolve_call(Setting(*builtin, request, setting.device));
    const Slot& slot = *find_named(call.tensors, output);
    // Another package does not report the size that it finds.
    return slot.narrowing ? std::nullopt : std::optional(slot.shape);
  } catch (const Error& error) {
    fail("{}\n  this is the built-in operator's rule, used since the package gives {} no shape",
         error.what(), output);
  }
}

Shape output_shape(const Setting& setting, ShapeInference& inference, Slot& output) {
  const std::string& name = output.name;
  if (auto shape = inference.declared_shape(output)) return std::move(*shape);
  const auto& asked = setting.request.options.outputs;
  if (const auto spec = asked.find(name); spec != asked.end() && spec->second.shape) {
    return *spec->second.shape;
  }
  if (auto shape = stand_in_shape(setting, name)) return std::move(*shape);
  if (!inference.unread_input().empty()) {
    fail(
        "the shape of output {0} follows from the elements of {1}, which are not known here\n"
        "  give those elements, or the shape of {0}",
        name, inference.unread_input());
  }
  fail("the package does not say what shape output {0} has\n  give the shape of {0} with the call",
       name);
}

void require_asked_shape(const Request& request, const Slot& output) {
  const auto spec = request.options.outputs.find(output.name);
  if (spec == request.options.outputs.end() || !spec->second.shape) return;
  if (*spec->second.shape == output.shape) return;
  fail("output {} is given the shape {}, but this request makes it {}", output.name,
       format_shape(*spec->second.shape), format_shape(output.shape));
}

}  // namespace

void check_and_shape_outputs(const Setting& setting, const Call& call, std::vector<Slot>& outputs) {
  ShapeInference inference(setting, call, outputs);
  inference.run_checks(setting.package.rules().checks);
  for (Slot& output : outputs) {
    Shape shape;
    try {
      shape = output_shape(setting, inference, output);
    } catch (const Error&) {
      explain_failure(setting, call);
      throw;
    }
    at_place("output " + output.name, [&] { set_shape(output, std::move(shape)); });
    take_given_size(setting.request, output);
    require_asked_shape(setting.request, output);
    inference.reveal(output);
  }
  for (const Slot& in_place : call.tensors) require_asked_shape(setting.request, in_place);
}

package::PackagePtr shape_stand_in(const package::Package& package) {
  const auto is_unsaid = [&](const package::Port& port) {
    return !port.shape && find_named(package.rules().shapes, port.name) == nullptr &&
           find_named(package.manifest().inputs, port.name) == nullptr;
  };
  if (package.is_builtin() || std::ranges::none_of(package.manifest().outputs, is_unsaid)) {
    return nullptr;
  }
  return package::find_builtin(package.id());
}

}  // namespace wgk::plan

#include "explanation.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include <fmt/ranges.h>

#include "core/shape.h"
#include "lang/attributes.h"
#include "lang/json.h"
#include "package/manifest.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

// Each list is in the order of its enumeration.

const char* name_of(plan::Verdict::Standing standing) {
  return std::array{"chosen", "eligible", "demoted", "rejected"}.at(
      static_cast<std::size_t>(standing));
}

const char* name_of(plan::Slot::Role role) {
  return std::array{"input", "output", "in_place", "scratch"}.at(static_cast<std::size_t>(role));
}

const char* name_of(plan::Binding::Access access) {
  return std::array{"read", "read_write", "uniform"}.at(static_cast<std::size_t>(access));
}

template <typename T>
T read_field(const plan::Binding& binding, std::size_t index) {
  T value{};
  std::memcpy(&value, &binding.uniform_bytes.at(index * sizeof(T)), sizeof(T));
  return value;
}

double field_value(const plan::Binding& binding, std::size_t index, std::string_view type) {
  if (type == "u32") return read_field<std::uint32_t>(binding, index);
  if (type == "i32") return read_field<std::int32_t>(binding, index);
  return read_field<float>(binding, index);
}

/// A plan has only a uniform's bytes. The manifest has their names and types.
lang::Object uniform_values(const Explanation& explanation, const plan::Pass& pass,
                            std::size_t position) {
  const auto variant = std::ranges::find(explanation.package->manifest().variants,
                                         explanation.tuned->plan.variant_id, &package::Variant::id);
  const plan::Binding& binding = pass.bindings[position];
  std::vector<const package::Pass*> sources = package::passes_of(*variant);
  std::erase_if(sources, [&](const package::Pass* source) {
    return source->id != pass.id || source->bindings.size() != pass.bindings.size() ||
           source->bindings[position].entry->name != binding.name;
  });
  if (sources.size() != 1) return {};  // The planner added the pass, or its id is ambiguous.

  lang::Object values;
  std::size_t index = 0;
  for (const package::UniformField& field : sources[0]->bindings[position].entry->fields) {
    values.set(field.name, field_value(binding, index++, field.type));
  }
  return values;
}

lang::Value pass_to_json(const Explanation& explanation, const plan::Pass& pass) {
  lang::List bindings;
  for (const plan::Binding& binding : pass.bindings) {
    lang::Object item{{"name", binding.name}, {"access", name_of(binding.access)}};
    if (binding.access == plan::Binding::Access::uniform) {
      item.set("values", uniform_values(explanation, pass, bindings.size()));
    } else {
      item.set("tensor", explanation.tuned->plan.slots[binding.slot].name);
      item.set("offset_bytes", binding.offset_bytes);
      item.set("size_bytes", binding.size_bytes);
    }
    bindings.emplace_back(item);
  }
  return lang::Object{{"id", pass.id},
                      {"shader", pass.shader->file},
                      {"workgroups", lang::Value::list_of(pass.workgroups)},
                      {"bindings", bindings},
                      {"wgsl", explanation.with_wgsl ? pass.shader->wgsl : lang::Value()}};
}

/// "rows=8 scale=0.5"
std::string assignments(const lang::Object& values) {
  std::vector<std::string> words;
  for (const auto& [name, value] : values) {
    const bool is_fraction = value.kind() == lang::Value::Kind::floating;
    words.push_back(
        name + "=" +
        (is_fraction ? fmt::format("{:.7g}", value.as_number()) : lang::to_json(value)));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

std::string pass_to_text(const Explanation& explanation, const plan::Pass& pass) {
  Table table;
  for (std::size_t i = 0; i < pass.bindings.size(); ++i) {
    const plan::Binding& binding = pass.bindings[i];
    const std::string contents =
        binding.access == plan::Binding::Access::uniform
            ? assignments(uniform_values(explanation, pass, i))
            : fmt::format("{}, bytes {} to {}", explanation.tuned->plan.slots[binding.slot].name,
                          binding.offset_bytes, binding.offset_bytes + binding.size_bytes);
    table.add({fmt::format("@binding({})", i), binding.name, name_of(binding.access), contents});
  }
  return fmt::format("pass {}: {} workgroups of {}\n{}", pass.id, fmt::join(pass.workgroups, " x "),
                     pass.shader->file, table.text(2));
}

std::string summary(const tuning::TunedPlan& tuned) {
  Table table;
  table.add({"chosen:", tuned.plan.variant_id});
  table.add({"tuning:", tuned.choice ? "a record was used " +
                                           assignments(lang::to_object(tuned.choice->tunables))
                                     : "no record was used"});
  table.add(
      {"split:", tuned.plan.piece_count > 1
                     ? fmt::format("{} pieces, to fit the binding limit", tuned.plan.piece_count)
                     : "no"});
  return table.text();
}

std::string tensor_table(const plan::Plan& plan) {
  Table table({"tensor", "role", "dtype", "shape", ">on the GPU"});
  for (const plan::Slot& slot : plan.slots) {
    table.add({slot.name, name_of(slot.role), std::string(to_string(slot.dtype)),
               format_shape(slot.shape), format_bytes(slot.size_bytes)});
  }
  return table.text();
}

void add_plan_sections(const Explanation& explanation, std::vector<std::string>& sections) {
  const plan::Plan& plan = explanation.tuned->plan;
  sections.push_back(summary(*explanation.tuned));
  sections.push_back(tensor_table(plan));
  if (plan.passes.empty()) sections.emplace_back("no pass has any work to do");

  plan::Plan shown = plan;
  drop_repeated_passes(shown);
  std::set<std::string_view> shaders;
  for (const plan::Pass& pass : shown.passes) {
    const std::string& wgsl = pass.shader->wgsl;
    sections.push_back(pass_to_text(explanation, pass));
    if (explanation.with_wgsl && shaders.insert(wgsl).second) {
      sections.push_back(wgsl.substr(0, wgsl.find_last_not_of('\n') + 1));
    }
  }
  if (shown.passes.size() < plan.passes.size()) {
    sections.push_back(fmt::format("{} more passes use these shaders; --json lists them all",
                                   plan.passes.size() - shown.passes.size()));
  }
}

}  // namespace

void drop_repeated_passes(plan::Plan& plan) {
  constexpr std::size_t most_passes = 12;
  std::set<std::string_view> shaders;
  std::vector<plan::Pass> kept;
  for (const plan::Pass& pass : plan.passes) {
    const bool is_new = shaders.insert(pass.shader->wgsl).second;
    if (is_new || kept.size() < most_passes) kept.push_back(pass);
  }
  plan.passes = std::move(kept);
}

lang::Value to_json(const Explanation& explanation) {
  lang::List variants;
  for (const auto& [id, standing, reason] : explanation.verdicts) {
    variants.emplace_back(
        lang::Object{{"id", id}, {"standing", name_of(standing)}, {"reason", reason}});
  }
  lang::Object json{{"op", explanation.package->id()},
                    {"device", explanation.device_name},
                    {"variant", lang::Value::none()},
                    {"variants", variants}};
  if (!explanation.tuned) return json;

  const auto& [plan, choice] = *explanation.tuned;
  lang::Object tensors;
  for (const plan::Slot& slot : plan.slots) {
    tensors.set(slot.name, lang::Object{{"role", name_of(slot.role)},
                                        {"dtype", to_string(slot.dtype)},
                                        {"shape", lang::Value::list_of(slot.shape)},
                                        {"size_bytes", slot.size_bytes}});
  }
  lang::List passes;
  for (const plan::Pass& pass : plan.passes) passes.push_back(pass_to_json(explanation, pass));

  json.set("variant", plan.variant_id);
  json.set("tuning", choice ? lang::Object{{"tunables", lang::to_object(choice->tunables)}}
                            : lang::Value::none());
  json.set("pieces", plan.piece_count);
  json.set("tensors", tensors);
  json.set("passes", passes);
  return json;
}

std::string to_text(const Explanation& explanation) {
  Table variants({"variant", "standing", "because of"});
  for (const auto& [id, standing, reason] : explanation.verdicts) {
    variants.add({id, name_of(standing), reason});
  }
  std::vector<std::string> sections{
      fmt::format("{} on {}", explanation.package->id(), explanation.device_name), variants.text()};
  if (explanation.tuned) add_plan_sections(explanation, sections);
  return fmt::format("{}", fmt::join(sections, "\n\n"));
}

}  // namespace wgk::cli

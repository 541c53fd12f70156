#include <array>
#include <cstring>
#include <map>

#include "plan/narrowing.h"
#include "planner/conversions.h"

namespace wgk::web {
namespace {

using lang::List;
using lang::Object;
using lang::Value;

Value slot_to_json(const plan::Slot& slot) {
  constexpr std::array roles{"input", "output", "in_place", "scratch"};
  Object json{{"name", slot.name},
              {"role", roles.at(static_cast<std::size_t>(slot.role))},
              {"dtype", to_string(slot.dtype)},
              {"storage", Object{{"dtype", to_string(slot.storage.dtype)},
                                 {"packed", slot.storage.packed},
                                 {"saturating", slot.storage.saturating}}},
              {"shape", Value::list_of(slot.shape)},
              {"size", slot.size_bytes},
              {"zeroInit", slot.zero_init},
              {"staysZero", slot.stays_zero}};
  if (slot.narrowing) {
    json.set("narrowing", Object{{"axis", slot.narrowing->axis},
                                 {"counter", slot.narrowing->counter},
                                 {"awaited", plan::awaits_size(slot)}});
  }
  return json;
}

Value binding_to_json(const plan::Binding& binding) {
  if (binding.access == plan::Binding::Access::uniform) {
    std::vector<std::uint32_t> words(binding.uniform_bytes.size() / sizeof(std::uint32_t));
    std::memcpy(words.data(), binding.uniform_bytes.data(), binding.uniform_bytes.size());
    return Object{{"name", binding.name}, {"type", "uniform"}, {"words", Value::list_of(words)}};
  }
  const bool is_read = binding.access == plan::Binding::Access::read;
  return Object{{"name", binding.name},
                {"type", is_read ? "read-only-storage" : "storage"},
                {"slot", binding.slot},
                {"offset", binding.offset_bytes},
                {"size", binding.size_bytes}};
}

Value shader_to_json(const plan::Shader& shader) {
  List runs;
  for (auto origin = shader.origins.begin(); origin != shader.origins.end();) {
    const std::string& file = origin->file;
    List lines;
    for (; origin != shader.origins.end() && origin->file == file; ++origin) {
      lines.emplace_back(origin->line);
    }
    runs.emplace_back(Object{{"file", file}, {"lines", std::move(lines)}});
  }
  return Object{{"file", shader.file}, {"wgsl", shader.wgsl}, {"origins", std::move(runs)}};
}

}  // namespace

Value to_json(const plan::Plan& plan) {
  List slots;
  for (const plan::Slot& slot : plan.slots) slots.push_back(slot_to_json(slot));

  List shaders;
  List passes;
  std::map<const plan::Shader*, std::size_t> positions;
  for (const plan::Pass& pass : plan.passes) {
    const auto [position, is_new] = positions.try_emplace(pass.shader.get(), shaders.size());
    if (is_new) shaders.push_back(shader_to_json(*pass.shader));
    List bindings;
    for (const plan::Binding& binding : pass.bindings) bindings.push_back(binding_to_json(binding));
    passes.emplace_back(Object{{"id", pass.id},
                               {"shader", position->second},
                               {"bindings", std::move(bindings)},
                               {"workgroups", Value::list_of(pass.workgroups)},
                               {"submitAfter", pass.submit_after}});
  }
  return Object{{"op", plan.operator_id},        {"variant", plan.variant_id},
                {"pieces", plan.piece_count},    {"slots", std::move(slots)},
                {"shaders", std::move(shaders)}, {"passes", std::move(passes)}};
}

}  // namespace wgk::web

#include "plan/piece.h"

#include <algorithm>
#include <map>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/shape.h"
#include "plan/bindings.h"
#include "plan/device_names.h"
#include "plan/narrowing.h"
#include "plan/slots.h"
#include "plan/variant_choice.h"

namespace wgk::plan {
namespace {

constexpr std::int64_t max_repeat_count = 65535;

/// Whether the pass would only copy tensors onto themselves.
bool is_copy_in_place(const package::Pass& pass) {
  const auto is_same = [&](const package::ViewAlias& alias) {
    const package::Binding& input = pass.bindings[alias.input];
    const package::Binding& output = pass.bindings[alias.output];
    return input.kind == output.kind && input.target == output.target;
  };
  return !pass.view_aliases.empty() && std::ranges::all_of(pass.view_aliases, is_same);
}

/// Whether a repeated pass's shader may differ between iterations. Mostly only its uniforms do.
bool varies_by_iteration(const package::Package& package, const package::Pass& pass) {
  const auto reads_repeat = [](const package::Derive& entry) {
    return entry.formula.reads("repeat");
  };
  return std::ranges::any_of(pass.derives, reads_repeat) ||
         (package.has(pass.shader) &&
          package.shader_text(pass.shader).find("repeat") != std::string::npos);
}

/// Narrows a binding of a whole tensor to the range that `window` gives for this pass.
void narrow(Binding& binding, const package::WindowRule& window, Level& level) {
  constexpr std::int64_t alignment = 256;  // The most that a device may ask for.
  const auto whole = static_cast<std::int64_t>(binding.size_bytes);
  const std::int64_t offset = level.count(window.offset_bytes, whole - 1);
  const std::int64_t size = level.count(window.size_bytes, max_element_count);
  if (offset % alignment != 0) {
    fail("{}: found {}, expected a multiple of {}", window.offset_bytes.place(), offset, alignment);
  }
  if (size == 0 || size % 4 != 0) {
    fail("{}: found {}, expected a positive multiple of 4", window.size_bytes.place(), size);
  }
  binding.offset_bytes = offset;
  binding.size_bytes = std::min(size, whole - offset);
}

/// The work of planning a pass, apart from its expressions and its template.
double planning_steps(const package::Pass& pass) {
  std::size_t steps = 8;
  for (const package::Binding& binding : pass.bindings) steps += 4 + binding.entry->fields.size();
  return static_cast<double>(steps);
}

}  // namespace

struct Piece::Expansion {
  const ShaderMaker& make_shader;
  std::vector<Pass> passes{};
  /// Of the repeated passes seen so far; null for one that each iteration must render anew.
  std::map<const package::Pass*, std::shared_ptr<const Shader>> kept_shaders{};
};

Piece::Piece(const Setting& setting, Call call)
    : setting_(setting),
      call_(std::move(call)),
      manifest_level_(setting.device_names, setting.budget),
      variant_level_(&manifest_level_),
      slots_(call_.tensors) {
  set_call_names(manifest_level_, setting.package.manifest(), call_);
  try {
    manifest_level_.derive(setting.package.manifest().derives);
  } catch (const Error&) {
    explain_failure(setting, call_);
    throw;
  }
}

std::vector<Verdict> Piece::verdicts() {
  return judge_all(setting_, manifest_level_);
}

void Piece::choose() {
  const package::Manifest& manifest = setting_.package.manifest();
  variant_ = &choose_variant(setting_, call_, manifest_level_);
  variant_level_.set("tunables",
                     overlaid(overlaid(manifest.tunables, variant_->tunables), call_.tunables));
  variant_level_.derive(variant_->derives);
  if (has_only_empty_outputs(call_)) return;

  for (const package::Intermediate& intermediate : variant_->intermediates) {
    slots_.push_back(make_scratch(intermediate));
  }
  put_counters_first(slots_);
  for (const std::string& name : manifest.type_variables) {
    variant_level_.set(name, variant_level_.get("dtypes")[name]);
  }
}

Slot Piece::make_scratch(const package::Intermediate& intermediate) {
  std::optional<DType> dtype = find_dtype(intermediate.dtype);
  for (const Slot& tensor : call_.tensors) {
    if (!dtype && port_of(setting_, tensor).type_variable == intermediate.dtype) {
      dtype = tensor.storage.dtype;
    }
  }
  if (!dtype) {
    fail("{}: no tensor of this request has the type {} of intermediate {}", variant_->place,
         intermediate.dtype, intermediate.name);
  }
  Slot slot{.name = intermediate.name,
            .role = Slot::Role::scratch,
            .dtype = *dtype,
            .storage = {.dtype = *dtype},
            .zero_init = intermediate.zero_init};
  // The buffer is shared, so a foreign package that broke the promise would harm others.
  slot.stays_zero = slot.zero_init && setting_.package.is_builtin() &&
                    std::ranges::count(setting_.package.rules().stay_zero, slot.name) > 0;
  set_shape(slot, variant_level_.shape(intermediate.shape));
  return slot;
}

std::vector<Pass> Piece::passes(const ShaderMaker& make_shader) {
  Expansion expansion{make_shader};
  if (!has_only_empty_outputs(call_)) expand(variant_->steps, variant_level_, expansion);
  return std::move(expansion.passes);
}

void Piece::expand(const std::vector<package::Step>& steps, const Level& level,
                   Expansion& expansion) {
  for (const package::Step& step : steps) {
    std::visit([&](const auto& written) { expand(written, level, expansion); }, step);
  }
}

void Piece::expand(const package::RepeatGroup& group, const Level& outer, Expansion& expansion) {
  Level level(&outer);
  const std::int64_t count = level.count(group.count, max_repeat_count);
  lang::Object repeat = outer.get("repeat").as_object();
  for (std::int64_t index = 0; index < count; ++index) {
    repeat.set(group.index, index);
    repeat.set(group.index + "_count", count);
    repeat.set("index", index);
    repeat.set("count", count);
    at_place(group.count.place(),
             [&] { level.budget().spend_steps(static_cast<double>(repeat.size())); });
    level.set("repeat", repeat);
    expand(group.steps, level, expansion);
  }
}

void Piece::expand(const package::Pass& written, const Level& outer, Expansion& expansion) {
  at_place(written.place, [&] { outer.budget().spend_steps(planning_steps(written)); });
  if (is_copy_in_place(written)) return;
  Level level(&outer);
  level.derive(written.derives);
  Pass pass{.id = written.id,
            .bindings = bind_slots(written, slots_),
            .workgroups = workgroups(written.dispatch, level),
            .submit_after = written.submit_after};
  if (std::ranges::count(pass.workgroups, 0U) > 0) return;

  const std::optional<package::WindowRule>& window = setting_.package.rules().window;
  for (std::size_t i = 0; i < pass.bindings.size(); ++i) {
    Binding& binding = pass.bindings[i];
    if (binding.access == Binding::Access::uniform) {
      binding.uniform_bytes = pack_uniform(*written.bindings[i].entry, level);
    } else if (window && slots_[binding.slot].name == window->port) {
      narrow(binding, *window, level);
    }
  }
  const auto kept = expansion.kept_shaders.find(&written);
  if (kept != expansion.kept_shaders.end() && kept->second) {
    pass.shader = kept->second;
  } else {
    set_environment(written, pass, level);
    pass.shader = expansion.make_shader(written.shader, level.scope());
  }
  if (kept == expansion.kept_shaders.end() && !level.get("repeat").as_object().empty()) {
    expansion.kept_shaders[&written] =
        varies_by_iteration(setting_.package, written) ? nullptr : pass.shader;
  }
  append_pass(expansion.passes, std::move(pass));
}

void Piece::set_environment(const package::Pass& written, const Pass& pass, Level& level) const {
  const std::string declarations = declare_resources(written, pass.bindings, slots_, level);
  if (declarations.find("f16>") != std::string::npos) require_f16_support(setting_, call_);
  level.set("env", lang::Object{{"device", level.get("device")},
                                {"wgsl", lang::Object{{"resourceDeclarations", declarations}}}});
}

std::array<std::uint32_t, 3> Piece::workgroups(const package::Dispatch& dispatch,
                                               Level& level) const {
  const auto limit = static_cast<std::int64_t>(std::min<std::uint64_t>(
      setting_.device.limits.max_compute_workgroups_per_dimension, dispatch_fold_width));
  if (!dispatch.folded) {
    std::array<std::uint32_t, 3> grid{};
    for (std::size_t axis = 0; axis < grid.size(); ++axis) {
      grid.at(axis) = static_cast<std::uint32_t>(level.count(dispatch.counts[axis], limit));
    }
    return grid;
  }
  std::int64_t size = 1;
  if (dispatch.workgroup_size) {
    size = level.count(*dispatch.workgroup_size, dispatch_fold_width);
    if (size == 0) fail("{}: found 0, expected a positive size", dispatch.workgroup_size->place());
  }
  return folded_grid(ceil_div(level.count(dispatch.counts[0], limit * limit * size), size));
}

void append_pass(std::vector<Pass>& passes, Pass pass) {
  if (passes.size() == max_passes)
    fail("the call needs more than the limit of {} passes", max_passes);
  passes.push_back(std::move(pass));
}

std::array<std::uint32_t, 3> folded_grid(std::int64_t count) {
  return {static_cast<std::uint32_t>(std::min(count, dispatch_fold_width)),
          static_cast<std::uint32_t>(ceil_div(count, dispatch_fold_width)), 1};
}

}  // namespace wgk::plan

#include "plan/division.h"

#include <algorithm>
#include <utility>

#include "core/fail.h"
#include "core/shape.h"
#include "package/rules.h"
#include "plan/slots.h"
#include "plan/staging.h"

namespace wgk::plan {
namespace {

bool is_scratch(const Slot& slot) {
  return slot.role == Slot::Role::scratch;
}

/// A range of the scratch slot that all pieces share for `wanted`, which grows to hold it.
Binding share_scratch(Plan& plan, Slot wanted) {
  wanted.role = Slot::Role::scratch;
  wanted.zero_init = wanted.stays_zero = false;
  const auto shared = std::ranges::find_if(
      plan.slots, [&](const Slot& slot) { return is_scratch(slot) && slot.name == wanted.name; });
  Binding range{.slot = static_cast<std::size_t>(shared - plan.slots.begin()),
                .size_bytes = wanted.size_bytes};
  if (shared == plan.slots.end()) {
    plan.slots.push_back(std::move(wanted));
  } else if (shared->size_bytes < wanted.size_bytes) {
    *shared = std::move(wanted);
  }
  return range;
}

void require_buffers_fit(const Setting& setting, const std::vector<Slot>& slots) {
  const std::uint64_t limit = setting.device.limits.max_buffer_size;
  for (const Slot& slot : slots) {
    if (slot.size_bytes <= limit) continue;
    fail("{} takes {}, but the device's largest buffer is {}",
         describe_port(setting.request, slot.name), describe_size(slot.size_bytes),
         describe_size(limit));
  }
}

void require_bindings_fit(const Setting& setting, const Plan& plan) {
  const std::uint64_t limit = binding_limit(setting.device.limits);
  for (const Pass& pass : plan.passes) {
    for (const Binding& binding : pass.bindings) {
      if (binding.size_bytes <= limit) continue;
      const Slot& slot = plan.slots[binding.slot];
      fail("{}{} takes {}, but the device binds at most {}\n  {}",
           is_scratch(slot) ? "intermediate " : "", describe_port(setting.request, slot.name),
           describe_size(binding.size_bytes), describe_size(limit),
           setting.package.rules().split
               ? "no independent axis of this call gives pieces that are small enough"
               : "the package names no axis along which a call may be split");
    }
  }
}

}  // namespace

Division::Division(const Setting& setting, const Call& call) : setting_(setting), call_(call) {
  require_buffers_fit(setting, call.tensors);
  const std::uint64_t limit = binding_limit(setting.device.limits);
  const auto is_too_large = [&](const Slot& slot) { return slot.size_bytes > limit; };
  const bool must_cut =
      std::ranges::any_of(call.tensors, is_too_large) && largest_cut_tensor(call.tensors) > limit;
  if (!must_cut || !cut_to(limit)) pieces_.emplace_back(setting, call);
}

const Freedom& Division::freedom() {
  if (!freedom_) freedom_ = find_freedom(setting_, call_);
  return *freedom_;
}

std::uint64_t Division::largest_cut_tensor(const std::vector<Slot>& slots) {
  std::uint64_t largest = 0;
  for (const std::size_t i : freedom().tensors) largest = std::max(largest, slots[i].size_bytes);
  return largest;
}

bool Division::cut_to(std::uint64_t max_bytes) {
  const std::optional<Cut> cut = choose_cut(
      call_, freedom(), max_bytes, setting_.device.limits.min_storage_buffer_offset_alignment);
  if (!cut || std::cmp_greater(cut->piece_count(), max_passes)) return false;
  cut_ = cut;
  pieces_.clear();
  const auto add_piece = [&](std::int64_t index) {
    Call part = call_;
    for (const std::size_t i : freedom().tensors) {
      set_shape(part.tensors[i], box_of(*cut, index, call_, i).shape);
    }
    pieces_.emplace_back(setting_, std::move(part));
  };
  add_piece(0);
  if (cut->axes.back().size % cut->extent != 0) add_piece(cut->piece_count() - 1);
  return true;
}

void Division::choose_variants() {
  const std::uint64_t limit = binding_limit(setting_.device.limits);
  for (;;) {
    std::uint64_t scratch_bytes = 0;
    for (Piece& piece : pieces_) {
      piece.choose();
      for (const Slot& slot : piece.slots()) {
        if (is_scratch(slot)) scratch_bytes = std::max(scratch_bytes, slot.size_bytes);
      }
    }
    if (scratch_bytes <= limit) return;
    // Scratch mostly grows with the piece. Each round at least halves it, so there are few.
    const std::uint64_t piece_bytes = largest_cut_tensor(first_piece().slots());
    const std::uint64_t parts = ceil_div(scratch_bytes, limit);
    if (!cut_to(piece_bytes / parts)) return;
  }
}

Plan Division::assemble(const ShaderMaker& make_shader) {
  const package::Package& package = setting_.package;
  Plan plan{.operator_id = package.id(),
            .variant_id = first_piece().variant().id,
            .slots = cut_ ? call_.tensors : first_piece().slots(),
            .builtin = package.is_builtin(),
            .skip_bounds_checks = package.is_builtin() && package.rules().skip_bounds_checks};
  if (cut_) {
    std::vector<std::vector<Pass>> passes;
    passes.reserve(pieces_.size());
    for (Piece& piece : pieces_) passes.push_back(piece.passes(make_shader));
    const std::int64_t per_row = ceil_div(cut_->axes.back().size, cut_->extent);
    for (std::int64_t index = 0; index < cut_->piece_count(); ++index) {
      const std::size_t kind = (index + 1) % per_row == 0 ? pieces_.size() - 1 : 0;
      append_piece(plan, index, pieces_[kind], passes[kind]);
    }
    plan.piece_count = cut_->piece_count();
  } else {
    plan.passes = first_piece().passes(make_shader);
  }
  require_bindings_fit(setting_, plan);
  require_buffers_fit(setting_, plan.slots);
  return plan;
}

void Division::append_piece(Plan& plan, std::int64_t index, const Piece& piece,
                            const std::vector<Pass>& passes) {
  const Limits& limits = setting_.device.limits;
  std::size_t steps = piece.slots().size() * max_rank;
  for (const Pass& pass : passes) {
    for (const Binding& binding : pass.bindings) steps += 4 + binding.uniform_bytes.size() / 16;
  }
  setting_.budget.spend_steps(static_cast<double>(steps));

  // For each of the piece's slots, the range of the plan's slots that holds it.
  std::vector<Binding> ranges;
  for (const Slot& slot : piece.slots()) {
    ranges.push_back(is_scratch(slot)
                         ? share_scratch(plan, slot)
                         : Binding{.slot = ranges.size(), .size_bytes = slot.size_bytes});
    if (is_scratch(slot) && slot.zero_init) append_clear(plan, ranges.back());
  }

  std::vector<Staging> results;
  for (const std::size_t i : freedom().tensors) {
    const Slot& tensor = call_.tensors[i];
    Box box = box_of(*cut_, index, call_, i);
    if (const auto offset = bindable_offset(tensor, box, limits)) {
      ranges[i].offset_bytes = *offset;
      continue;
    }
    Slot dense = piece.slots()[i];
    dense.name = "piece of " + tensor.name;
    ranges[i] = share_scratch(plan, std::move(dense));
    const Staging staging{.tensor = i, .box = std::move(box), .scratch = ranges[i]};
    if (tensor.role != Slot::Role::output)
      append_copy(plan, staging, Direction::to_scratch, limits);
    if (tensor.zero_init) append_clear(plan, ranges[i]);
    if (tensor.role != Slot::Role::input) results.push_back(staging);
  }

  for (Pass pass : passes) {
    for (Binding& binding : pass.bindings) {
      if (binding.access == Binding::Access::uniform) continue;
      binding.offset_bytes += ranges[binding.slot].offset_bytes;
      binding.slot = ranges[binding.slot].slot;
    }
    append_pass(plan.passes, std::move(pass));
  }
  for (const Staging& staging : results)
    append_copy(plan, staging, Direction::from_scratch, limits);
}

}  // namespace wgk::plan

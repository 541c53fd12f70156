#include "plan/staging.h"

#include <algorithm>
#include <string_view>

#include "core/fail.h"
#include "core/shape.h"
#include "plan/bindings.h"
#include "plan/enable_lines.h"
#include "plan/piece.h"
#include "plan/slots.h"

namespace wgk::plan {
namespace {

using Access = Binding::Access;

constexpr std::uint64_t units_per_workgroup = 1024;

constexpr std::string_view copy_wgsl = R"(
struct Params { count: u32, row: u32, from_start: u32, from_stride: u32,
                to_start: u32, to_stride: u32, _pad0: u32, _pad1: u32 };
@group(0) @binding(0) var<storage, read> source: array<Unit>;
@group(0) @binding(1) var<storage, read_write> destination: array<Unit>;
@group(0) @binding(2) var<uniform> params: Params;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let first = (group.x + group.y * 65535u) * 1024u;
  for (var i = first + lane; i < min(first + 1024u, params.count); i += 256u) {
    let row = i / params.row;
    let column = i % params.row;
    destination[params.to_start + row * params.to_stride + column] =
        source[params.from_start + row * params.from_stride + column];
  }
})";

constexpr std::string_view clear_wgsl = R"(
@group(0) @binding(0) var<storage, read_write> destination: array<Unit>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let first = (group.x + group.y * 65535u) * 1024u;
  for (var i = first + lane; i < min(first + 1024u, arrayLength(&destination)); i += 256u) {
    destination[i] = Unit();
  }
})";

std::shared_ptr<const Shader> make_shader(std::string_view body, std::string_view unit) {
  Shader shader{.file = "(planner)", .wgsl = fmt::format("alias Unit = {};{}", unit, body)};
  shader.origins.resize(std::ranges::count(shader.wgsl, '\n') + 1, {shader.file, 0});
  add_enable_lines(shader);
  return std::make_shared<const Shader>(std::move(shader));
}

std::array<std::uint32_t, 3> grid_for(std::uint64_t units) {
  return folded_grid(static_cast<std::int64_t>(ceil_div(units, units_per_workgroup)));
}

/// A box as runs of adjacent bytes, repeated by nested loops.
struct Runs {
  struct Loop {
    std::uint64_t count;
    std::uint64_t stride;
  };

  std::uint64_t start = 0;
  std::uint64_t length = 0;
  std::vector<Loop> loops;  ///< Innermost first.
};

Runs runs_of(const Slot& tensor, const Box& box) {
  const Shape strides = strides_of(tensor.shape);
  Runs runs{.length = element_bytes(tensor.storage)};
  for (std::size_t axis = strides.size(); axis-- > 0;) {
    const std::uint64_t stride = strides[axis] * element_bytes(tensor.storage);
    const auto count = static_cast<std::uint64_t>(box.shape[axis]);
    runs.start += box.start[axis] * stride;
    if (count == 1) continue;
    if (runs.loops.empty() && stride == runs.length) {
      runs.length *= count;
    } else if (!runs.loops.empty() &&
               stride == runs.loops.back().count * runs.loops.back().stride) {
      runs.loops.back().count *= count;
    } else {
      runs.loops.push_back({count, stride});
    }
  }
  return runs;
}

/// Emits the passes of one copy. Offsets and lengths are in bytes.
class Copier {
 public:
  Copier(Plan& plan, const Staging& staging, Direction direction, const Limits& limits)
      : plan_(plan),
        staging_(staging),
        direction_(direction),
        alignment_(limits.min_storage_buffer_offset_alignment),
        runs_(runs_of(plan.slots[staging.tensor], staging.box)) {
    std::uint64_t low_bits = runs_.start | runs_.length;
    for (const Runs::Loop& loop : runs_.loops) low_bits |= loop.stride;
    unit_ = low_bits % 4 == 0 ? 4 : 2;
    const Slot& tensor = plan.slots[staging.tensor];
    if ((unit_ != 4 && tensor.storage.packed) || binding_limit(limits) <= alignment_) {
      fail("{} takes {}, but the device binds at most {}\n  its pieces cannot be aligned",
           tensor.name, describe_size(tensor.size_bytes), describe_size(binding_limit(limits)));
    }
    reach_ = binding_limit(limits) - alignment_;
    if (runs_.loops.empty()) runs_.loops.push_back({1, runs_.length});
  }

  void copy_all() { copy_loop(runs_.loops.size() - 1, runs_.start); }

 private:
  void copy_loop(std::size_t depth, std::uint64_t start) {
    const auto [count, stride] = runs_.loops[depth];
    if (depth > 0) {
      for (std::uint64_t i = 0; i < count; ++i) copy_loop(depth - 1, start + i * stride);
      return;
    }
    const std::uint64_t length = runs_.length;
    const std::uint64_t rows = length <= reach_ ? (reach_ - length) / stride + 1 : 1;
    for (std::uint64_t row = 0; row < count; row += rows) {
      for (std::uint64_t done = 0; done < length; done += reach_) {
        copy_rows(start + row * stride + done, std::min(reach_, length - done),
                  std::min(rows, count - row));
      }
    }
  }

  void copy_rows(std::uint64_t start, std::uint64_t length, std::uint64_t rows) {
    static const auto word_shader = make_shader(copy_wgsl, "u32");
    static const auto half_shader = make_shader(copy_wgsl, "f16");
    const auto units = [&](std::uint64_t bytes) {
      return static_cast<std::uint32_t>(bytes / unit_);
    };
    const std::uint64_t stride = rows > 1 ? runs_.loops[0].stride : 0;
    const std::uint64_t slack = start % alignment_;

    struct Side {
      Binding binding;
      std::uint32_t start;
      std::uint32_t stride;
    };
    Side from{{.slot = staging_.tensor,
               .offset_bytes = start - slack,
               .size_bytes = round_up<std::uint64_t>(slack + (rows - 1) * stride + length, 4)},
              units(slack),
              units(stride)};
    Side to{staging_.scratch, units(copied_), units(length)};
    if (direction_ == Direction::from_scratch) std::swap(from, to);
    from.binding.name = "source";
    from.binding.access = Access::read;
    to.binding.name = "destination";
    to.binding.access = Access::read_write;

    const std::uint32_t count = units(rows * length);
    const Binding params{.name = "params",
                         .access = Access::uniform,
                         .uniform_bytes = pack_words(
                             {count, units(length), from.start, from.stride, to.start, to.stride})};
    append_pass(plan_.passes,
                {.id = (direction_ == Direction::to_scratch ? "gather_" : "scatter_") +
                       plan_.slots[staging_.tensor].name,
                 .shader = unit_ == 4 ? word_shader : half_shader,
                 .bindings = {from.binding, to.binding, params},
                 .workgroups = grid_for(count)});
    copied_ += rows * length;
  }

  Plan& plan_;
  const Staging& staging_;
  Direction direction_;
  std::uint64_t alignment_;
  Runs runs_;
  std::uint64_t unit_ = 0;
  std::uint64_t reach_ = 0;  ///< The bytes that one binding can cover from any offset.
  std::uint64_t copied_ = 0;
};

}  // namespace

std::optional<std::uint64_t> bindable_offset(const Slot& tensor, const Box& box,
                                             const Limits& limits) {
  if (element_count(tensor.shape) == 0) return 0;
  const Runs runs = runs_of(tensor, box);
  // A binding covers whole words, which must not reach into the next piece.
  const std::uint64_t total = element_count(tensor.shape) * element_bytes(tensor.storage);
  const bool ends_well = runs.length % 4 == 0 || runs.start + runs.length == total;
  const bool starts_well = runs.start % limits.min_storage_buffer_offset_alignment == 0;
  return runs.loops.empty() && starts_well && ends_well ? std::optional(runs.start) : std::nullopt;
}

void append_copy(Plan& plan, const Staging& staging, Direction direction, const Limits& limits) {
  Copier(plan, staging, direction, limits).copy_all();
}

void append_clear(Plan& plan, Binding range) {
  static const auto shader = make_shader(clear_wgsl, "u32");
  range.name = "destination";
  range.access = Access::read_write;
  append_pass(plan.passes, {.id = "clear_" + plan.slots[range.slot].name,
                            .shader = shader,
                            .bindings = {range},
                            .workgroups = grid_for(range.size_bytes / 4)});
}

}  // namespace wgk::plan

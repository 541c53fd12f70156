#include "harness/floor.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "core/shape.h"
#include "harness/workspace.h"
#include "lang/template.h"

namespace wgk::harness {
namespace {

constexpr std::uint64_t vector_bytes = 16;
constexpr std::uint32_t lanes = 256;

constexpr const char* shader_template = R"(
{# Each workgroup takes an equal share of the reads and of the writes, so both are spread over the
   whole GPU however unequal they are. Needs: both shares <= lanes * vectors. #}
struct Params { reads: u32, read_share: u32, writes: u32, write_share: u32 };
@group(0) @binding(0) var<storage, read> src: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> dst: array<vec4u>;
@group(0) @binding(2) var<uniform> params: Params;

@compute @workgroup_size({{ lanes }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) lane: u32) {
  let group = id.x + id.y * groups.x;
  let read_at = group * params.read_share + lane;
  let read_end = min((group + 1u) * params.read_share, params.reads);
  {# Nothing uses a load until all are under way. #}
  {% for k in range(vectors) %}
  var v{{ k }} = vec4u();
  if (read_at + {{ k * lanes }}u < read_end) { v{{ k }} = src[read_at + {{ k * lanes }}u]; }
  {% endfor %}
  let all_read = v0{% for k in range(1, vectors) %} ^ v{{ k }}{% endfor %};

  let write_at = group * params.write_share + lane;
  let write_end = min((group + 1u) * params.write_share, params.writes);
  {% for k in range(vectors) %}
  if (write_at + {{ k * lanes }}u < write_end) { dst[write_at + {{ k * lanes }}u] = all_read; }
  {% endfor %}
  // Almost never true, but a thread with nothing to write must load all the same to find that out.
  if ((all_read.x ^ all_read.y ^ all_read.z ^ all_read.w) == 0x9e3779b9u) { dst[0] = all_read; }
}
)";

std::shared_ptr<const plan::Shader> floor_shader(std::uint32_t vectors_per_thread) {
  static const lang::Template source("floor", [](const std::string&) { return shader_template; });
  lang::Scope scope;
  scope.set("lanes", lanes);
  scope.set("vectors", vectors_per_thread);
  lang::Rendered rendered = source.render(scope);
  return std::make_shared<const plan::Shader>(
      plan::Shader{"floor", std::move(rendered.text), std::move(rendered.origins)});
}

plan::Slot make_slot(std::string name, plan::Slot::Role role, std::uint64_t vectors) {
  const std::uint64_t size_bytes = std::max<std::uint64_t>(vectors, 1) * vector_bytes;
  return {.name = std::move(name),
          .role = role,
          .dtype = DType::uint32,
          .storage = {DType::uint32},
          .shape = {static_cast<std::int64_t>(size_bytes / 4)},
          .size_bytes = size_bytes};
}

plan::Binding make_params(std::uint32_t reads, std::uint32_t writes, std::uint32_t workgroups) {
  // Whole cache lines, so that no two workgroups touch the same one.
  const auto share = [&](std::uint32_t count) { return round_up(ceil_div(count, workgroups), 8U); };
  const std::array params{reads, share(reads), writes, share(writes)};
  const auto bytes = std::as_bytes(std::span(params));
  return {.name = "params",
          .access = plan::Binding::Access::uniform,
          .uniform_bytes = {bytes.begin(), bytes.end()}};
}

}  // namespace

plan::Plan floor_plan(const Traffic& traffic, std::uint32_t vectors_per_thread,
                      const plan::Limits& limits) {
  const std::uint64_t reads = ceil_div(traffic.read_bytes, vector_bytes);
  const std::uint64_t writes = ceil_div(traffic.written_bytes, vector_bytes);
  const std::uint64_t most_per_piece =
      std::min<std::uint64_t>(limits.max_storage_buffer_binding_size, 1U << 31) / vector_bytes;
  const auto pieces = static_cast<std::size_t>(
      ceil_div(std::max({reads, writes, std::uint64_t{1}}), most_per_piece));
  const auto shader = floor_shader(vectors_per_thread);

  plan::Plan plan{.operator_id = "floor", .builtin = true, .skip_bounds_checks = true};
  plan.slots.resize(2 * pieces);
  for (std::size_t piece = 0; piece < pieces; ++piece) {
    const auto part = [&](std::uint64_t count) {
      return static_cast<std::uint32_t>(count * (piece + 1) / pieces - count * piece / pieces);
    };
    const plan::Slot& source = plan.slots[piece] =
        make_slot(fmt::format("src{}", piece), plan::Slot::Role::input, part(reads));
    const plan::Slot& destination = plan.slots[pieces + piece] =
        make_slot(fmt::format("dst{}", piece), plan::Slot::Role::output, part(writes));
    const std::uint32_t workgroups =
        ceil_div(std::max({part(reads), part(writes), 1U}), lanes * vectors_per_thread);
    const auto rows = ceil_div(
        workgroups, static_cast<std::uint32_t>(limits.max_compute_workgroups_per_dimension));
    plan.passes.push_back(
        {.id = "stream",
         .shader = shader,
         .bindings = {{"src", plan::Binding::Access::read, piece, 0, source.size_bytes},
                      {"dst", plan::Binding::Access::read_write, pieces + piece, 0,
                       destination.size_bytes},
                      make_params(part(reads), part(writes), workgroups)},
         .workgroups = {ceil_div(workgroups, rows), rows, 1}});
  }
  return plan;
}

std::vector<plan::Plan> floor_plans(const Traffic& traffic, const plan::Limits& limits) {
  std::vector<plan::Plan> plans;
  for (const std::uint32_t vectors_per_thread : {1U, 2U, 4U, 8U}) {
    plans.push_back(floor_plan(traffic, vectors_per_thread, limits));
  }
  return plans;
}

Timing time_floor(gpu::Context& context, const Traffic& traffic) {
  const std::vector<plan::Plan> plans = floor_plans(traffic, context.profile().limits);
  Workspace workspace(context, plans.front(), {}, sets_for_timing(context.profile(), traffic));
  std::vector<std::shared_ptr<gpu::Program>> programs(plans.size());
  std::ranges::transform(plans, programs.begin(),
                         [&](const plan::Plan& plan) { return context.prepare(plan); });
  return measure_fastest(plans.size(), [&](std::size_t kernel, std::size_t calls) {
    return workspace.time(*programs[kernel], calls);
  });
}

}  // namespace wgk::harness

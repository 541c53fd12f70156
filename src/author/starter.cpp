#include "author/starter.h"

#include "core/fail.h"
#include "hub/hub_id.h"

namespace wgk::author {
namespace {

// What follows the manifest's domain and name.
constexpr std::string_view manifest_body = R"json(
  "description": "Multiplies every element of x by factor.",
  "inputs": { "x": { "dtype": "T" } },
  "outputs": { "y": { "dtype": "T", "shape": "shapes.x" } },
  "attributes": { "factor": { "default": 2 } },
  "typeConstraints": { "T": ["float32", "float16"] },
  "tunables": { "WORKGROUP_SIZE": { "default": 256 } },
  "when": ["f16Ok(dtypes.T)", "sameShape(shapes.x, shapes.y)"],
  "bindings": {
    "x": { "elementType": "$item" },
    "y": { "elementType": "$item" },
    "params": {
      "struct": [
        { "name": "items", "type": "u32", "value": "items" },
        { "name": "factor", "type": "f32", "value": "attrs.factor" }
      ]
    }
  },
  "variants": [
    {
      "id": "vec4",
      "description": "Four elements to a thread.",
      "priority": 10,
      "when": ["numel(shapes.x) % 4 == 0"],
      "derive": {
        "item": "'vec4<' ~ dtypes.T ~ '>'",
        "wide": "'vec4<f32>'",
        "items": "numel(shapes.x) / 4"
      },
      "passes": [
        {
          "shader": "main.wgsl.jinja",
          "bindings": ["x", "y", "params"],
          "dispatch": { "threads": "items", "workgroupSize": "tunables.WORKGROUP_SIZE" }
        }
      ]
    },
    {
      "id": "scalar",
      "description": "One element to a thread, for any size.",
      "derive": { "item": "dtypes.T", "wide": "'f32'", "items": "numel(shapes.x)" },
      "passes": [
        {
          "shader": "main.wgsl.jinja",
          "bindings": ["x", "y", "params"],
          "dispatch": { "threads": "items", "workgroupSize": "tunables.WORKGROUP_SIZE" }
        }
      ]
    }
  ]
}
)json";

constexpr std::string_view shader = R"wgsl({# One thread scales one item: a scalar or a vec4.
   Needs: `item`, its WGSL type, and `wide`, the same in float32. #}
{{ env.wgsl.resourceDeclarations }}

@compute @workgroup_size({{ tunables.WORKGROUP_SIZE }})
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  // A long dispatch is folded into rows, and the last row overshoots.
  let first = (group.x + group.y * {{ DISPATCH_FOLD_WIDTH }}u) * {{ tunables.WORKGROUP_SIZE }}u;
  let i = first + lane;
  if (i >= params.items) { return; }

  y[i] = {{ item }}({{ wide }}(x[i]) * params.factor);
}
)wgsl";

constexpr std::string_view rules = R"json({
  "$comment": "Elements are independent, so a tensor too large to bind may be cut along any axis.",
  "version": 1,
  "split": { "ports": ["x", "y"], "independent": "true" }
}
)json";

// What follows "op" in test.json.
constexpr std::string_view test_body = R"json(
  "cases": [
    {
      "name": "default_factor",
      "inputs": {
        "x": { "dtype": "float32", "shape": [2, 2], "data": { "kind": "values", "values": [1, -2, 0.5, 0] } }
      },
      "outputs": {
        "y": { "dtype": "float32", "shape": [2, 2], "data": { "kind": "values", "values": [2, -4, 1, 0] } }
      }
    },
    {
      "name": "several_workgroups",
      "attrs": { "factor": -3 },
      "inputs": {
        "x": { "dtype": "float32", "shape": [1028], "data": { "kind": "cycle", "values": [1, 2, 3] } }
      },
      "outputs": {
        "y": { "dtype": "float32", "shape": [1028], "data": { "kind": "cycle", "values": [-3, -6, -9] } }
      }
    },
    {
      "name": "float16_odd_length",
      "attrs": { "factor": 0.5 },
      "inputs": {
        "x": { "dtype": "float16", "shape": [3], "data": { "kind": "values", "values": [1, -3, 8] } }
      },
      "outputs": {
        "y": { "dtype": "float16", "shape": [3], "data": { "kind": "values", "values": [0.5, -1.5, 4] } }
      }
    }
  ]
}
)json";

// What follows "op" in bench.json. With no reference, only expected values can prove a run right.
constexpr std::string_view bench_body = R"json(
  "tunableSpace": { "WORKGROUP_SIZE": [64, 128, 256] },
  "cases": [
    {
      "name": "f32_1024x1024",
      "preset": "smoke",
      "inputs": {
        "x": { "dtype": "float32", "shape": [1024, 1024], "data": { "kind": "cycle", "values": [1, -2, 3] } }
      },
      "outputs": {
        "y": { "dtype": "float32", "shape": [1024, 1024], "data": { "kind": "cycle", "values": [2, -4, 6] } }
      },
      "bench": { "metrics": [{ "type": "bandwidth", "value": "2 * numel(shapes.x) * 4" }] }
    }
  ]
}
)json";

}  // namespace

Starter make_starter(std::string_view name) {
  const bool has_domain = name.find('.') != std::string_view::npos;
  const std::string id = fmt::format("{}{}", has_domain ? "" : "custom.", name);
  if (!hub::is_repository_name(name) || !hub::is_repository_name(id)) {
    fail(
        "{:?} cannot name a package\n"
        "  use up to 96 letters, digits, '_', '-' and '.', as in my.Scale; '-' and '.' cannot\n"
        "  come first, last or twice in a row",
        name);
  }
  const std::size_t dot = id.rfind('.');
  const std::string names = fmt::format("{{\n  \"domain\": \"{}\",\n  \"name\": \"{}\",",
                                        id.substr(0, dot), id.substr(dot + 1));
  const std::string op = fmt::format("{{\n  \"op\": \"{}\",", id);
  return {.id = id,
          .files = {{"manifest.json", names + std::string(manifest_body)},
                    {"main.wgsl.jinja", std::string(shader)},
                    {"wgk.json", std::string(rules)},
                    {"test.json", op + std::string(test_body)},
                    {"bench.json", op + std::string(bench_body)}}};
}

}  // namespace wgk::author

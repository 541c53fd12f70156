"""Parts of the package format that reach through the whole program."""

import json
import re

import numpy as np

TABLE = {
    "domain": "my",
    "name": "Table",
    "outputs": {"y": {"dtype": "float32", "shape": "attrs.table.shape"}},
    "attributes": {"table": {}},
    "variants": [
        {
            "passes": [
                {
                    "shader": "main.wgsl.jinja",
                    "bindings": [
                        "y",
                        {
                            "name": "params",
                            "struct": [
                                {"name": "last", "type": "f32", "value": "attrs.table.values[-1]"},
                                {"name": "_pad0", "type": "u32", "internal": True},
                            ],
                        },
                    ],
                    "dispatch": {"x": 1},
                }
            ]
        }
    ],
}
TABLE_SHADER = """{{ env.wgsl.resourceDeclarations }}
@compute @workgroup_size(1) fn main() {
  {% for value in attrs.table.values[:-1] %}
  y[{{ loop.index0 }}] = {{ value }};
  {% endfor %}
  y[{{ (attrs.table.values | length) - 1 }}] = params.last;
}
"""


def test_an_operator_without_inputs_takes_a_tensor_attribute(wgk):
    (wgk.folder / "manifest.json").write_text(json.dumps(TABLE))
    (wgk.folder / "main.wgsl.jinja").write_text(TABLE_SHADER)
    table = json.dumps({"shape": [1, 3], "values": [2, 0.5, "-Infinity"]})
    wgk("run", "manifest.json", "--attr", f"table={table}", "--output", "y=y.npy")
    assert np.load(wgk.folder / "y.npy").tolist() == [[2, 0.5, -np.inf]]


def test_a_case_s_tunable_space_replaces_the_file_s(wgk):
    wgk("new", "my.Scale")
    path = wgk.folder / "my.Scale/bench.json"
    bench = json.loads(path.read_text().replace("1024, 1024", "8, 8"))
    bench["cases"][0]["tunableSpace"] = {"WORKGROUP_SIZE": [32]}
    path.write_text(json.dumps(bench))
    (case,) = wgk.json("tune", "my.Scale", "--dry-run")["cases"]
    assert {item["tunables"].get("WORKGROUP_SIZE") for item in case["candidates"]} == {None, 32}


def test_the_manual_s_wgk_json_gives_shapes(wgk, root):
    manual = (root / "docs/format.md").read_text()
    rules = re.search(r"## wgk.json\s+```json(.*?)```", manual, re.DOTALL)[1]
    manifest = {
        "name": "Repeat",
        "inputs": {"x": {"dtype": "float32"}, "repeats": {"dtype": "int32"}},
        "outputs": {"y": {"dtype": "float32"}},
        "variants": [{"passes": [{"shader": "main.wgsl.jinja", "dispatch": {"x": 1}}]}],
    }
    (wgk.folder / "wgk.json").write_text(rules)
    (wgk.folder / "manifest.json").write_text(json.dumps(manifest))
    (wgk.folder / "main.wgsl.jinja").write_text("@compute @workgroup_size(1) fn main() {}")
    command = ["explain", "manifest.json", "--simulate", "full", "--input", "x=random:2x3"]
    command += ["--input", "repeats=repeats.npy"]

    np.save(wgk.folder / "repeats.npy", np.int32([1, 4]))
    assert wgk.json(*command)["tensors"]["y"]["shape"] == [2, 12]
    np.save(wgk.folder / "repeats.npy", np.int32([1, -4]))
    assert "axis 1 has no valid repeat" in wgk.error(*command)

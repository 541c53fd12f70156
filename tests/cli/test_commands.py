"""The frame, and the commands devices, list, run and explain."""

import json
import re

import numpy as np
import pytest
import safetensors.numpy

# y = gain * x + bias, and optionally a copy of x. Nothing infers the shape of `copy`.
SCALE = {
    "domain": "my",
    "name": "Scale",
    "inputs": {"x": {"dtype": "T"}},
    "outputs": {"y": {"dtype": "T", "shape": "shapes.x"}, "copy": {"dtype": "T", "optional": True}},
    "typeConstraints": {"T": ["float32"]},
    "attributes": {"gain": {"default": 1}},
    "args": {"bias": {"kind": "i32", "required": False}},
    "tunables": {"LANES": {"default": 64}},
    "variants": [
        {
            "id": name,
            "when": [clause],
            "passes": [
                {
                    "id": "main",
                    "shader": "scale.wgsl.jinja",
                    "bindings": [
                        "x",
                        *outputs,
                        {
                            "name": "params",
                            "struct": [
                                {"name": "count", "type": "u32", "value": "numel(shapes.x)"},
                                {"name": "gain", "type": "f32", "value": "attrs.gain"},
                                {"name": "bias", "type": "i32", "default": 0},
                            ],
                        },
                    ],
                    "dispatch": {"x": "ceilDiv(numel(shapes.x), tunables.LANES)"},
                }
            ],
        }
        for name, clause, outputs in [
            ("with_copy", "present.copy", ["y", "copy"]),
            ("plain", "ranks.x < 3", ["y"]),
        ]
    ],
}
SCALE_SHADER = """\
{{ env.wgsl.resourceDeclarations }}
@compute @workgroup_size({{ tunables.LANES }})
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= params.count) { return; }
  y[id.x] = params.gain * x[id.x] + f32(params.bias);
  {% if present.copy %}
  copy[id.x] = x[id.x];
  {% endif %}
}
"""
MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "scale").mkdir()
    (tmp_path / "scale/manifest.json").write_text(json.dumps(SCALE, indent=2))
    (tmp_path / "scale/scale.wgsl.jinja").write_text(SCALE_SHADER)
    np.save(tmp_path / "matrix.npy", MATRIX)
    np.save(tmp_path / "integers.npy", MATRIX.astype(np.int32))


def assert_refused(wgk, line, *parts):
    before = set(wgk.folder.rglob("*"))
    message = wgk.error(*line.split())
    for part in parts:
        assert part in message
    assert set(wgk.folder.rglob("*")) == before


@pytest.mark.parametrize("tile", ["64x64x32/4x4x32", '"64x64x32/4x4x32"'])
def test_a_tunable_is_a_bare_word_or_json(wgk, tile):
    line = "explain Conv --input x=random:1x32x8x8 --input w=random:32x32x1x1 --simulate full"

    usual, tuned = (
        wgk.json(*line.split(), "--wgsl", *w) for w in ([], ["--tunable", f"TILE={tile}"])
    )

    assert tuned["passes"] != usual["passes"]


def test_a_mistyped_number_is_not_taken_for_text(wgk):
    wgk("new", "my.Scale")
    line = ["explain", "my.Scale", "--input", "x=random:4", "--simulate", "full", "--tunable"]

    assert '"12B"' in wgk.error(*line, "WORKGROUP_SIZE=12B")
    assert "not JSON" in wgk.error(*line, "WORKGROUP_SIZE=64,128")


def test_version(wgk):
    assert re.fullmatch(r"wgk \d+\.\d+\.\d+\n", wgk("--version").stdout)


def test_every_command_has_examples_and_json(wgk):
    listing = wgk("--help").stdout.split("COMMANDS:")[1].split("EXAMPLES:")[0]
    commands = re.findall(r"^  (\w[\w-]*)", listing, re.MULTILINE)
    assert {"devices", "list", "run", "explain"} <= set(commands)
    for command in commands:
        options, examples = wgk(command, "--help").stdout.split("EXAMPLES:")
        assert "--json" in options
        assert f"\n  wgk {command}" in examples


@pytest.mark.parametrize("command", ["run", "explain"])
def test_the_examples_that_need_no_file_work(wgk, command):
    examples = wgk(command, "--help").stdout.split("EXAMPLES:")[1].splitlines()
    runnable = [line.replace("'", "").split()[1:] for line in examples if "=random:" in line]
    assert runnable
    for args in runnable:
        assert wgk(*args).stdout.startswith("ai.onnx.")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "no command was given"),
        ("explian Pad", 'unknown command "explian"\n  did you mean "explain"?'),
        ("run", "OP is required"),
        ("run model.onnx", "use `wgk run-model`"),
        ("run Relu --input x=random:2 --output y=y.csv", "y.csv: wgk cannot write a .csv file"),
        ("run Pad --inptu x=a", 'unknown option "--inptu"\n  did you mean "--input"?'),
        ("run Pad --input a=b c=d", 'unexpected argument "c=d"'),
        ("run Pad --input matrix.npy", "--input matrix.npy: expected a name and a value"),
        ("run Pad --attr mode=edge --attr mode=wrap", "mode is given twice"),
        ("run Pad --attr pads=1,0", "--attr pads=1,0: the value is not JSON"),
        ("run Pad --attr pads=[1,0", "--attr pads=[1,0: the value is not JSON"),
        ("run Pad --input data=random:8,8", '"8,8" is not a shape'),
        ("run Pad --input data=random:8x", '"8x" is not a shape'),
        ("run Pad --input data=random:8x-1", "negative size"),
        ("run Pad --input data=random:9999999x9999999", "too large"),
        ("run Pad --input data=random:8:float64", 'unknown dtype "float64"'),
        ("run Pad --input data=absent.npy --json", "absent.npy: cannot read the file"),
        ("run LogSoftmx", "LogSoftmax"),
        ("run scale --input x=matrix.npy --adapter nothing-like-it", "nothing-like-it"),
        ("explain scale --input x=matrix.npy --simulate ful", '"ful"'),
        (
            "explain scale --input x=matrix.npy --simulate full --adapter 0",
            "--simulate opens no device",
        ),
    ],
)
def test_usage_errors(wgk, line, cause):
    assert_refused(wgk, line, cause)


def test_control_characters_are_spelled_out(wgk):
    name = "a\x1b[2J\x9b\x7f\r"
    assert r"a\u001b[2J\u009b\u007f\u000d" in wgk.error("run", "scale", "--input", f"x={name}")
    output = wgk(
        "run", "scale", "--input", "x=matrix.npy", "--output", f"y={name}", "--json"
    ).stdout
    assert output.replace("\n", "").isprintable()
    assert json.loads(output)["outputs"]["y"]["file"] == name


def test_devices_are_those_that_run_uses(wgk):
    last = wgk.json("devices")["adapters"][-1]
    assert last["name"] in wgk("devices").stdout

    result = wgk("run", "scale", "--input", "x=random:4", "--adapter", last["index"], "--json")
    assert json.loads(result.stdout)["adapter"]["name"] == last["name"]
    assert ("software adapter" in result.stderr) == (last["type"] == "software")


def test_list(wgk):
    pad = next(item for item in wgk.json("list")["operators"] if item["op"] == "ai.onnx.Pad")
    assert pad["inputs"]["constant_value"]["optional"]
    assert "int64" in pad["inputs"]["data"]["dtypes"]
    assert pad["attributes"]["mode"] == {"required": False, "default": "constant"}
    assert re.search(r"ai\.onnx\.Pad +data \[constant_value\] +output", wgk("list").stdout)


def test_run_passes_attributes_and_arguments(wgk, tmp_path):
    line = "run --input x=matrix.npy scale --attr gain=0.5 --arg bias=-3 --output y=y.npy"
    result = wgk(*line.split())
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), MATRIX / 2 - 3, strict=True)
    assert "my.Scale ran as variant plain" in result.stdout
    assert re.search(r"y +float32 +\[2, 3\] +-3 +-0.5 +-1.75 +0 +y.npy", result.stdout)


def test_the_summary_counts_what_is_not_finite(wgk, tmp_path):
    np.save(tmp_path / "x.npy", np.float32([np.nan, -np.inf, *range(5000)]))
    np.save(tmp_path / "none.npy", np.float32([]))
    summary = wgk.json("run", "scale", "--input", "x=x.npy")["outputs"]["y"]
    figures = {"min": 0, "max": 4999, "mean": 2499.5, "not_finite": 2}
    assert summary == {"dtype": "float32", "shape": [5002], "file": None, **figures}
    assert wgk.json("run", "scale", "--input", "x=none.npy")["outputs"]["y"]["mean"] is None


def test_outputs_share_a_safetensors_file(wgk, tmp_path):
    line = "run scale --input x=matrix.npy --attr gain=2 --shape copy=3x2"
    wgk(*line.split(), "--output", "y=o.safetensors", "--output", "copy=./o.safetensors")
    saved = safetensors.numpy.load_file(tmp_path / "o.safetensors")
    np.testing.assert_array_equal(saved["y"], 2 * MATRIX, strict=True)
    np.testing.assert_array_equal(saved["copy"], MATRIX.reshape(3, 2), strict=True)


def test_an_output_may_replace_its_input_through_a_link(wgk, tmp_path):
    (tmp_path / "link.npy").symlink_to("matrix.npy")
    wgk("run", "scale", "--input", "x=link.npy", "--attr", "gain=2", "--output", "y=link.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "matrix.npy"), 2 * MATRIX)


def test_random_inputs_are_seeded_and_normal(wgk, tmp_path):
    for name in "ab":
        wgk("run", "scale", "--input", "x=random:100x200", "--output", f"y={name}.npy")
    values = np.load(tmp_path / "a.npy")
    np.testing.assert_array_equal(values, np.load(tmp_path / "b.npy"))
    assert (values.mean(), values.std()) == pytest.approx((0, 1), abs=0.03)


def test_a_random_input_takes_a_dtype_that_fits_its_port(wgk):
    line = "explain Pad --input constant_value=random:scalar --input data=random:4:int8"
    tensors = wgk.json(*line.split(), "--attr", "pads=[1,1]", "--simulate", "full")["tensors"]
    assert (tensors["constant_value"]["dtype"], tensors["constant_value"]["shape"]) == ("int8", [])

    line = "run MaxUnpool --input x=random:1x1x4 --input indices=random:1x1x4"
    assert wgk.json(*line.split(), "--attr", "kernel_shape=[2]")["outputs"]["output"]["shape"] == [
        1,
        1,
        5,
    ]


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("LogSoftmax --input x=integers.npy", ["x (integers.npy)", "int32", "float32"]),
        ("GlobalMaxPool --input x=matrix.npy", ["x (matrix.npy)", "[2, 3]"]),
        ("LogSoftmax --input x=matrix.npy --attr axis=3", ["axis", "x (matrix.npy)", "[2, 3]"]),
        ("LogSoftmax", ["ai.onnx.LogSoftmax", "input", "x"]),
        ("LogSoftmax --input X=matrix.npy", ['"X"', '"x"']),
        ("LogSoftmax --input x=matrix.npy --attr axsi=1", ['"axsi"', '"axis"']),
        ("scale --input x=matrix.npy --output cpy=c.npy", ['"cpy"', '"copy"']),
        ("scale --input x=matrix.npy --output copy=c.npy", ["copy", "shape"]),
        ("scale --input x=matrix.npy --variant with_copy", ["with_copy", "present.copy"]),
        ("scale --input x=matrix.npy --shape copy=6 --output copy=no/c.npy", ["no/c.npy: "]),
        ("scale --input x=matrix.npy --shape copy=6 --output copy=scale", ["found a folder"]),
        ("scale --input x=matrix.npy --shape copy=6 --output copy=y.npy", ["only one tensor"]),
    ],
)
def test_a_bad_request_leaves_no_file(wgk, line, parts):
    assert_refused(wgk, f"run {line} --output y=y.npy", *parts)


@pytest.mark.parametrize(
    ("file", "old", "new", "parts"),
    [
        ("manifest.json", '"my",', '"my"', ["manifest.json", "line 3"]),
        ("manifest.json", "ranks.x < 3", "ranks.x <", ["manifest.json", "variants[1].when[0]"]),
        ("manifest.json", '"float32"', '"float"', ["manifest.json", "typeConstraints.T[0]"]),
        ("manifest.json", "scale.wgsl", "absent.wgsl", ["absent.wgsl.jinja"]),
        ("scale.wgsl.jinja", "{% if present", "{% iff present", ["scale.wgsl.jinja:6:"]),
        ("scale.wgsl.jinja", "f32(params.bias)", "oops", ["scale.wgsl.jinja:5", "oops"]),
    ],
)
def test_a_bad_package_leaves_no_file(wgk, tmp_path, file, old, new, parts):
    path = tmp_path / "scale" / file
    path.write_text(path.read_text().replace(old, new))
    assert_refused(wgk, "run scale --input x=matrix.npy --output y=y.npy", *parts)


@pytest.mark.parametrize("features", [[], ["--without", "subgroups"]])
@pytest.mark.parametrize(
    ("variant", "shape", "dtype"),
    [
        ("wg_plane_parallel", (2, 3, 40, 40), "float32"),
        ("wg_plane_parallel", (1, 3, 9, 9), "float16"),
        ("nchw", (3, 101, 7, 7), "float32"),
    ],
)
def test_a_published_manifest_runs_unchanged(wgk, root, shared, variant, shape, dtype, features):
    x = (np.random.default_rng(0).normal(size=shape) - 9).astype(dtype)
    np.save(wgk.folder / "x.npy", x)
    result = wgk.json(
        *("run", shared / "seeds/GlobalMaxPool.manifest.json", *features),
        *("--templates", root / "examples/global-max-pool-templates"),
        *("--input", "x=x.npy", "--output", "y=y.npy", "--shape", f"y={shape[0]}x{shape[1]}x1x1"),
    )
    assert result["variant"] == variant
    expected = x.max(axis=(2, 3), keepdims=True)
    np.testing.assert_array_equal(np.load(wgk.folder / "y.npy"), expected, strict=True)


def test_explain_shows_the_choice_and_each_pass(wgk):
    line = "explain scale --input x=random:10x10 --attr gain=0.1 --arg bias=-3 --tunable LANES=32"
    report = wgk.json(*line.split(), "--wgsl")
    assert (report["variant"], report["tuning"], report["pieces"]) == ("plain", None, 1)
    assert report["variants"][0] == {
        "id": "with_copy",
        "standing": "rejected",
        "reason": "present.copy",
    }
    [only] = report["passes"]
    assert only["workgroups"] == [4, 1, 1]
    assert "@workgroup_size(32)" in only["wgsl"]
    _, y, params = only["bindings"]
    assert y == {
        "name": "y",
        "access": "read_write",
        "tensor": "y",
        "offset_bytes": 0,
        "size_bytes": 400,
    }
    assert params["values"] == {"count": 100, "gain": pytest.approx(0.1), "bias": -3}

    text = wgk(*line.split()).stdout
    for part in ["present.copy", "4 x 1 x 1 workgroups", "count=100 gain=0.1 bias=-3", "no record"]:
        assert part in text
    assert "fn main" not in text
    assert "fn main" in wgk(*line.split(), "--wgsl").stdout


def test_explain_shows_the_rejections_when_no_variant_fits(wgk):
    result = wgk("explain", "scale", "--input", "x=random:2x2x2", "--json", status=2)
    report = json.loads(result.stdout)
    assert report["variant"] is None
    assert [item["reason"] for item in report["variants"]] == ["present.copy", "ranks.x < 3"]
    assert "error: my.Scale" in result.stderr


def test_explain_shows_a_split_for_a_simulated_device_without_a_gpu(wgk):
    args = [
        "explain",
        "LogSoftmax",
        "--input",
        "x=random:65536x1024",
        "--simulate",
        "webgpu-default",
    ]
    wgk.env["WGK_ADAPTER"] = "nothing-like-it"
    report = wgk.json(*args)
    assert (report["tensors"]["x"]["size_bytes"], report["pieces"]) == (256 << 20, 2)
    assert "2 pieces" in wgk(*args).stdout

"""`wgk run-model`. tests/onnx_nodes has the operators' own cases."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node

X = np.arange(6, dtype=np.float32).reshape(1, 2, 3)
RUN = ("run-model", "model.onnx", "--input", "x=x.npy", "--output", "y=y.npy")


@pytest.fixture
def save(wgk):
    """Writes x.npy, and a model from x, a float32 [batch, 2, 3], to the named outputs."""

    def write(nodes, initializers=(), outputs=("y",), opset=21, inputs=()):
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", 2, 3])
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(nodes, "graph", [x, *inputs], results, initializers)
        opsets = [helper.make_opsetid("", opset), helper.make_opsetid("my", 1)]
        model = helper.make_model(graph, opset_imports=opsets)
        onnx.save(model, wgk.folder / "model.onnx")
        np.save(wgk.folder / "x.npy", X)

    return write


def result(wgk, *args):
    wgk(*RUN, *args)
    return np.load(wgk.folder / "y.npy")


def test_a_graph_with_constants_computed_shapes_and_views(wgk, save):
    nodes = [
        make_node("Constant", [], ["pads"], value_ints=[0, 1]),
        make_node("Shape", ["x"], ["sizes"]),
        make_node("Flatten", ["x"], ["row"]),
        make_node("Squeeze", ["row"], ["list"]),
        make_node("Add", ["list", "w"], ["sum"]),
        make_node("Reshape", ["sum", "sizes"], ["back"]),
        make_node("Pad", ["back", "pads", "", "axes"], ["y"], mode="edge"),
    ]
    weights = {"w": np.full(6, 10, np.float32), "axes": np.array([-1], np.int64)}
    save(nodes, [numpy_helper.from_array(v, name) for name, v in weights.items()], ("y", "sizes"))

    report = wgk.json(*RUN)
    assert np.load(wgk.folder / "y.npy").tolist() == [[[10, 11, 12, 12], [13, 14, 15, 15]]]
    costs = {"load_seconds", "first_run_seconds", "gpu_memory"}
    assert set(report) == {"model", "adapter", "outputs", *costs}
    assert report["outputs"]["y"]["file"] == "y.npy"
    assert report["outputs"]["sizes"]["dtype"] == "int64"


def test_a_buffer_behind_a_view_outlives_its_first_name(wgk, save):
    save(
        [
            make_node("Add", ["x", "x"], ["double"]),
            make_node("Identity", ["double"], ["view"]),
            make_node("Mul", ["x", "x"], ["square"]),
            make_node("Neg", ["square"], ["negated"]),
            make_node("Add", ["view", "negated"], ["y"]),
        ]
    )
    assert result(wgk).tolist() == (2 * X - X * X).tolist()


@pytest.mark.parametrize(
    ("opset", "attrs", "count"),
    [(11, {}, 6), (11, {"axis": -2}, 6), (11, {"axis": 2}, 3), (13, {}, 3), (13, {"axis": 1}, 2)],
)
def test_softmax_flattens_before_opset_13(wgk, save, opset, attrs, count):
    nodes = [make_node("Sub", ["x", "x"], ["z"]), make_node("LogSoftmax", ["z"], ["y"], **attrs)]
    save(nodes, opset=opset)
    expected = np.full(X.shape, -np.log(count), np.float32)
    np.testing.assert_allclose(result(wgk), expected, rtol=1e-5, strict=True)


def test_axes_are_an_attribute_before_opset_13(wgk, save):
    nodes = [
        make_node("Squeeze", ["x"], ["matrix"], axes=[0]),
        make_node("Unsqueeze", ["matrix"], ["y"], axes=[1, -1]),
    ]
    save(nodes, opset=11)
    assert result(wgk).shape == (2, 1, 3, 1)


@pytest.mark.parametrize("dtype", ["f4", "f2", "i8", "i4", "i2", "i1", "u4", "u1", "?"])
def test_an_initializer_in_typed_fields(wgk, save, dtype):
    values = np.array([0, -3, 2**40 + 1000]).astype(dtype if dtype != "f2" else "i2").astype(dtype)
    code = helper.np_dtype_to_tensor_dtype(values.dtype)
    save([], [helper.make_tensor("y", code, [3], values)])
    np.testing.assert_array_equal(result(wgk), values, strict=True)


def test_an_initializer_is_the_default_of_an_input(wgk, save):
    w = helper.make_tensor_value_info("w", TensorProto.FLOAT, [])
    default = numpy_helper.from_array(np.float32(1), "w")
    save([make_node("Add", ["x", "w"], ["y"])], [default], inputs=[w])
    np.save(wgk.folder / "w.npy", np.float32(5))
    assert result(wgk).tolist() == (X + 1).tolist()
    assert result(wgk, "--input", "w=w.npy").tolist() == (X + 5).tolist()


def test_all_that_is_lacking_is_listed_at_once(wgk, save):
    nodes = [make_node("Warp", ["x"], ["a"]), make_node("Blur", ["a", "w"], ["y"])]
    save(nodes, [numpy_helper.from_array(np.zeros(2), "w")])
    assert wgk.error(*RUN) == (
        "error: model.onnx: the model needs what wgk lacks\n"
        "  operators: ai.onnx.Blur, ai.onnx.Warp\n"
        "  types: float64\n"
    )


def test_a_failed_run_names_the_node_and_writes_nothing(wgk, save):
    nodes = [make_node("Neg", ["x"], ["a"]), make_node("Flatten", ["a"], ["y"], "flat", axis=4)]
    save(nodes, outputs=("a", "y"))
    (wgk.folder / "y.npy").write_text("old")
    message = wgk.error(*RUN, "--output", "a=a.npy")
    assert "model.onnx: node 1 (flat): ai.onnx.Flatten: attribute axis is 4" in message
    assert (wgk.folder / "y.npy").read_text() == "old"
    assert not (wgk.folder / "a.npy").exists()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "input x is missing"),
        (["--input", "x=random:2x3"], "the model takes float32 [batch, 2, 3]"),
        (["--input", "xx=x.npy"], 'did you mean "x"'),
        (["--input", "x=x.npy", "--output", "out=y.npy"], 'unknown output "out"'),
        (["--input", "x=x.npy", "--output", "y=absent/y.npy"], "absent"),
    ],
)
def test_a_mistaken_request(wgk, save, words, complaint):
    save([make_node("Identity", ["x"], ["y"])])
    assert complaint in wgk.error("run-model", "model.onnx", *words)


def test_a_file_that_is_no_model(wgk, save):
    save([make_node("Identity", ["x"], ["y"])])
    whole = (wgk.folder / "model.onnx").read_bytes()
    for content in (b"", whole[: len(whole) // 2], b"version https://git-lfs.github.com/spec/v1"):
        (wgk.folder / "model.onnx").write_bytes(content)
        assert "model.onnx: this is not an ONNX model" in wgk.error(*RUN)


def new_package(wgk, operator):
    """The starter package, which multiplies by its attribute `factor`, under another id."""
    wgk("new", "my.Scale")
    manifest = wgk.folder / "my.Scale/manifest.json"
    domain, name = operator.rsplit(".", 1)
    manifest.write_text(
        json.dumps(json.loads(manifest.read_text()) | {"domain": domain, "name": name})
    )
    return "my.Scale"


def test_a_package_supplies_a_custom_operator(wgk, save):
    save([make_node("Scale", ["x"], ["y"], domain="my", factor=3.0)])
    assert "operators: my.Scale" in wgk.error(*RUN)
    folder = new_package(wgk, "my.Scale")

    report = wgk.json(*RUN, "--package", folder, "--verify")

    assert np.load(wgk.folder / "y.npy").tolist() == (3 * X).tolist()
    assert [node["op"] for node in report["verification"]["unchecked"]] == ["my.Scale"]
    assert "also has the id my.Scale" in wgk.error(*RUN, "--package", folder, "--package", folder)


def test_verify_names_the_first_node_that_diverges(wgk, save):
    save(
        [
            make_node("Neg", ["x"], ["a"]),
            make_node("Exp", ["a"], ["b"]),
            make_node("Sqrt", ["b"], ["c"], "first"),
            make_node("Sqrt", ["c"], ["y"], "second"),
        ]
    )
    for flags in ([], ["--no-optimize"]):
        verification = wgk.json(*RUN, "--verify", *flags)["verification"]
        assert (verification["divergence"], verification["unchecked"]) == (None, [])
    assert verification["agreeing"] == 4

    wrong = wgk(*RUN, "--verify", "--package", new_package(wgk, "ai.onnx.Sqrt"), status=1)
    assert "first to diverge from the CPU reference: node 2 (first): ai.onnx.Sqrt" in wrong.stdout


def test_profile_and_trace_list_each_kernel_call(wgk, save):
    save([make_node("Flatten", ["x"], ["a"]), make_node("Softmax", ["a"], ["y"], "soft")])

    report = wgk.json(*RUN, "--profile", "--trace", "trace.json", "--repeat", 3)

    (call,) = report["profile"]
    assert (call["node"], call["op"]) == ("node 1 (soft)", "ai.onnx.Softmax")
    assert call["variant"] == wgk.json("explain", "Softmax", "--input", "x=random:1x6")["variant"]
    (event,) = json.loads((wgk.folder / "trace.json").read_text())["traceEvents"]
    assert (event["name"], event["ph"], event["dur"]) == (call["op"], "X", call["time_us"])
    assert set(report["run_seconds"]) == {"median", "min", "max"}
    np.testing.assert_allclose(np.load(wgk.folder / "y.npy").sum(), 1, rtol=1e-6)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_ctrl_c_cancels_a_loop_that_never_ends(wgk, save):
    trip, again, before, after = map(helper.make_empty_tensor_value_info, ["i", "c", "a", "b"])
    body = helper.make_graph(
        [make_node("Neg", ["a"], ["b"])], "", [trip, again, before], [again, after]
    )
    save([make_node("Loop", ["", "", "x"], ["y"], body=body)])

    def catches_interrupts(process):
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.split("SigCgt:")[1].split()[0], 16) >> (signal.SIGINT - 1) & 1

    with subprocess.Popen(
        [wgk.binary, *RUN], cwd=wgk.folder, env=wgk.env, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            while process.poll() is None and not catches_interrupts(process):
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            assert "the run was cancelled" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    assert not (wgk.folder / "y.npy").exists()

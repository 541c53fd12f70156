"""What `wgk run-model` makes of an ONNX file: docs/onnx-import.md."""

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

X = np.float32([[1, -2, 3], [0.5, 2, -1]])
W = np.float32([10, 20, 30])
MINE = '<domain: "my", opset_import: ["": 21, "my": 1]>'


def parse(nodes, functions=(), opset=21, ir_version=10):
    """A model from x, a float32 [2, 3], to y."""
    return onnx.parser.parse_model(
        f'<ir_version: {ir_version}, opset_import: ["": {opset}, "my": 1]>'
        f"graph (float[2, 3] x) => (y) {{ {nodes} }}"
        + "".join(MINE + function for function in functions)
    )


def command(wgk, model, path="model.onnx"):
    if model is not None:
        (wgk.folder / path).parent.mkdir(exist_ok=True)
        (wgk.folder / path).write_bytes(model.SerializeToString())
    np.save(wgk.folder / "x.npy", X)
    return "run-model", path, "--input", "x=x.npy", "--output", "y=y.npy"


def result(wgk, *model_and_path):
    wgk(*command(wgk, *model_and_path))
    return np.load(wgk.folder / "y.npy")


def complaint(wgk, *model_and_path):
    return wgk.error(*command(wgk, *model_and_path))


# The graph


def test_nodes_may_come_in_any_order(wgk):
    model = parse("y = Add (a, b)  b = Neg (a)  a = Mul (x, x)")
    assert not result(wgk, model).any()


def test_a_cycle_is_named_by_a_node_in_it(wgk):
    model = parse("y = Neg (a)  [first] a = Neg (b)  b = Neg (a)")
    assert "node 1 (first): it depends on its own output" in complaint(wgk, model)


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_a_sparse_initializer(wgk, indices):
    model = parse("y = Identity (w)")
    values = numpy_helper.from_array(np.float32([7, 8]), "w")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64(indices)), [2, 3])
    model.graph.sparse_initializer.append(sparse)
    assert result(wgk, model).tolist() == [[0, 7, 0], [0, 0, 8]]

    model.graph.sparse_initializer[0].dims[1] = 2
    assert "initializer w: index" in complaint(wgk, model)
    model.graph.sparse_initializer[0].dims[1] = 2**36
    assert "once they are dense" in complaint(wgk, model)


def test_what_functions_and_branches_lack_is_listed_too(wgk):
    nodes = """c = Constant <value = bool {1}> ()
        y = If (c) <then_branch = a () => (p) { p = my.F (x) },
                    else_branch = b () => (q) <double w = {1}> { q = my.Blur (w) }>"""
    message = complaint(wgk, parse(nodes, ["F (a) => (b) { b = my.Warp (a) }"], opset=99))
    for lack in ("my.Blur", "my.Warp", "float64", "opset 99"):
        assert lack in message


def test_stft_takes_a_real_signal_as_pytorch_exports_it(wgk):
    spectra = result(wgk, parse("step = Constant <value_int = 1> ()  y = STFT (x, step)"))
    np.testing.assert_allclose(spectra[:, 0] @ [1, 1j], np.fft.rfft(X), atol=1e-5)


def test_atan2_as_pytorch_exports_it_is_zero_at_the_origin(wgk):
    nodes = """zero = Constant <value_float = 0.0> ()  pi = Constant <value_float = 3.1415927> ()
        shifts = Constant <value_floats = [1.0, 3.0, 3.0]> ()
        re = Sub (x, shifts)  im = Mul (re, x)  slope = Div (im, re)  a = Atan (slope)
        above = Greater (im, zero)  up = Add (a, pi)  down = Sub (a, pi)
        left = Less (re, zero)  turned = Where (above, up, down)  y = Where (left, turned, a)"""
    real = X - np.float32([1, 3, 3])
    np.testing.assert_allclose(result(wgk, parse(nodes)), np.arctan2(real * X, real), atol=1e-4)


# External data


def with_external_weight(**entries):
    model = parse("y = Add (x, w)")
    weight = model.graph.initializer.add(name="w", data_type=onnx.TensorProto.FLOAT, dims=[3])
    weight.data_location = onnx.TensorProto.EXTERNAL
    for key, value in entries.items():
        weight.external_data.add(key=key, value=str(value))
    return model


@pytest.fixture
def data(wgk):
    """W from byte 5 of inner/data/w.bin, and of outside.bin."""
    (wgk.folder / "inner/data").mkdir(parents=True)
    for name in ("inner/data/w.bin", "outside.bin"):
        (wgk.folder / name).write_bytes(b"12345" + W.tobytes() + b"6")


@pytest.mark.parametrize("length", [{}, {"length": 12}])
def test_external_data_is_beside_the_model(wgk, data, length):
    model = with_external_weight(location="./data/w.bin", offset=5, **length)
    assert result(wgk, model, "inner/model.onnx").tolist() == (X + W).tolist()


def test_external_data_in_the_layout_of_the_hubs_cache(wgk):
    command(wgk, with_external_weight(location="w.bin"), "blobs/1")
    (wgk.folder / "blobs/2").write_bytes(W.tobytes())
    (wgk.folder / "snapshot").mkdir()
    (wgk.folder / "snapshot/model.onnx").symlink_to("../blobs/1")
    (wgk.folder / "snapshot/w.bin").symlink_to("../blobs/2")
    assert result(wgk, None, "snapshot/model.onnx").tolist() == (X + W).tolist()


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ({"location": "../outside.bin"}, "inside the model's folder"),
        ({"location": "data/../../outside.bin"}, "inside the model's folder"),
        ({"location": "..\\outside.bin"}, "inside the model's folder"),
        ({"location": "{folder}/outside.bin"}, "inside the model's folder"),
        ({"location": "link.bin"}, "a link that leaves the model's folder"),
        ({"location": "up/outside.bin"}, "a link that leaves the model's folder"),
        ({"location": "data/w.bin\0"}, "expected a file's name"),
        ({}, "expected a file's name"),
        ({"location": "absent.bin"}, "absent.bin: cannot read the file"),
        ({"location": "data"}, "found a folder"),
        ({"location": "data/w.bin", "offset": 7}, "12 bytes from byte 7 of data/w.bin"),
        ({"location": "data/w.bin", "offset": 2**64 - 1}, "which has 18"),
        ({"location": "data/w.bin", "offset": -1}, "expected a number of bytes"),
        ({"location": "data/w.bin", "length": 8}, "takes 12 bytes, but the file holds 8"),
    ],
)
def test_bad_external_data_is_refused(wgk, data, entries, expected):
    (wgk.folder / "inner/link.bin").symlink_to("../outside.bin")
    (wgk.folder / "inner/up").symlink_to("..")
    model = with_external_weight(
        **{k: str(v).format(folder=wgk.folder) for k, v in entries.items()}
    )
    message = complaint(wgk, model, "inner/model.onnx")
    assert "inner/model.onnx: initializer w: " in message
    assert expected in message


# Functions

SCALE = """Scale <gain: float = 2.0> (a) => (b) {
    t = Constant <value_float: float = @gain> ()
    b = Mul (a, t) }"""


def test_functions_nest_and_pass_attributes_on(wgk):
    twice = """Twice <k> (x) => (y) {
        t = my.Scale <gain: float = @k> (x)
        y = my.Scale <gain: float = @k> (t) }"""
    nodes = "t = my.Twice <k = 3.0> (x)  b = my.Twice (t)  y = Add (t, b)"
    assert result(wgk, parse(nodes, [twice, SCALE])).tolist() == (45 * X).tolist()


def test_a_call_may_leave_inputs_and_outputs_out(wgk):
    limit = "Limit (a, low, high) => (kept, same, extra) { kept = Clip (a, low, high) "
    limit += "same = Neg (kept)  extra = Neg (same) }"
    nodes = 'one = Constant <value_float = 1.0> ()  unused, y = my.Limit (x, "", one)'
    model = parse(nodes, [limit])
    model.graph.node[1].output[0] = ""
    assert result(wgk, model).tolist() == (-np.minimum(X, 1)).tolist()


def test_a_function_may_return_its_input(wgk):
    model = parse("y = my.Same (x)", ["Same (a) => (a) {}"])
    assert result(wgk, model).tolist() == X.tolist()


def test_an_overload_picks_the_function(wgk):
    model = parse("y = my.F (x)", ["F (a) => (b) { b = Abs (a) }", "F (a) => (b) { b = Neg (a) }"])
    assert "function my.F is defined twice" in complaint(wgk, model)
    model.functions[1].overload = model.graph.node[0].overload = "second"
    assert result(wgk, model).tolist() == (-X).tolist()


def test_a_package_takes_the_place_of_a_function(wgk):
    wgk("new", "my.Scale")
    model = parse("y = my.Scale <factor = 5.0> (x)", ["Scale <factor> (a) => (b) { b = Neg (a) }"])
    wgk(*command(wgk, model), "--package", "./my.Scale")
    assert np.load(wgk.folder / "y.npy").tolist() == (5 * X).tolist()


DOUBLING = [f"F{n} (a) => (c) {{ b = my.F{n + 1} (a)  c = my.F{n + 1} (b) }}" for n in range(40)]
CHAIN = [f"F{n} (a) => (b) {{ b = my.F{n + 1} (a) }}" for n in range(99)]


@pytest.mark.parametrize(
    ("nodes", "functions", "expected"),
    [
        ("y = my.F0 (x)", [CHAIN[0], "F1 (a) => (b) { b = my.F0 (a) }"], "it calls itself"),
        ("y = my.F0 (x)", CHAIN, "over 48 deep"),
        ("y = my.F0 (x)", DOUBLING, "once inlined"),
        ("y = my.Scale (x, x)", [SCALE], "is called with 2 and 1"),
        ("y = my.Scale <gian = 1.0> (x)", [SCALE], "it has no attribute gian"),
        ("y = Elu <alpha: float = @k> (x)", [], "outside a function"),
    ],
    ids=["recursion", "depth", "size", "inputs", "attribute", "reference"],
)
def test_a_bad_function_is_refused(wgk, nodes, functions, expected):
    assert expected in complaint(wgk, parse(nodes, functions))


@pytest.mark.parametrize(
    "nodes",
    [
        "s = Constant <value_ints = [4, 1]> ()  y = CenterCropPad (x, s)",
        "s = Constant <value_ints = [2]> ()  y = CenterCropPad <axes = [-1]> (x, s)",
        "t = Constant <value_ints = [2, 0]> () "
        "y = SoftmaxCrossEntropyLoss <ignore_index = 2> (x, t)",
    ],
)
def test_an_operator_without_a_package_runs_as_its_function_body(wgk, nodes):
    model = parse(nodes)
    (expected,) = ReferenceEvaluator(model).run(None, {"x": X})
    np.testing.assert_allclose(result(wgk, model), expected, rtol=1e-5, strict=True)

"""The operators that ONNX Runtime's quantiser writes, with its CPU provider as the judge."""

import numpy as np
import onnxruntime
import pytest
from onnx import helper, numpy_helper

RANDOM = np.random.default_rng(7)
INPUTS = {
    "a": RANDOM.integers(0, 256, (2, 4, 4, 4), np.uint8),
    "i": RANDOM.integers(-128, 128, (2, 4, 4, 4), np.int8),
    "m": RANDOM.integers(0, 256, (4, 4), np.uint8),
    "f": RANDOM.standard_normal((4, 4), np.float32),
}
CONSTANTS = {
    "b": RANDOM.integers(0, 256, (2, 4, 4, 4), np.uint8),
    "w": RANDOM.integers(-60, 60, (4, 4), np.int8),
    "c": RANDOM.integers(-9000, 9000, 4, np.int32),
    "keep": RANDOM.random((2, 4, 4, 4)) < 0.5,
    "bias": RANDOM.standard_normal(4, np.float32),
    "columns": np.float32([0.011, 0.023, 0.007, 0.017]),
    "zeros": np.int8([0, 3, -2, 1]),
    "s": np.float32(0.031),
    "t": np.float32(0.047),
    "fine": np.float32(1 / 256),
    "z": np.uint8(120),
    "zero": np.uint8(0),
    "iz": np.int8(-3),
}
POOL = {"kernel_shape": [2, 3], "strides": [2, 1]}
NODES = [
    ("QLinearAdd", "a s z b t z t z", {}),
    ("QLinearAdd", "i s iz i t iz t iz", {}),
    ("QLinearLeakyRelu", "i s _ t _", {}),
    ("QLinearMul", "a s z b t z t z", {}),
    ("QLinearSigmoid", "a s z fine zero", {}),
    ("QLinearLeakyRelu", "a s z t z", {"alpha": 0.3}),
    ("QLinearSoftmax", "a s z fine zero", {"axis": 1, "opset": 13}),
    ("QLinearSoftmax", "a s z fine zero", {"axis": 2, "opset": 12}),
    ("QLinearWhere", "keep a s z b t z t z", {}),
    ("QLinearConcat", "t z a s z b t z a t zero", {"axis": 1}),
    ("QLinearGlobalAveragePool", "a s z fine z", {}),
    ("QLinearGlobalAveragePool", "a s z fine z", {"channels_last": 1}),
    ("QLinearAveragePool", "a s z s z", POOL),
    ("QLinearAveragePool", "a s z s z", POOL | {"channels_last": 1}),
    ("QGemm", "m s z w columns zeros c t z", {"transB": 1, "alpha": 0.5}),
    ("QGemm", "m s z w t iz", {"transA": 1}),
    ("MatMulIntegerToFloat", "m w s columns z zeros bias", {}),
    ("DynamicQuantizeMatMul", "f w columns zeros bias", {}),
    ("QuantizeLinear", "f s z", {}),
    ("DequantizeLinear", "a s z", {}),
]


def write_model(path, nodes):
    """Node N has the output yN."""
    graph = helper.make_graph(
        [
            helper.make_node(
                kind,
                [name.strip("_") for name in inputs.split()],
                [f"y{index}"],
                domain="com.microsoft",
                **attributes,
            )
            for index, (kind, inputs, attributes) in enumerate(nodes)
        ],
        "quantized",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in INPUTS.items()
        ],
        [helper.make_empty_tensor_value_info(f"y{index}") for index in range(len(nodes))],
        [numpy_helper.from_array(np.asarray(x), name) for name, x in CONSTANTS.items()],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
    path.write_bytes(model.SerializeToString())


def test_each_agrees_with_onnx_runtime(wgk):
    write_model(wgk.folder / "model.onnx", NODES)
    arguments = [f"--output=y{index}=y{index}.npy" for index in range(len(NODES))]
    for name, array in INPUTS.items():
        np.save(wgk.folder / f"{name}.npy", array)
        arguments.append(f"--input={name}={name}.npy")

    wgk("run-model", "model.onnx", *arguments)

    expected = onnxruntime.InferenceSession(wgk.folder / "model.onnx").run(None, INPUTS)
    for index, (node, want) in enumerate(zip(NODES, expected, strict=True)):
        got = np.load(wgk.folder / f"y{index}.npy")
        assert (got.dtype, got.shape) == (want.dtype, want.shape), node
        # A value halfway between two codes may round either way.
        tolerance = 1e-5 if want.dtype == np.float32 else 1
        assert np.abs(got.astype(float) - want).max() <= tolerance, node
        assert np.ptp(want.astype(float)) > 10 * tolerance, node


@pytest.mark.parametrize(
    ("kind", "inputs", "cause"),
    [
        ("QLinearAdd", "a s z b t z", "its input 6 is missing"),
        ("QLinearSigmoid", "a s z s z z", "it has 6 inputs, but may have only 5"),
        ("QLinearAveragePool", "a s z s z", "attribute kernel_shape must be a list"),
    ],
)
def test_a_malformed_node_is_named(wgk, kind, inputs, cause):
    write_model(wgk.folder / "model.onnx", [NODES[0], (kind, inputs, {})])
    assert f"node 1: com.microsoft.{kind}: {cause}" in wgk.error("run-model", "model.onnx")

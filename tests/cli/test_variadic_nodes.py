"""Nodes with more tensors than their packages have ports, or a device has storage buffers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
import pytest
from conftest import Wgk
from onnx import helper, numpy_helper


def save_model(
    wgk: Wgk, op: str, inputs: list[np.ndarray], outputs: int, opset: int = 18, **attrs: Any
) -> list[str]:
    """Writes a model of one node, and returns the command that runs it."""
    constants = [numpy_helper.from_array(array, f"x{i}") for i, array in enumerate(inputs)]
    names = [f"y{i}" for i in range(outputs)]
    node = helper.make_node(op, [constant.name for constant in constants], names, **attrs)
    results = [helper.make_tensor_value_info(name, constants[0].data_type, None) for name in names]
    graph = helper.make_graph([node], "variadic", [], results, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
    onnx.save(model, wgk.folder / "model.onnx")
    files = [f"--output={name}={name}.npy" for name in names]
    return ["run-model", "model.onnx", "--default-limits", *files]


def assert_outputs(wgk: Wgk, expected: list[np.ndarray]) -> None:
    for i, array in enumerate(expected):
        np.testing.assert_array_equal(np.load(wgk.folder / f"y{i}.npy"), array, strict=True)


@pytest.mark.parametrize(
    ("op", "count", "reduce"),
    [("Sum", 40, np.sum), ("Mean", 64, np.mean), ("Max", 8, np.max), ("Min", 40, np.min)],
)
def test_many_inputs_are_reduced(wgk: Wgk, op: str, count: int, reduce: Callable[..., Any]) -> None:
    inputs = [np.array([i, 7 - 3 * i], np.float32) for i in range(count)]
    inputs[-1] = inputs[-1].reshape(2, 1)
    wgk(*save_model(wgk, op, inputs, 1))
    assert_outputs(wgk, [reduce(np.broadcast_arrays(*inputs), axis=0)])


@pytest.mark.parametrize("count", [40, 82])
def test_many_inputs_are_joined_in_order(wgk: Wgk, count: int) -> None:
    inputs = [np.array([[i], [-i]], np.int64) for i in range(count)]
    wgk(*save_model(wgk, "Concat", inputs, 1, axis=1))
    assert_outputs(wgk, [np.concatenate(inputs, axis=1)])


@pytest.mark.parametrize(("opset", "attrs"), [(13, {}), (18, {"num_outputs": 40})])
def test_a_split_into_many_equal_parts(wgk: Wgk, opset: int, attrs: dict[str, int]) -> None:
    whole = np.arange(40, dtype=np.float32)
    wgk(*save_model(wgk, "Split", [whole], 40, opset, **attrs))
    assert_outputs(wgk, np.split(whole, 40))


@pytest.mark.parametrize("rows", [0, 3])
def test_a_split_into_many_parts_of_given_sizes(wgk: Wgk, rows: int) -> None:
    sizes = np.array([1, 0, 3, 2] * 4, np.int64)
    whole = np.arange(rows * 24, dtype=np.int32).reshape(rows, 24)
    wgk(*save_model(wgk, "Split", [whole, sizes], 16, axis=-1))
    assert_outputs(wgk, np.split(whole, sizes.cumsum()[:-1], axis=-1))


@pytest.mark.parametrize(
    ("sizes", "message"), [([1] * 9, "must add up to 10"), ([1] * 10, "one size for each output")]
)
def test_sizes_that_do_not_fit_are_refused(wgk: Wgk, sizes: list[int], message: str) -> None:
    inputs = [np.zeros(10, np.float32), np.array(sizes, np.int64)]
    assert message in wgk.error(*save_model(wgk, "Split", inputs, 9))

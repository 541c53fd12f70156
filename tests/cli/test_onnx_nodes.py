"""ONNX's own node tests, through `wgk run`."""

import importlib
import json

import numpy as np
import onnx
import pytest
from onnx.backend.test.case import node as node_cases

# For each operator, wgk's names for the node's inputs and for its output.
PORTS = {
    "GlobalAveragePool": (["x"], "y"),
    "GlobalMaxPool": (["x"], "y"),
    "LogSoftmax": (["x"], "y"),
    "MaxUnpool": (["x", "indices", "output_shape"], "output"),
    "Pad": (["data", "pads", "constant_value", "axes"], "output"),
}
INPUTS_THAT_ARE_ATTRIBUTES = {"pads", "axes"}

ONNX_VERSION = tuple(map(int, onnx.__version__.split(".")[:2]))

KNOWN_DIFFERENCES = {}
if ONNX_VERSION < (1, 24):
    KNOWN_DIFFERENCES["test_maxunpool_export_with_output_shape"] = (
        "before 1.24, ONNX unpools into the inferred shape and pads that; wgk indexes "
        "output_shape, which undoes a MaxPool, as ONNX Runtime does"
    )
else:
    KNOWN_DIFFERENCES |= {
        f"test_logsoftmax_small_log_probability_{dtype}_axis_{axis}": (
            "LogSoftmax sums in float32, so it gives 0 for a log-probability within 6e-8 of 0"
        )
        for dtype in ("float32", "float64")
        for axis in (0, 1, -1)
    }


class WrongValuesError(AssertionError):
    """The only way in which a known difference may fail."""


def collect():
    # Importing a module generates its cases. collect_testcases() would import all of them.
    for op in PORTS:
        importlib.import_module(f"{node_cases.__name__}.{op.lower()}")
    return [
        case
        for case in node_cases._NodeTestCases
        if len(case.model.graph.node) == 1 and case.model.graph.node[0].op_type in PORTS
    ]


def for_webgpu(array):
    """WebGPU has no float64. Such a case runs in float32, with its tolerance unchanged."""
    return array.astype(np.float32) if array.dtype == np.float64 else array


def marked(case):
    reason = KNOWN_DIFFERENCES.get(case.name)
    marks = [pytest.mark.xfail(reason=reason, raises=WrongValuesError, strict=True)]
    return pytest.param(case, id=case.name, marks=marks if reason else [])


def attribute(name, value):
    return ["--attr", f"{name}={json.dumps(value, default=bytes.decode)}"]


CASES = collect()


def test_every_operator_has_cases():
    assert {case.model.graph.node[0].op_type for case in CASES} == set(PORTS)
    assert {case.name for case in CASES} >= set(KNOWN_DIFFERENCES)


@pytest.mark.parametrize("case", [marked(case) for case in CASES])
def test_node(wgk, tmp_path, case):
    [node] = case.model.graph.node
    [(inputs, [expected])] = case.data_sets
    input_ports, output_port = PORTS[node.op_type]

    args = []
    for item in node.attribute:
        args += attribute(item.name, onnx.helper.get_attribute_value(item))
    present = [port for port, name in zip(input_ports, node.input, strict=False) if name]
    for port, value in zip(present, inputs, strict=True):
        if port in INPUTS_THAT_ARE_ATTRIBUTES:
            args += attribute(port, value.tolist())
        else:
            np.save(tmp_path / port, for_webgpu(value))
            args += ["--input", f"{port}={port}.npy"]
    wgk("run", node.op_type, *args, "--output", f"{output_port}=result.npy")

    result = np.load(tmp_path / "result.npy")
    assert (result.dtype, result.shape) == (for_webgpu(expected).dtype, expected.shape)
    if not np.allclose(result, expected, rtol=case.rtol, atol=case.atol, equal_nan=True):
        raise WrongValuesError(f"got\n{result}\nexpected\n{expected}")

import unittest
import warnings

import numpy as np
import pytest
from onnx import helper, parser
from onnx.backend.test import BackendTest

import wgk.backend


def test_onnxs_own_runner_drives_it():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some cases overflow on purpose.
        runner = BackendTest(wgk.backend, __name__)
    # tests/onnx_nodes runs every case. These cover the ways in which values come and go.
    names = ["add_uint8", "clip_default_min", "top_k", "if", "equal", "cast_FLOAT_to_DOUBLE"]
    cases = runner.test_cases["OnnxBackendNodeModelTest"]

    result = unittest.TestSuite(cases(f"test_{name}_cpu") for name in names).run(
        unittest.TestResult()
    )

    assert (result.testsRun, result.skipped, result.failures) == (len(names), [], [])
    [(refused, report)] = result.errors
    assert "DOUBLE" in refused.id()
    assert "types: float64" in report


def test_it_runs_a_lone_node():
    node = helper.make_node("Clip", ["x", "", "top"], ["y"])

    outputs = wgk.backend.run_node(node, [np.float32([1, 5]), np.float32(2)])

    assert outputs["y"].tolist() == [1, 2]


def test_it_knows_what_it_cannot_run():
    model = parser.parse_model(
        '<ir_version: 10, opset_import: ["" : 21]> g (string x) => (string y) { y = Identity(x) }'
    )

    assert not wgk.backend.is_compatible(model)
    with pytest.raises(wgk.InvalidInputError, match="string"):
        wgk.backend.prepare(model)

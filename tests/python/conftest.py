"""Tests the package that `./dev build` assembles in build/python, or an installed one."""

import os
import subprocess
import sys
import textwrap

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser


@pytest.fixture
def script(tmp_path):
    """Runs Python code in a process of its own, and returns what it printed."""

    def run(code, **env):
        command = [sys.executable, "-c", textwrap.dedent(code)]
        result = subprocess.run(
            command, cwd=tmp_path, env=os.environ | env, capture_output=True, text=True, timeout=120
        )
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    return run


@pytest.fixture
def model_file(tmp_path):
    """y = relu(x * scale), and the sum of y. `scale` is 2 unless it is given."""
    model = parser.parse_model("""
        <ir_version: 10, opset_import: ["" : 21]>
        graph (float[batch, 2] x, float[1] scale) => (float[batch, ?] y, float total) {
            scaled = Mul(x, scale)
            y = Relu(scaled)
            total = ReduceSum<keepdims = 0>(y)
        }""")
    model.graph.initializer.append(numpy_helper.from_array(np.float32([2]), "scale"))
    onnx.save(model, tmp_path / "model.onnx")
    return tmp_path / "model.onnx"

"""The fuzzers' first inputs come from kernels/, so a change there can break them."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize("target", ["expression", "template", "manifest", "tensor_file", "onnx"])
def test_each_fuzz_target_gets_seeds(root, tmp_path, target):
    subprocess.run([sys.executable, "fuzz/seed.py", target, tmp_path], cwd=root, check=True)
    assert any(tmp_path.iterdir())

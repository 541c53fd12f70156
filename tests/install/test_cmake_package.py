"""Installs build/, moves the result, and builds the examples on it from outside the tree."""

import ctypes
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import onnx
import pytest

ROOT = Path(__file__).resolve().parents[2]
SOFTMAX = "0.50 0.50\n0.12 0.88\n"


def run(*command, **env):
    result = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", ROOT / "build", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def build(example, prefix, folder):
    shutil.copytree(ROOT / "examples" / example, folder / "source")
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_C_FLAGS=-std=c99 -Wpedantic -Werror"]
    run("cmake", "-S", folder / "source", "-B", folder, *options, CC="clang", CXX="clang++")
    run("cmake", "--build", folder, "--parallel")


def save_negation(path):
    text = '<ir_version: 10, opset_import: ["" : 21]> g (float[n] x) => (float[?] y) { y = Neg(x) }'
    onnx.save(onnx.parser.parse_model(text), path)


def test_the_command_runs(prefix):
    assert "ai.onnx.Relu" in run(prefix / "bin/wgk", "list")


def test_a_c_project_finds_it(prefix, tmp_path):
    build("c", prefix, tmp_path)

    assert run(tmp_path / "softmax") == SOFTMAX


def test_a_cpp_project_finds_it(prefix, tmp_path, monkeypatch):
    build("cpp", prefix, tmp_path)
    save_negation(tmp_path / "model.onnx")
    monkeypatch.chdir(tmp_path)

    assert run(tmp_path / "pool") == "2\n4\n"
    assert run(tmp_path / "model") == "-1\n-2\n-3\n-4\n"
    assert run(tmp_path / "own_device") == "0\n2\n0\n4\n"


def test_pkg_config_finds_it(prefix, tmp_path):
    [folder] = prefix.glob("lib*/pkgconfig")
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "wgk", PKG_CONFIG_PATH=str(folder)))
    run("clang", ROOT / "examples/c/softmax.c", *flags, "-o", tmp_path / "softmax")

    assert run(tmp_path / "softmax", LD_LIBRARY_PATH=str(folder.parent)) == SOFTMAX


def test_the_headers_need_no_third_party_but_webgpu(prefix):
    included = {
        (header.name, name)
        for header in (prefix / "include/wgk").glob("*.h")
        for name in re.findall(r"#include <(.*[./].*)>", header.read_text("utf-8"))
    }

    assert included == {("interop.h", "webgpu.h"), ("wgk_c.h", "stddef.h"), ("wgk_c.h", "stdint.h")}


def test_the_library_exports_what_the_headers_declare_and_no_more(prefix):
    [library] = prefix.glob("lib*/libwgk.so")
    symbols = run("nm", "--dynamic", "--defined-only", "--demangle", "--just-symbols", library)
    header = (prefix / "include/wgk/wgk_c.h").read_text("utf-8")

    assert set(re.findall(r"(?m)^wgk_\w+$", symbols)) == set(re.findall(r"(wgk_\w+)\(", header))
    assert not re.findall(r"(?m)^(?:wgk::(?:model|plan|runtime)|onnx|google)::.*", symbols)


def test_another_language_runs_a_model(prefix, tmp_path):
    save_negation(tmp_path / "neg.onnx")
    [library] = prefix.glob("lib*/libwgk.so")
    wgk = ctypes.CDLL(library)
    wgk.wgk_model_signature.restype = ctypes.c_char_p
    device, model, x, y, outputs = (ctypes.c_void_p() for _ in range(5))
    values, size, one = (ctypes.c_float * 2)(1, -2), ctypes.c_size_t(8), ctypes.c_size_t(1)
    out, name = ctypes.byref, ctypes.create_string_buffer(b"x")

    assert wgk.wgk_device_open(None, out(device)) == 0
    assert wgk.wgk_model_open(device, bytes(tmp_path / "neg.onnx"), None, out(model)) == 0
    assert wgk.wgk_tensor_upload(device, 1, out(ctypes.c_int64(2)), one, values, size, out(x)) == 0
    inputs = (ctypes.c_void_p * 2)(ctypes.addressof(name), x)
    assert wgk.wgk_model_run(model, inputs, one, out(outputs)) == 0
    assert wgk.wgk_outputs_get(outputs, b"y", out(y)) == 0
    assert wgk.wgk_tensor_read(y, values, size) == 0

    assert list(values) == [-1, 2]
    assert json.loads(wgk.wgk_model_signature(model)) == {
        "inputs": [{"name": "x", "dtype": "float32", "shape": ["n"]}],
        "outputs": [{"name": "y", "dtype": "float32", "shape": [None]}],
    }

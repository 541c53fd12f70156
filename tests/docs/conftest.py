"""The folder of a reader who follows a page, with the files that the pages name."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from fenced_blocks import ROOT
from loopback import HUB_SETTING, Hub

MODEL = """
    <ir_version: 10, opset_import: ["" : 21]>
    graph (float[rows, columns] x) => (float[rows, columns] y) { y = Relu(x) }
"""
PACKAGES = {
    ("webgpu-kernels/ai.onnx.Add", "v1"): ROOT / "kernels/ai.onnx.Add",
    ("webgpu-kernels/ai.onnx.GlobalMaxPool", "v1"): ROOT / "kernels/ai.onnx.GlobalMaxPool",
    ("someone/my.Scale", "v2"): Path("my.Scale"),
}


class Reader:
    def __init__(self, folder, env):
        self.folder, self.env = folder, env

    def run(self, *command):
        return subprocess.run(
            command, cwd=self.folder, env=self.env, capture_output=True, text=True, timeout=300
        )

    def wgk(self, *arguments):
        result = self.run("wgk", *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout


def write_files(reader):
    folder = reader.folder
    for name in ("in.npy", "logits.npy"):
        np.save(folder / name, np.float32([[1, -2, 3], [-4, 5, 6]]))
    onnx.save(onnx.parser.parse_model(MODEL), folder / "model.onnx")
    reader.wgk("new", "my.Scale")
    for place in (folder, folder / "their"):
        shutil.copytree(folder / "my.Scale", place, dirs_exist_ok=True)


def publish(reader, hub):
    for (repository, revision), package in PACKAGES.items():
        reader.wgk("pack", package, "--license", "Apache-2.0")
        files = (reader.folder / "dist" / package.name / "build/webgpu").iterdir()
        hub.publish(repository, {file.name: file.read_bytes() for file in files}, revision)
    shutil.rmtree(reader.folder / "dist")
    model = (reader.folder / "model.onnx").read_bytes()
    files = {"onnx/model.onnx": model, "onnx/model_quantized.onnx": model}
    hub.publish("someone/my-model", files, "main")


@pytest.fixture(scope="session")
def first_reader(tmp_path_factory):
    binary = Path(os.environ.get("WGK_BINARY", ROOT / "build/bin/wgk")).resolve()
    programs = tmp_path_factory.mktemp("bin")
    (programs / "wgk").symlink_to(binary)
    env = {name: value for name, value in os.environ.items() if not HUB_SETTING.fullmatch(name)}
    env["PATH"] = f"{programs}{os.pathsep}{env['PATH']}"
    with Hub() as hub:
        reader = Reader(tmp_path_factory.mktemp("files"), env | {"HF_ENDPOINT": hub.url})
        write_files(reader)
        publish(reader, hub)
        yield reader


@pytest.fixture
def reader(first_reader, tmp_path):
    """Has a copy of the files, and empty caches."""
    caches = {"WGK_CACHE_DIR": str(tmp_path / "cache"), "HF_HOME": str(tmp_path / "huggingface")}
    folder = shutil.copytree(first_reader.folder, tmp_path / "folder")
    return Reader(folder, first_reader.env | caches)

"""Installs the committed tree as a user does: with the system's Python, compiler and libraries.

`./dev test-pip` runs this, since it compiles wgk once more.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WITHOUT_CONDA = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
    "PATH": "/usr/bin:/bin"
}
# The environment's lavapipe stands in for a GPU. It needs a newer C++ library than the system's.
WITH_DRIVER = {
    "VK_DRIVER_FILES": str(next(Path(sys.prefix).glob("share/vulkan/icd.d/lvp_icd*.json"))),
    "LD_PRELOAD": str(Path(sys.prefix) / "lib/libstdc++.so.6"),
}
# Neither optimising nor the size of a batch has a bearing on what is packed.
QUICK_BUILD = {"SKBUILD_CMAKE_DEFINE": "CMAKE_CXX_FLAGS_RELEASE=-O0;CMAKE_UNITY_BUILD_BATCH_SIZE=0"}


def run(*command, cwd, status=0, **env):
    result = subprocess.run(
        command, cwd=cwd, env=WITHOUT_CONDA | env, capture_output=True, text=True
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Has the wheel that pip builds from the repository's URL, and nothing else."""
    folder = tmp_path_factory.mktemp("venv")
    run("python3", "-m", "venv", ".", cwd=folder)
    run("bin/pip", "wheel", "--no-deps", f"git+{ROOT.as_uri()}", cwd=folder, **QUICK_BUILD)
    run("bin/pip", "install", *folder.glob("wgk-*.whl"), cwd=folder)
    return folder


def test_the_package_runs_an_operator(venv):
    code = "import wgk; print(wgk.ops.relu([-1.0, 2.0]).numpy())"

    assert run("bin/python", "-c", code, cwd=venv, **WITH_DRIVER) == "[0. 2.]\n"


def test_the_command_runs_a_packages_tests(venv):
    assert "passed" in run("bin/wgk", "test", "Relu", cwd=venv, **WITH_DRIVER)


def test_without_a_driver_the_error_says_what_to_install(venv):
    printed = run("bin/wgk", "test", "Relu", cwd=venv, status=2, VK_DRIVER_FILES="none.json")

    assert "install your GPU's driver" in printed


def test_it_brings_its_stubs_and_its_own_webgpu(venv):
    [package] = venv.glob("lib/*/site-packages/wgk")
    libraries = run("ldd", package / "wgk", *package.glob("_core.*.so"), cwd=venv)

    assert (package / "py.typed").exists()
    assert "def log_softmax(" in (package / "ops/__init__.pyi").read_text("utf-8")
    assert libraries.count(f"=> {package}/") == 2
    assert str(Path(sys.prefix).resolve()) not in libraries

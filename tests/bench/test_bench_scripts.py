"""The scripts as a user runs them, on the built binary: $WGK_BINARY, else build/bin/wgk."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WGK = Path(os.environ.get("WGK_BINARY", ROOT / "build/bin/wgk")).resolve()


def tiny_case(name):
    return {
        "name": name,
        "inputs": {"x": {"dtype": "float32", "shape": [1, 2, 3, 5]}},
        "outputs": {"y": {"dtype": "float32", "shape": [1, 2, 1, 1]}},
    }


@pytest.fixture
def script(tmp_path):
    def run(name, *args, status=0):
        command = [sys.executable, ROOT / "bench" / name, "--wgk", WGK, "--out", "out", *args]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


def write_bench(path, *cases, op="ai.onnx.GlobalMaxPool"):
    path.write_text(json.dumps({"op": op, "cases": cases}))


def test_compare_writes_results_that_render_again(script, tmp_path):
    write_bench(tmp_path / "bench.json", tiny_case("tiny"))

    result = script("compare.py", "bench.json")
    script("compare.py", "--render", "out/comparison.json", "--out", "again")

    [case] = json.loads((tmp_path / "out/comparison.json").read_text())["cases"]
    assert (case["name"], case["bytes_moved"], case["wgk"]["status"]) == ("tiny", 128, "ok")
    assert min(case["floor_us"], case["wgk"]["kernel_us"], case["wgk"]["call_us"]) > 0
    assert list(case["peers"]) == ["ONNX Runtime WebGPU", "PyTorch CUDA"]
    assert result.stdout == (tmp_path / "out/comparison.md").read_text()
    for name in ("comparison.md", "comparison.svg"):
        assert (tmp_path / "again" / name).read_text() == (tmp_path / "out" / name).read_text()


def test_compare_takes_built_in_operators_by_preset(script, tmp_path):
    script("compare.py", "GlobalMaxPool", "--preset", "smoke", "--no-call-time")

    cases = json.loads((tmp_path / "out/comparison.json").read_text())["cases"]
    listed = json.loads((ROOT / "kernels/ai.onnx.GlobalMaxPool/bench.json").read_text())["cases"]
    smoke = [case["name"] for case in listed if case["preset"] == "smoke"]
    assert [case["name"] for case in cases] == smoke != []
    assert {(case["wgk"]["status"], case["wgk"]["call_us"]) for case in cases} == {("ok", None)}


def test_compare_goes_on_after_a_file_that_wgk_refuses(script, tmp_path):
    write_bench(tmp_path / "bad.json", tiny_case("unknown"), op="no.Such")
    write_bench(tmp_path / "good.json", tiny_case("tiny"))

    result = script("compare.py", "bad.json", "good.json", status=2)

    assert "bad.json: wgk ended with code 2" in result.stderr
    assert "| tiny |" in result.stdout


def test_compare_keeps_the_cases_that_wgk_finished_before_a_crash(script, tmp_path):
    write_bench(tmp_path / "bench.json", tiny_case("first"), tiny_case("second"))
    crashing = tmp_path / "crashing"
    crashing.write_text(f'#!/bin/sh\n"{WGK}" "$@" --case first\nexit 139\n')
    crashing.chmod(0o755)

    result = script("compare.py", "bench.json", "--wgk", crashing, status=1)

    cases = json.loads((tmp_path / "out/comparison.json").read_text())["cases"]
    assert [case["wgk"]["status"] for case in cases] == ["ok", "failed"]
    assert "| wgk ended with code 139 | second |" in result.stdout


def test_sweep_keeps_every_case(script, tmp_path):
    result = script("sweep.py", "GlobalMaxPool", "--count", "1", "--seed", "20")  # A small shape.

    stored = json.loads((tmp_path / "out/sweep.json").read_text())
    [operator] = stored["operators"].values()
    efficiencies = [case["efficiency"] for case in operator["cases"]]
    assert (stored["version"], len(efficiencies)) == (1, 2)
    assert operator["summary"]["worst_efficiency"] == min(efficiencies) > 0
    assert "| GlobalMaxPool | 2 of 2 |" in result.stdout


def test_sweep_can_write_its_bench_files_without_wgk(script, tmp_path):
    script("sweep.py", "--write-only", "--count", "3", "--wgk", "missing")

    assert [path.name for path in (tmp_path / "out").iterdir()] == ["shapes"]
    assert len(json.loads((tmp_path / "out/shapes/Pad.bench.json").read_text())["cases"]) == 6


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["compare.py"], "give either operators and bench files, or --render"),
        (["compare.py", "missing.json"], "missing.json"),
        (["sweep.py", "Pat"], 'no random shapes for "Pat"'),
        (["sweep.py", "--count", "0"], "must be at least 1"),
        (["sweep.py", "Pad", "--wgk", "missing"], "missing: no such program"),
    ],
)
def test_bad_input_is_named(args, message, script):
    assert message in script(*args, status=2).stderr

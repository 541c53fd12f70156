"""Runs `wgk bench` and reads what it reports."""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from files import BadInput, read_json
from peers import Call
from peers.timing import buffer_sets
from results import Case, Run

BUILD = Path(__file__).resolve().parents[1] / "build"


@dataclass(frozen=True)
class SavedCall:
    """A Call whose tensors are still in their files."""

    op: str
    attrs: dict[str, Any]
    inputs: dict[str, str]
    outputs: dict[str, str]
    buffer_sets: int
    input_ports: list[str] = field(default_factory=list)
    output_ports: list[str] = field(default_factory=list)
    wants_call_time: bool = True

    def load(self) -> Call:
        inputs, outputs = (
            {port: np.load(file) for port, file in files.items()}
            for files in (self.inputs, self.outputs)
        )
        return Call(
            self.op,
            self.attrs,
            inputs,
            outputs,
            self.buffer_sets,
            self.input_ports,
            self.output_ports,
            self.wants_call_time,
        )


@dataclass(frozen=True)
class Selection:
    """The cases of one run of wgk."""

    source: Path | list[str]  # A bench file, or built-in operators.
    preset: str | None = None

    def __str__(self) -> str:
        return str(self.source) if isinstance(self.source, Path) else " ".join(self.source)

    def arguments(self) -> list[str | Path]:
        targets = [self.source.absolute()] if isinstance(self.source, Path) else self.source
        return [*(["--preset", self.preset] if self.preset else []), *targets]

    def names_after(self, count: int) -> list[str]:
        """The cases that follow the first `count`, as far as they are known without wgk."""
        if not isinstance(self.source, Path):
            return ["the remaining cases"]
        cases = read_json(self.source).get("cases", [])
        return [case["name"] for case in cases if self.preset in (None, case.get("preset"))][count:]


@dataclass(frozen=True)
class Bench:
    device: str
    cases: list[tuple[Case, SavedCall | None]]  # A call only if wgk timed it and saved its tensors.
    exit_status: int  # 1 if a case failed or wgk broke down, 2 if it refused the file.


def add_wgk_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, default=BUILD / "bench", metavar="DIR", help="default: build/bench")
    add(
        "--wgk", type=Path, default=BUILD / "bin/wgk", metavar="FILE", help="default: build/bin/wgk"
    )
    add(
        "--wgk-timeout",
        type=float,
        default=1800,
        metavar="SECONDS",
        help="for each bench file, and for all operators (default: %(default)s)",
    )


def run_bench(
    arguments: argparse.Namespace,
    selection: Selection,
    tensors: Path | None = None,
    call_time: bool = False,
) -> Bench:
    """`tensors` is a folder in which to save each case's inputs and outputs for the peers."""
    if not arguments.wgk.is_file():
        raise BadInput(f"{arguments.wgk}: no such program\n  run ./dev build wgk, or give --wgk")
    command = [arguments.wgk.absolute(), "bench", *selection.arguments(), "--no-tuning", "--json"]
    command += ["--save-tensors", tensors] if tensors else []
    command += [] if call_time else ["--no-call-time"]
    with tempfile.TemporaryDirectory(prefix="wgk-results-") as folder:
        # Unlike stdout, this file holds the finished cases after a crash too.
        output = Path(folder) / "results.json"
        code, ending = _execute([*command, "--output", output], arguments.wgk_timeout)
        report = read_json(output) if output.exists() else None
    if code not in (0, 1) or report is None:
        print(f"error: {selection}: {ending}", file=sys.stderr)
    if report is None:
        return Bench("", [], 2 if code == 2 else 1)

    adapter, entries = report["adapter"], report["cases"]
    cases = [
        (
            _case(entry),
            _saved_call(entry, adapter, arguments.wgk) if tensors and entry["kernel_us"] else None,
        )
        for entry in entries
    ]
    for name in selection.names_after(len(entries)) if code not in (0, 1) else []:
        unreached = Case(entries[-1]["op"], name, 0, None, Run("failed", note=ending))
        cases.append((unreached, None))
    return Bench(adapter["name"], cases, int(code != 0))


def _execute(command: list[str | Path], timeout_seconds: float) -> tuple[int | None, str]:
    """The exit code if there is one, and how the process ended in words."""
    try:
        process = subprocess.run(command, stdout=subprocess.DEVNULL, timeout=timeout_seconds)
    except subprocess.TimeoutExpired:
        return None, f"wgk did not finish in {timeout_seconds:g} s"
    return process.returncode, f"wgk ended with code {process.returncode}"


def _case(entry: dict[str, Any]) -> Case:
    note = entry["detail"] or ""
    if entry["kernel_us"]:
        run = Run("ok", entry["kernel_us"], entry["call_us"], entry["variant"], note)
    elif entry["status"] == "failed":
        run = Run("failed", note=note)
    else:
        run = Run("absent", note=note or "there is nothing to run")
    return Case(entry["op"], entry["name"], entry["bytes"], entry["floor_us"], run)


@cache
def _builtins(wgk: Path) -> dict[str, Any]:
    listing = subprocess.run([wgk.absolute(), "list", "--json"], capture_output=True)
    if listing.returncode != 0:
        return {}
    return {entry["op"]: entry for entry in json.loads(listing.stdout)["operators"]}


def _saved_call(entry: dict[str, Any], adapter: dict[str, Any], wgk: Path) -> SavedCall:
    inputs, outputs = (
        {port: tensor["file"] for port, tensor in entry[side].items()}
        for side in ("inputs", "outputs")
    )
    sets = buffer_sets(entry["bytes"], on_software=adapter["type"] == "software")
    ports = _builtins(wgk).get(entry["op"], {"inputs": [], "outputs": []})
    return SavedCall(
        entry["op"],
        entry["attrs"] | entry["args"],
        inputs,
        outputs,
        sets,
        list(ports["inputs"]),
        list(ports["outputs"]),
        entry["call_us"] is not None,
    )

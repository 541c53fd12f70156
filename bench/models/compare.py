"""Times whole models on wgk, ONNX Runtime WebGPU and PyTorch CUDA, and checks that they agree."""

import argparse
import contextlib
import itertools
import os
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np

from files import write_json, write_text
from models import on_wgk
from models.catalogue import BY_NAME, FULL, Model, Tensors
from models.exported import BUILD, export_missing
from models.report import ONNXRUNTIME, PYTORCH, RUNTIMES, VERSION, WGK, Case, Run, tables
from models.worker import Worker
from models.workload import Timing, Workload, token_feed
from peers import Array

DECODED_TOKENS = 32
# Of the largest output. Each runtime sums in its own order, through up to 200 products in a row.
TOLERANCE = 1e-3
# Where NVIDIA's driver and Mesa's keep the shaders that they have compiled.
SHADER_CACHE_VARIABLES = ("__GL_SHADER_DISK_CACHE_PATH", "MESA_SHADER_CACHE_DIR")


def feeds_of(model: Model, batch: int) -> list[Tensors]:
    """A decoder's tokens are given, so that a near tie cannot send two runtimes different ways."""
    feeds = [model.inputs(batch)]
    if model.kind == "decoder":
        tokens = model.inputs(batch, DECODED_TOKENS)["input_ids"].T.copy()
        feeds += [token_feed(row, model.size + step) for step, row in enumerate(tokens)]
    return feeds


def judge(timing: Timing, expected: Array) -> Run:
    """The last output depends on all that came before it."""
    output = timing.outputs[-1]
    if output.shape != expected.shape:
        return Run(f"its output has shape {output.shape}, and the first one's {expected.shape}")
    difference = float(np.abs(output - expected).max() / np.abs(expected).max())
    if not difference <= TOLERANCE:
        return Run(f"its output differs from the first one's by {difference:.2g} of the largest")
    figures = {name: value for name, value in vars(timing).items() if name != "outputs"}
    return Run(difference=difference, **figures)


class Comparison:
    """Saves its results after each run."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.cases: dict[tuple[str, int], Case] = {}
        self._options = options
        self._caches = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._choose_shader_cache()
        self._peers = {
            name: Worker(f"models.on_{name}") for name in options.runtimes if name != WGK
        }
        self._versions: dict[str, str] = {}
        self._expected: dict[tuple[str, int], Array] = {}

    def run(self, model: Model, path: Path, batch: int, runtime: str) -> None:
        key, options = (model.name, batch), self._options
        work = Workload(model, path, feeds_of(model, batch), options.seconds, options.pretrained)
        try:
            timing = self._measure(work, runtime)
            run = judge(timing, self._expected.setdefault(key, timing.outputs[-1]))
        except RuntimeError as error:
            run = Run(str(error))
        self.cases.setdefault(key, Case(*key, model.kind == "decoder")).runs[runtime] = run
        print(model.name, batch, runtime, run.problem or f"{run.ms:.3f} ms", file=sys.stderr)
        self._save()

    def close(self) -> None:
        for peer in self._peers.values():
            peer.close()
        self._caches.cleanup()

    def _choose_shader_cache(self) -> None:
        """For the next process. A load takes several times as long if the driver must compile, so
        no runtime may find the shaders of an earlier case."""
        folder = self._options.shader_cache or Path(tempfile.mkdtemp(dir=self._caches.name))
        folder.mkdir(parents=True, exist_ok=True)
        os.environ.update(dict.fromkeys(SHADER_CACHE_VARIABLES, str(folder.resolve())))

    def _measure(self, work: Workload, runtime: str) -> Timing:
        timeout = self._options.timeout
        # A process that starts or opens the driver would slow whichever runtime is loading.
        for starting in self._peers.values():
            starting.wait(timeout)
        self._choose_shader_cache()
        if runtime == WGK:
            return on_wgk.measure(work, timeout)
        peer = self._peers[runtime]
        try:
            timing: Timing = peer.call("measure", work, timeout)
            self._versions[runtime] = peer.describe(timeout)
            return timing
        finally:
            if runtime == ONNXRUNTIME:
                peer.restart()  # Like wgk, it loads each case with no pipeline compiled.

    def _save(self) -> None:
        cases, folder = list(self.cases.values()), self._options.out
        head = {"version": VERSION, "pretrained": self._options.pretrained, "peers": self._versions}
        write_json(folder / "models.json", head | {"cases": [asdict(case) for case in cases]})
        write_text(folder / "models.md", tables(cases))


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/models compare", description=__doc__)
    parser.add_argument("names", nargs="*", choices=BY_NAME, help="the full-size ones by default")
    parser.add_argument("--batches", nargs="+", type=int, default=[1, 32])
    parser.add_argument("--runtimes", nargs="+", choices=RUNTIMES, default=list(RUNTIMES))
    parser.add_argument("--pretrained", action="store_true", help="instead of seeded weights")
    parser.add_argument("--seconds", type=float, default=0.3, help="of timing for each figure")
    parser.add_argument(
        "--timeout", type=float, default=120, help="seconds for each runtime's case"
    )
    parser.add_argument(
        "--shader-cache", type=Path, help="the driver's; by default each load gets an empty one"
    )
    parser.add_argument("--models", type=Path, default=BUILD / "models", help="keeps the exports")
    parser.add_argument(
        "--out", type=Path, default=BUILD / "bench", help="gets models.json and .md"
    )
    return parser.parse_args(arguments)


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    models = [BY_NAME[name] for name in options.names] or FULL
    paths = export_missing(models, options.models, pretrained=options.pretrained)
    with contextlib.closing(Comparison(options)) as comparison:
        # The first to run a case is its judge. PyTorch comes last, being slow to start.
        for runtimes in ((ONNXRUNTIME, WGK), (PYTORCH,)):
            for batch, model, runtime in itertools.product(options.batches, models, runtimes):
                if runtime in options.runtimes:
                    comparison.run(model, paths[model.name], batch, runtime)
    cases = list(comparison.cases.values())
    print(tables(cases), end="")
    return int(any(run.problem for case in cases for run in case.runs.values()))

"""Times whole models on wgk, ONNX Runtime WebGPU and PyTorch CUDA, and checks that they agree."""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np

from files import write_json, write_text
from models import on_wgk
from models.catalogue import BY_NAME, FULL, Model, Tensors
from models.exported import BUILD, export_missing
from models.report import ONNXRUNTIME, RUNTIMES, VERSION, WGK, Case, Run, tables
from models.worker import Worker
from models.workload import Timing, Workload, token_feed
from peers import Array

DECODED_TOKENS = 32
# Of the largest output. Each runtime sums in its own order, through up to 200 products in a row.
TOLERANCE = 1e-3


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


def run_case(work: Workload, runtimes: list[str], peers: dict[str, Worker], timeout: float) -> Case:
    batch = len(next(iter(work.feeds[0].values())))
    case = Case(work.model.name, batch, work.model.kind == "decoder")
    expected = None
    # A peer comes first, so that a wrong result of wgk's costs wgk its figures.
    for runtime in sorted(runtimes, key=lambda name: name == WGK):
        try:
            if runtime == WGK:
                timing = on_wgk.measure(work, timeout)
            else:
                timing = peers[runtime].call("measure", work, timeout)
            expected = timing.outputs[-1] if expected is None else expected
            case.runs[runtime] = judge(timing, expected)
        except RuntimeError as error:
            case.runs[runtime] = Run(str(error))
        if runtime == ONNXRUNTIME:
            peers[runtime].restart()  # Like wgk, it loads each case with no pipeline compiled.
        run = case.runs[runtime]
        print(
            f"{case.model} {batch} {runtime}: {run.problem or f'{run.ms:.3f} ms'}", file=sys.stderr
        )
    return case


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
    parser.add_argument("--models", type=Path, default=BUILD / "models", help="keeps the exports")
    parser.add_argument(
        "--out", type=Path, default=BUILD / "bench", help="gets models.json and .md"
    )
    return parser.parse_args(arguments)


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    models = [BY_NAME[name] for name in options.names] or FULL
    paths = export_missing(models, options.models, pretrained=options.pretrained)
    peers = {name: Worker(f"models.on_{name}") for name in options.runtimes if name != WGK}
    versions: dict[str, str] = {}
    cases: list[Case] = []
    try:
        for batch in options.batches:
            for model in models:
                feeds = feeds_of(model, batch)
                work = Workload(
                    model, paths[model.name], feeds, options.seconds, options.pretrained
                )
                cases.append(run_case(work, options.runtimes, peers, options.timeout))
                for name in peers.keys() - versions.keys():
                    if not cases[-1].runs[name].problem:
                        versions[name] = peers[name].describe(options.timeout)
                document = {"version": VERSION, "pretrained": options.pretrained, "peers": versions}
                write_json(options.out / "models.json", document | {"cases": [*map(asdict, cases)]})
                write_text(options.out / "models.md", tables(cases))
    finally:
        for peer in peers.values():
            peer.close()
    print(tables(cases), end="")
    return int(any(run.problem for case in cases for run in case.runs.values()))

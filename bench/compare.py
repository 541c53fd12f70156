"""Runs benchmarks on wgk and on its peers, and writes JSON, a table and a chart."""

import argparse
import datetime
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from chart import render_chart
from files import read_json, run_script, write_text
from formatting import number
from peer_process import PeerProcess
from results import Case, Comparison, Run, load_comparison
from table import render_table
from wgk_bench import Bench, Selection, add_wgk_arguments, run_bench

# The name on the command line, then the name in the results and the module.
PEERS = {
    "onnxruntime": ("ONNX Runtime WebGPU", "peers.onnxruntime_webgpu"),
    "pytorch": ("PyTorch CUDA", "peers.pytorch_cuda"),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("targets", nargs="*", metavar="OP|BENCH_FILE", help="built-in operators and .json files")
    add("--preset", metavar="NAME", help="only the cases of this preset")
    add("--no-call-time", action="store_true", help="measure kernel time only")
    add("--render", type=Path, metavar="JSON", help="run nothing; draw these saved results")
    add("--peer", action="append", choices=PEERS, help="only this peer; may be repeated")
    add(
        "--peer-timeout",
        type=float,
        default=90,
        metavar="SECONDS",
        help="for a peer to start, and for each case (default: %(default)s)",
    )
    add_wgk_arguments(parser)
    arguments = parser.parse_args()
    if bool(arguments.targets) == bool(arguments.render):
        parser.error("give either operators and bench files, or --render")
    return arguments


def write_report(comparison: Comparison, folder: Path) -> None:
    write_text(folder / "comparison.md", render_table(comparison))
    write_text(folder / "comparison.svg", render_chart(comparison))


def show_progress(case: Case) -> None:
    def show(run: Run) -> str:
        return f"{number(run.kernel_us)} µs" if run.status == "ok" else run.status

    runs = {"wgk": case.wgk} | case.peers
    text = ", ".join(f"{name} {show(run)}" for name, run in runs.items())
    print(f"{case.name}: {text}", file=sys.stderr)


def add_cases(
    comparison: Comparison, bench: Bench, peers: dict[str, PeerProcess], folder: Path
) -> None:
    """Saves after each case, so that an interrupted run keeps what it has."""
    comparison.device = comparison.device or bench.device
    for case, call in bench.cases:
        runs = {name: peer.run(call) for name, peer in peers.items()} if call else {}
        comparison.cases.append(replace(case, peers=runs))
        comparison.peers = {name: peer.description for name, peer in peers.items()}
        comparison.save(folder / "comparison.json")
        write_report(comparison, folder)
        show_progress(comparison.cases[-1])


def compare(arguments: argparse.Namespace) -> int:
    files = [Path(target) for target in arguments.targets if target.endswith(".json")]
    operators = [target for target in arguments.targets if not target.endswith(".json")]
    for path in files:
        read_json(path)  # So that a mistyped last file is not found minutes later.
    selections = [Selection(operators, arguments.preset)] if operators else []
    selections += [Selection(path, arguments.preset) for path in files]
    arguments.out.mkdir(parents=True, exist_ok=True)
    chosen = [PEERS[key] for key in arguments.peer or PEERS]
    peers = {name: PeerProcess(module, arguments.peer_timeout) for name, module in chosen}
    comparison = Comparison(datetime.date.today().isoformat(), "", {})
    status = 0
    try:
        for peer in peers.values():
            peer.start()  # A CUDA context holds the GPU's clocks up, so it must be there for all.
        for selection in selections:
            with tempfile.TemporaryDirectory(prefix="wgk-tensors-") as tensors:
                bench = run_bench(arguments, selection, Path(tensors), not arguments.no_call_time)
                add_cases(comparison, bench, peers, arguments.out)
            status = max(status, bench.exit_status)
    finally:
        for peer in peers.values():
            peer.close()
    if comparison.cases:
        print(render_table(comparison), end="")
    runs = [run for case in comparison.cases for run in case.peers.values()]
    return max(status, int(any(run.status in ("disagrees", "failed") for run in runs)))


def main() -> int:
    arguments = parse_arguments()
    if arguments.targets:
        return compare(arguments)
    write_report(load_comparison(arguments.render), arguments.out)
    return 0


if __name__ == "__main__":
    run_script(main)

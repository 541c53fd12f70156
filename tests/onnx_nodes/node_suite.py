"""Runs ONNX's node tests on wgk, and lists each case that fails or is unsupported.

Exits with 1 if a case fails, unless that is a known difference, or if one stopped passing.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from node_cases import Case, Suite, load_suite
from node_coverage import KNOWN_DIFFERENCES, Result, format_counts, format_page

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PASSING = HERE / "passing.txt"
PAGE = ROOT / "docs/onnx-coverage.md"
DRIVER = Path(os.environ.get("WGK_NODE_DRIVER", ROOT / "build/bin/onnx_node_driver"))
CASES = Path(os.environ.get("WGK_NODE_CASES", ROOT / f"build/onnx-cases-{onnx.__version__}"))
JOBS = min(os.cpu_count() or 1, 4)


def difference(case: Case, found_file: Path, expected_file: Path) -> str:
    """Empty if there is none."""
    found, expected = np.load(found_file), np.load(expected_file)
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        return f"found {found.dtype} {found.shape}, expected {expected.dtype} {expected.shape}"
    if expected.dtype.kind == "f":
        wide = found.astype(np.float64), expected.astype(np.float64)
        wrong = ~np.isclose(*wide, rtol=case.rtol, atol=case.atol, equal_nan=True)
    else:
        wrong = found != expected
    if not wrong.any():
        return ""
    first = np.flatnonzero(wrong)[0]
    return (
        f"{wrong.sum()} of {wrong.size} elements differ; "
        f"element {first} is {found.flat[first]!s}, expected {expected.flat[first]!s}"
    )


def judge(suite: Suite, case: Case, report: dict[str, Any], outputs: Path) -> Result:
    if "lacks" in report:
        lacks = report["lacks"]
        operators = [name.removeprefix("ai.onnx.") for name in lacks["operators"]]
        # A type settles the matter, whichever operators are added.
        names = lacks["types"] or operators or lacks["features"]
        kind = "type" if lacks["types"] else "operator" if operators else "feature"
        return Result(case, "unsupported", kind, tuple(names))
    if "error" in report:
        return Result(case, "failed", report["error"])
    for position in range(case.output_count):
        found = outputs / f"{case.name}_{position}.npy"
        if text := difference(case, found, suite.folder / case.name / f"expected_{position}.npy"):
            return Result(case, "failed", f"output {position}: {text}")
    return Result(case, "passed")


def run_in_one_process(suite: Suite, cases: list[Case], driver: Path) -> list[Result]:
    """If the driver dies, the case that it was running fails and a new one takes the rest."""
    results: list[Result] = []
    with tempfile.TemporaryDirectory() as outputs:
        while rest := cases[len(results) :]:
            process = subprocess.run(
                [driver.resolve(), outputs, *(case.name for case in rest)],
                cwd=suite.folder,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
            reports = [json.loads(line) for line in process.stdout.split("\n")[:-1]]
            if len(reports) < len(rest):
                cause = f"the driver ended with {process.returncode}: {process.stderr[-500:]}"
                reports.append({"error": cause})
            for case, report in zip(rest, reports, strict=False):
                results.append(judge(suite, case, report, Path(outputs)))
    return results


def run(suite: Suite, cases: list[Case], driver: Path = DRIVER, jobs: int = JOBS) -> list[Result]:
    # An operator's cases stay together, since they share shaders.
    operators = [name for name, _ in Counter(case.operator for case in cases).most_common()]
    shards = [[c for c in cases if c.operator in operators[job::jobs]] for job in range(jobs)]
    with ThreadPoolExecutor(jobs) as pool:
        parts = pool.map(lambda shard: run_in_one_process(suite, shard, driver), shards)
    return sorted((result for part in parts for result in part), key=lambda r: r.case.name)


def recorded_as_passing() -> set[str]:
    return set(PASSING.read_text("utf-8").split()) if PASSING.exists() else set()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="an operator or a case; all of them by default")
    add("--driver", type=Path, default=DRIVER, help="the built onnx_node_driver")
    add("--cases", type=Path, default=CASES, help="the folder of cases, generated if it is missing")
    add("--jobs", type=int, default=JOBS, help="processes that run at once")
    add("--update", action="store_true", help=f"rewrite {PAGE.name} and {PASSING.name}")
    arguments = parser.parse_args()
    if arguments.update and arguments.names:
        parser.error("--update runs the whole suite")
    if not arguments.driver.is_file():
        parser.error(f"there is no {arguments.driver}; run ./dev build onnx_node_driver")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    suite = load_suite(arguments.cases)
    names = set(arguments.names)
    cases = [case for case in suite.cases if not names or names & {case.name, case.operator}]
    for name in sorted(names - {n for case in cases for n in (case.name, case.operator)}):
        print(f"note: ONNX has no node test for {name}", file=sys.stderr)
    results = run(suite, cases, arguments.driver, max(1, arguments.jobs))

    recorded = recorded_as_passing()
    faults = 0
    for result in results:
        name = result.case.name
        if result.status == "passed":
            continue
        is_known = name in KNOWN_DIFFERENCES
        is_fault = name in recorded or (result.status == "failed" and not is_known)
        faults += is_fault
        remark = " (used to pass)" if name in recorded else " (known)" if is_known else ""
        if names or is_fault:
            print(f"{result.status}{remark}: {name}: {result.explain()}")
    print(format_counts(results))

    if arguments.update:
        passing = [result.case.name for result in results if result.status == "passed"]
        PASSING.write_text("".join(f"{name}\n" for name in passing), "utf-8")
        PAGE.write_text(format_page(suite.onnx_version, results), "utf-8")
    return 1 if faults or not results else 0


if __name__ == "__main__":
    sys.exit(main())

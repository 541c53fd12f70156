"""The comparison's results, as JSON and as tables."""

import statistics
from dataclasses import dataclass, field

from formatting import markdown_table, number, times

VERSION = 1
WGK, ONNXRUNTIME, PYTORCH = RUNTIMES = ("wgk", "onnxruntime", "pytorch")


@dataclass
class Run:
    """Has times only if it ran and agrees with the others."""

    problem: str = ""
    ms: float | None = None  # For a run, or for a decoder's step.
    first_pass_ms: float | None = None
    load_seconds: float | None = None
    difference: float | None = None  # From the first runtime's outputs, over their largest value.
    settings: str = ""
    memory: dict[str, int] = field(default_factory=dict)


@dataclass
class Case:
    model: str
    batch: int
    is_decoder: bool
    runs: dict[str, Run] = field(default_factory=dict)

    def run(self, runtime: str) -> Run:
        return self.runs.get(runtime, Run())

    def speed_up(self, peer: str) -> float | None:
        ours, theirs = self.run(WGK).ms, self.run(peer).ms
        return theirs / ours if ours and theirs else None


def tables(cases: list[Case]) -> str:
    labels = ["Model", "Batch"]
    columns = ["wgk", "ONNX Runtime", "PyTorch", "Over ONNX Runtime", "Over PyTorch"]
    costs = ["wgk load, s", "ONNX Runtime load, s", "wgk peak, MiB", "Over weights and live set"]
    sections = [
        "Milliseconds for a run, host to host:",
        markdown_table(labels, columns, (_speeds(c) for c in cases if not c.is_decoder)),
        "Decoded tokens a second:",
        markdown_table(labels, columns, (_speeds(c) for c in cases if c.is_decoder)),
        _summary(cases),
        "Load to first result, and GPU memory:",
        markdown_table(labels, costs, map(_costs, cases)),
    ]
    problems = [
        f"- {case.model}, batch {case.batch}, {runtime}: {' '.join(run.problem.split())}"
        for case in cases
        for runtime, run in case.runs.items()
        if run.problem
    ]
    return "\n\n".join(filter(None, [*sections, "\n".join(problems)])) + "\n"


def _speeds(case: Case) -> list[str]:
    figures = [case.run(runtime).ms for runtime in RUNTIMES]
    if case.is_decoder:
        figures = [ms and case.batch * 1e3 / ms for ms in figures]
    ratios = map(case.speed_up, (ONNXRUNTIME, PYTORCH))
    return [case.model, str(case.batch), *map(number, figures), *map(times, ratios)]


def _costs(case: Case) -> list[str]:
    peak_mib = excess = None
    if memory := case.run(WGK).memory:
        peak_mib = memory["peak_bytes"] / 2**20
        excess = memory["peak_bytes"] / (memory["weights_bytes"] + memory["largest_live_set_bytes"])
    loads = (number(case.run(runtime).load_seconds) for runtime in (WGK, ONNXRUNTIME))
    return [case.model, str(case.batch), *loads, number(peak_mib), times(excess)]


def _summary(cases: list[Case]) -> str:
    ratios = [ratio for case in cases if (ratio := case.speed_up(ONNXRUNTIME))]
    if not ratios:
        return ""
    return (
        f"Over ONNX Runtime, in {len(ratios)} of {len(cases)} cases: a geometric mean of "
        f"{times(statistics.geometric_mean(ratios))}, and {times(min(ratios))} at least."
    )

"""A comparison as Markdown."""

from formatting import MISSING, markdown_table, markdown_text, number, operator_name, percent, times
from results import METRICS, Case, Comparison, Mean, Metric, Run


def render_table(comparison: Comparison) -> str:
    runtimes = [f"wgk on {comparison.device}"]
    runtimes += [f"{name} {text or 'did not run'}" for name, text in comparison.peers.items()]
    blocks = [
        markdown_text(f"Measured on {comparison.date}: {'; '.join(runtimes)}."),
        "### Geometric means",
        "Efficiency is the floor's time over wgk's. The other figures are a peer's time over "
        "wgk's, so above 1x wgk is faster. A count in brackets means that only so many cases ran.",
        _summary_table(comparison),
        "### Losses",
        _loss_table(comparison),
    ]
    if notes := _note_rows(comparison):
        labels = ["Runtime", "Operator", "Status", "Why", "Cases"]
        blocks += ["### Absences and other notes", markdown_table(labels, [], notes)]
    for op, cases in comparison.by_operator().items():
        blocks += [f"### {markdown_text(operator_name(op))}", _case_table(comparison, cases)]
    return "\n\n".join(blocks) + "\n"


def _summary_table(comparison: Comparison) -> str:
    columns = [(peer, metric) for metric in METRICS for peer in comparison.peers]
    rows = [
        [
            operator_name(name),
            str(summary.cases),
            percent(summary.efficiency.value) + _count(summary.efficiency, summary.cases),
            *(
                times(mean.value) + _count(mean, summary.cases)
                for mean in (summary.speedups[peer][metric] for peer, metric in columns)
            ),
        ]
        for name, summary in comparison.summaries().items()
    ]
    headings = [f"{metric.capitalize()} time, {peer}" for peer, metric in columns]
    return markdown_table(["Operator"], ["Cases", "Efficiency", *headings], rows)


def _count(mean: Mean, cases: int) -> str:
    return f" ({mean.cases})" if 0 < mean.cases < cases else ""


def _loss_table(comparison: Comparison) -> str:
    rows = [
        [operator_name(loss.op), loss.name, loss.peer, f"{loss.metric} time", times(loss.speedup)]
        for loss in comparison.losses()
    ]
    if not rows:
        return "No peer was faster than wgk on any case that it ran."
    return markdown_table(["Operator", "Case", "Peer", "Measure"], ["Its time over wgk's"], rows)


def _note_rows(comparison: Comparison) -> list[list[str]]:
    """One row for the cases of an operator that share a note."""
    names: dict[tuple[str, str, str, str], list[str]] = {}
    for case in comparison.cases:
        for runtime, run in ({"wgk": case.wgk} | case.peers).items():
            if run.note:
                key = (runtime, operator_name(case.op), run.status, run.note)
                names.setdefault(key, []).append(case.name)
    return [
        [*key, ", ".join(cases) if len(cases) <= 3 else f"{len(cases)} cases"]
        for key, cases in sorted(names.items())
    ]


def _case_table(comparison: Comparison, cases: list[Case]) -> str:
    runtimes = ["wgk", *comparison.peers]
    headings = [f"{metric.capitalize()} µs, {name}" for metric in METRICS for name in runtimes]
    rows = [
        [
            case.name,
            number(case.bytes_moved / 1e6),
            number(case.floor_us),
            percent(case.efficiency),
            *(
                _time(run, metric)
                for metric in METRICS
                for run in (case.wgk, *map(case.peers.get, comparison.peers))
            ),
        ]
        for case in cases
    ]
    return markdown_table(["Case"], ["MB", "Floor µs", "Efficiency", *headings], rows)


def _time(run: Run | None, metric: Metric) -> str:
    if run is None:
        return MISSING
    return number(run.time_us(metric)) if run.status == "ok" else run.status

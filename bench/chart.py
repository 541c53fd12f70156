"""A comparison as an SVG dot plot: a row for each case, with every time relative to wgk's."""

import html
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from formatting import number, operator_name, percent, printable, times
from results import METRICS, Case, Comparison, Metric, Summary

# Middle tones on no background, which read on a light page and on a dark one.
INK = "#7b838d"
WGK = "#1f9d6b"
PEER_MARKS = (
    '<circle r="4.2" fill="#3b86e0"/>',
    '<path d="M0-5L5 0L0 5L-5 0Z" fill="#e2711d"/>',
    '<path d="M0-5L5 4H-5Z" fill="#b565d9"/>',
)
FLOOR_MARK = f'<path d="M0-5V5" stroke="{INK}" stroke-width="2"/>'

WIDTH = 960
ROW_HEIGHT = 15
HEADER_HEIGHT = 112
NAME_CHARACTERS = 48
PANEL_LEFTS: dict[Metric, int] = {"kernel": 385, "call": 725}
PANEL_WIDTHS: dict[Metric, int] = {"kernel": 255, "call": 215}


@dataclass(frozen=True)
class Panel:
    """A logarithmic axis, from 2**low to 2**high times wgk's time."""

    metric: Metric
    low: int
    high: int

    def x(self, ratio: float) -> float:
        fraction = (math.log2(ratio) - self.low) / (self.high - self.low)
        return PANEL_LEFTS[self.metric] + PANEL_WIDTHS[self.metric] * fraction


def render_chart(comparison: Comparison) -> str:
    panels = [_fit_panel(comparison, metric) for metric in METRICS]
    groups = comparison.by_operator()
    bottom = HEADER_HEIGHT + ROW_HEIGHT * (len(comparison.cases) + 2 * len(groups))
    parts = list(_header(comparison))
    for panel in panels:
        parts += _axis(panel, bottom)
    rows = itertools.count(HEADER_HEIGHT + ROW_HEIGHT // 2, ROW_HEIGHT)
    for op, cases in groups.items():
        next(rows)
        parts.append(_text(8, next(rows) - 3, operator_name(op), 'font-weight="bold"'))
        for index, case in enumerate(cases):
            parts += _case_row(comparison, panels, case, next(rows), shaded=index % 2 == 0)
    height = bottom + 26
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" role="img" fill="{INK}" font-size="11" '
        'font-family="Helvetica, Arial, sans-serif">\n'
        "<title>Kernel and call times of wgk's peers, relative to wgk</title>\n"
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def _peer_marks(comparison: Comparison) -> Iterable[tuple[str, str]]:
    return zip(comparison.peers, itertools.cycle(PEER_MARKS))


def _points(comparison: Comparison, case: Case, metric: Metric) -> list[tuple[float, str]]:
    points = [(case.efficiency, FLOOR_MARK)] if metric == "kernel" else []
    points += [(case.speedup(peer, metric), mark) for peer, mark in _peer_marks(comparison)]
    return [(ratio, mark) for ratio, mark in points if ratio is not None]


def _fit_panel(comparison: Comparison, metric: Metric) -> Panel:
    ratios = [ratio for case in comparison.cases for ratio, _ in _points(comparison, case, metric)]
    powers = [math.log2(ratio) for ratio in (0.5, 4, *ratios)]
    return Panel(metric, math.floor(min(powers)), math.ceil(max(powers)))


def _header(comparison: Comparison) -> Iterator[str]:
    summary = comparison.summarize(comparison.cases)
    title = f"Time relative to wgk on {comparison.device}: right of the green line, wgk is faster"
    yield _text(8, 12, title, 'font-size="14" font-weight="bold"')
    floor = (
        f"Floor, a plain copy of the same bytes: wgk reaches {percent(summary.efficiency.value)}"
    )
    legend = [(mark, _peer_legend(summary, peer)) for peer, mark in _peer_marks(comparison)]
    for index, (mark, label) in enumerate([*legend, (FLOOR_MARK, floor)]):
        y = 36 + index * 16
        yield _place(mark, 14, y) + _text(26, y, label, 'font-size="12"')


def _peer_legend(summary: Summary, peer: str) -> str:
    kernel, call = (summary.speedups[peer][metric] for metric in METRICS)
    if kernel.value is None:
        return f"{peer}: absent"
    return (
        f"{peer}: kernel time {times(kernel.value)}, call time {times(call.value)} "
        f"(geometric means of the {kernel.cases} cases that it ran)"
    )


def _axis(panel: Panel, bottom: int) -> Iterator[str]:
    left, top = PANEL_LEFTS[panel.metric], HEADER_HEIGHT + ROW_HEIGHT
    title = "Kernel time" if panel.metric == "kernel" else "Call time, host to host"
    yield _text(left, top - 26, title, 'font-size="12" font-weight="bold"')
    yield _text(left - 14, top - 9, "wgk µs", f'text-anchor="end" fill="{WGK}"')
    step = math.ceil((panel.high - panel.low) / 6)
    for power in range(panel.low, panel.high + 1):
        x = panel.x(2.0**power)
        stroke = f'stroke="{INK}" opacity="0.25"' if power else f'stroke="{WGK}" stroke-width="2"'
        yield f'<path d="M{x:.1f} {top}V{bottom}" {stroke}/>'
        if power % step == 0:
            label = f"{2**power}x" if power >= 0 else f"1/{2**-power}"
            yield from (_text(x, y, label, 'text-anchor="middle"') for y in (top - 9, bottom + 11))


def _case_row(
    comparison: Comparison, panels: list[Panel], case: Case, y: int, *, shaded: bool
) -> Iterator[str]:
    if shaded:
        top = y - ROW_HEIGHT / 2
        yield f'<rect y="{top}" width="{WIDTH}" height="{ROW_HEIGHT}" opacity="0.08"/>'
    yield _text(16, y, _shorten(case.name))
    for panel in panels:
        time = number(case.wgk.time_us(panel.metric)) if case.wgk.status == "ok" else "no result"
        yield _text(PANEL_LEFTS[panel.metric] - 14, y, time, 'text-anchor="end"')
        for ratio, mark in _points(comparison, case, panel.metric):
            yield _place(mark, panel.x(ratio), y)


def _shorten(name: str) -> str:
    return name if len(name) <= NAME_CHARACTERS else name[: NAME_CHARACTERS - 1] + "…"


def _place(mark: str, x: float, y: float) -> str:
    return f'<g transform="translate({x:.1f} {y})">{mark}</g>'


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    """`y` is the middle of the line."""
    return f'<text x="{x:.1f}" y="{y + 4}" {attributes}>{html.escape(printable(text))}</text>'

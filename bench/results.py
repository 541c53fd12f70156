"""A comparison's results, their statistics and their stored form."""

import statistics
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from files import BadInput, read_json, write_json

VERSION = 1

type Metric = Literal["kernel", "call"]
METRICS: tuple[Metric, ...] = ("kernel", "call")


@dataclass(frozen=True)
class Run:
    """One case on one runtime. Only an "ok" run has times."""

    status: Literal["ok", "absent", "disagrees", "failed"]
    kernel_us: float | None = None
    call_us: float | None = None
    settings: str = ""
    note: str = ""

    def time_us(self, metric: Metric) -> float | None:
        return self.kernel_us if metric == "kernel" else self.call_us


@dataclass(frozen=True)
class Case:
    op: str
    name: str
    bytes_moved: int
    floor_us: float | None
    wgk: Run
    peers: dict[str, Run] = field(default_factory=dict)  # Empty if wgk has no result to match.

    @property
    def efficiency(self) -> float | None:
        return _ratio(self.floor_us, self.wgk.kernel_us)

    def speedup(self, peer: str, metric: Metric) -> float | None:
        """The peer's time over wgk's: below 1, wgk loses."""
        run = self.peers.get(peer)
        return _ratio(run.time_us(metric), self.wgk.time_us(metric)) if run else None


@dataclass(frozen=True)
class Mean:
    """A geometric mean, and how many cases had a value."""

    value: float | None
    cases: int


@dataclass(frozen=True)
class Summary:
    cases: int
    efficiency: Mean
    speedups: dict[str, dict[Metric, Mean]]  # By peer.


@dataclass(frozen=True)
class Loss:
    op: str
    name: str
    peer: str
    metric: Metric
    speedup: float


@dataclass
class Comparison:
    date: str
    device: str
    peers: dict[str, str]  # Name to description, which is empty if the peer never started.
    cases: list[Case] = field(default_factory=list)

    def by_operator(self) -> dict[str, list[Case]]:
        groups: dict[str, list[Case]] = {}
        for case in self.cases:
            groups.setdefault(case.op, []).append(case)
        return groups

    def summarize(self, cases: list[Case]) -> Summary:
        speedups = {
            peer: {m: geometric_mean(case.speedup(peer, m) for case in cases) for m in METRICS}
            for peer in self.peers
        }
        return Summary(len(cases), geometric_mean(case.efficiency for case in cases), speedups)

    def summaries(self) -> dict[str, Summary]:
        groups = self.by_operator() | {"All": self.cases}
        return {name: self.summarize(cases) for name, cases in groups.items()}

    def losses(self) -> list[Loss]:
        """Worst first."""
        losses = [
            Loss(case.op, case.name, peer, metric, speedup)
            for case in self.cases
            for peer in self.peers
            for metric in METRICS
            if (speedup := case.speedup(peer, metric)) is not None and speedup < 1
        ]
        return sorted(losses, key=lambda loss: loss.speedup)

    def save(self, path: Path) -> None:
        derived = {
            "summaries": {name: asdict(summary) for name, summary in self.summaries().items()},
            "losses": [asdict(loss) for loss in self.losses()],
        }
        write_json(path, {"version": VERSION} | asdict(self) | derived)


def load_comparison(path: Path) -> Comparison:
    stored = read_json(path)
    if (version := stored.get("version")) != VERSION:
        raise BadInput(f"{path}: version is {version}, but this script reads version {VERSION}")
    try:
        cases = []
        for case in stored["cases"]:
            peers = {name: Run(**run) for name, run in case["peers"].items()}
            cases.append(Case(**case | {"wgk": Run(**case["wgk"]), "peers": peers}))
        return Comparison(stored["date"], stored["device"], stored["peers"], cases)
    except (KeyError, TypeError, AttributeError) as error:
        raise BadInput(f"{path}: not the results of compare.py: {error!r}") from error


def geometric_mean(values: Iterable[float | None]) -> Mean:
    known = [value for value in values if value is not None]
    return Mean(statistics.geometric_mean(known) if known else None, len(known))


def _ratio(numerator: float | None, denominator: float | None) -> float | None:
    return numerator / denominator if numerator and denominator else None

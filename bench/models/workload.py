"""What a runtime is asked to do, and what it answers. time_model.cpp follows the same method."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from models.catalogue import PAST, Model, Tensors
from peers import Array

MIN_PASSES = 3

# One pass: runs each feed in turn, and yields its first output in host memory.
type Pass = Callable[[], Iterator[Array]]


@dataclass(frozen=True)
class Workload:
    model: Model
    path: Path
    # One, or a decoder's prompt and then each token. Only the prompt has a cache, which is empty.
    feeds: list[Tensors]
    seconds: float = 0  # How long to repeat the pass for. With 0 it runs once.
    pretrained: bool = True


@dataclass
class Timing:
    outputs: list[Array]  # From the last pass: one for each feed, or from a peer only the last.
    load_seconds: float | None  # From an open device to the first result.
    first_pass_ms: float  # For a run, or for a token after the prompt.
    ms: float  # The same, as the median of the later passes.
    settings: str = ""
    memory: dict[str, int] = field(default_factory=dict)


def token_feed(tokens: Array, past: int) -> Tensors:
    """A decoder's inputs for one more token in each row, but for its cache."""
    return {
        "input_ids": tokens.reshape(-1, 1),
        "attention_mask": np.ones((len(tokens), past + 1), np.int64),
        "position_ids": np.full((len(tokens), 1), past, np.int64),
    }


def cache_inputs(feed: Tensors) -> list[str]:
    return [name for name in feed if name.startswith(PAST)]


def time_passes(load: Callable[[], Pass], seconds: float) -> Timing:
    start = time.perf_counter()
    run_pass = load()
    loaded = time.perf_counter() - start
    outputs, first = _time_feeds(run_pass)
    timing = Timing(outputs, loaded + first[0], _ms_each(first), _ms_each(first))
    samples: list[float] = []
    deadline = time.perf_counter() + seconds
    while seconds and (len(samples) < MIN_PASSES or time.perf_counter() < deadline):
        timing.outputs, spans = _time_feeds(run_pass)
        samples.append(_ms_each(spans))
        timing.ms = statistics.median(samples)
    return timing


def _time_feeds(run_pass: Pass) -> tuple[list[Array], list[float]]:
    outputs, times = [], [time.perf_counter()]
    for output in run_pass():
        times.append(time.perf_counter())
        outputs.append(output)
    return outputs, np.diff(times).tolist()


def _ms_each(spans: list[float]) -> float:
    return statistics.fmean(spans[1:] or spans) * 1e3

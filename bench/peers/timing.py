"""The parts of the timing method that all peers share."""

import math
import statistics
import time
from collections.abc import Callable

ROTATED_BYTES = 256 << 20  # Several times the last-level cache of any current GPU.
MAX_BUFFER_SETS = 1024
MAX_SOFTWARE_BUFFER_SETS = 2  # As in wgk: a full rotation would take a CPU minutes to time.
WARM_UP_SECONDS = 0.02
SAMPLING_SECONDS = 0.08
MIN_SAMPLES = 3


def buffer_sets(bytes_moved: int, *, on_software: bool) -> int:
    """How many copies of a call's tensors to rotate through, so that none stays in the cache."""
    most = MAX_SOFTWARE_BUFFER_SETS if on_software else MAX_BUFFER_SETS
    return min(math.ceil(ROTATED_BYTES / max(bytes_moved, 1)), most)


def host_us(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1e6


def median_sample(sample: Callable[[], float]) -> float:
    """The median of what `sample` returns, once it is warm."""
    _repeat(sample, 1, WARM_UP_SECONDS)
    return statistics.median(_repeat(sample, MIN_SAMPLES, SAMPLING_SECONDS))


def _repeat(sample: Callable[[], float], min_count: int, min_seconds: float) -> list[float]:
    deadline = time.perf_counter() + min_seconds
    samples: list[float] = []
    while len(samples) < min_count or time.perf_counter() < deadline:
        samples.append(sample())
    return samples

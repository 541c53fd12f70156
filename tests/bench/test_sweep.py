import math

import pytest

from random_cases import MAX_BYTES, MIN_BYTES, OPERATORS, bytes_moved, random_cases
from results import Case, Run
from sweep import Summary, render_table, summarize


def main_input(case):
    return next(iter(case["inputs"].values()))


@pytest.mark.parametrize("op", OPERATORS)
def test_the_seed_decides_the_cases(op):
    assert random_cases(op, 5, seed=1) == random_cases(op, 8, seed=1)[:10]
    assert random_cases(op, 5, seed=1) != random_cases(op, 5, seed=2)


@pytest.mark.parametrize("op", OPERATORS)
def test_cases_span_the_sizes_and_differ_from_their_neighbours_by_one(op):
    cases = random_cases(op, 200, seed=0)

    sizes = sorted(map(bytes_moved, cases[::2]))
    assert MIN_BYTES <= sizes[0] < 2 * MIN_BYTES and MAX_BYTES / 2 < sizes[-1] <= MAX_BYTES
    assert 0.5 < sizes[100] / math.sqrt(MIN_BYTES * MAX_BYTES) < 2
    assert {main_input(case)["dtype"] for case in cases} == {"float16", "float32"}
    assert len({case["name"] for case in cases}) == 400
    for case, neighbour in zip(cases[::2], cases[1::2], strict=True):
        axes = zip(main_input(case)["shape"], main_input(neighbour)["shape"], strict=True)
        assert sum(abs(a - b) for a, b in axes) == 1, case["name"]
        assert case["attrs"] == neighbour["attrs"]


def test_every_pad_can_be_reflected():
    for case in random_cases("ai.onnx.Pad", 200, seed=0):
        pads, shape = case["attrs"]["pads"], main_input(case)["shape"]
        assert any(pads)
        assert all(pad < size for pad, size in zip(pads, shape * 2, strict=True)), case


def test_summary_finds_the_worst_case_and_the_worst_pair():
    def timed(name, size, kernel_us):
        return Case("op", name, size, 1.0, Run("ok", kernel_us))

    cases = [
        *(timed("a", 100, 1.0), timed("an", 200, 2.0)),  # The same cost per byte.
        *(timed("b", 100, 4.0), timed("bn", 100, 2.0)),
        *(timed("c", 100, 2.0), Case("op", "cn", 100, None, Run("failed"))),
    ]

    summary = summarize(cases)

    assert summary == Summary(6, ["cn"], pytest.approx(0.5), 0.25, "b", 1.0, ("b", "bn"), 1)
    assert "| op | 5 of 6 | 50% | 25% | b | 100% | b, bn | 1 |" in render_table("", {"op": summary})

"""ONNX's whole node suite, held to the cases that are recorded as passing."""

from pathlib import Path

import node_suite
import numpy as np
import pytest
from node_cases import Case, load_suite


def test_no_case_stops_passing() -> None:
    suite = load_suite(node_suite.CASES)
    results = {result.case.name: result for result in node_suite.run(suite, suite.cases)}

    recorded = node_suite.recorded_as_passing()
    assert recorded
    assert recorded <= set(results), "onnx changed: run node_suite.py --update"
    broken = [name for name in sorted(recorded) if results[name].status != "passed"]
    assert not broken, "\n".join(f"{name}: {results[name].explain()}" for name in broken)


@pytest.mark.parametrize(
    ("found", "expected", "agree"),
    [
        (np.array([1000.9, np.nan, np.inf]), np.array([1000.0, np.nan, np.inf]), True),
        (np.array([1001.1]), np.array([1000.0]), False),
        (np.array([np.nan]), np.array([0.0]), False),
        (np.array([-np.inf]), np.array([np.inf]), False),
        (np.array([2**60 + 1]), np.array([2**60]), False),
        (np.zeros(1, np.float16), np.zeros(1, np.float32), False),
        (np.zeros(1), np.zeros(()), False),
    ],
)
def test_judging(tmp_path: Path, found: np.ndarray, expected: np.ndarray, agree: bool) -> None:
    np.save(tmp_path / "found", found)
    np.save(tmp_path / "expected", expected)
    case = Case("test_example", "Example", 1, rtol=1e-3, atol=1e-7)
    text = node_suite.difference(case, tmp_path / "found.npy", tmp_path / "expected.npy")
    assert (text == "") == agree, text

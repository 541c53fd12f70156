import numpy as np
import pytest

from agreement import CHUNK_ELEMENTS, judge
from peers import Call, Measurement


def verdict(want, got, op="ai.onnx.Pad", **inputs):
    return judge(Call(op, {}, inputs, {"y": want}), Measurement(2.0, 30.0, [got]))


@pytest.mark.parametrize(
    ("dtype", "want", "got", "status"),
    [
        ("float32", [1, np.inf, np.nan], [1.00001, np.inf, np.nan], "ok"),
        ("float32", [1], [1.001], "disagrees"),
        ("float32", [1], [np.nan], "disagrees"),
        ("float32", [np.inf], [-np.inf], "disagrees"),
        ("float16", [10], [10.016], "ok"),
        ("float16", [10], [10.1], "disagrees"),
        ("int32", [1_000_000], [1_000_001], "disagrees"),
        ("float32", [1, 1], [[1, 1]], "disagrees"),
    ],
)
def test_only_a_peer_that_agrees_has_times(dtype, want, got, status):
    run = verdict(np.array(want, dtype), np.array(got, dtype))

    assert run.status == status
    assert (run.kernel_us, run.call_us) == ((2.0, 30.0) if status == "ok" else (None, None))


def test_a_long_sum_is_judged_by_the_size_of_its_terms():
    want = np.array([100, 0], np.float32)
    near, far = (np.array([100, error], np.float32) for error in (0.001, 0.01))

    assert verdict(want, near, "ai.onnx.MatMul").status == "ok"
    assert verdict(want, far, "ai.onnx.MatMul").status == "disagrees"
    assert verdict(want, near, "ai.onnx.Add").status == "disagrees"


def test_finds_one_wrong_element_in_the_last_chunk():
    want = np.zeros(CHUNK_ELEMENTS + 1, np.float32)
    got = want.copy()
    got[-1] = 0.5

    assert f"element {CHUNK_ELEMENTS} is 0.5, but wgk's is 0.0" in verdict(want, got).note


@pytest.mark.parametrize(
    ("want", "got", "status", "note"),
    [
        ([6, 0, 7], [6, 0, 7], "ok", ""),
        ([6, 0, 7], [5, 0, 7], "ok", "not deterministic"),
        ([6, 0, 7], [7, 0, 7], "disagrees", "1 of 3"),  # 7 was never sent to element 0.
        ([6, 0, 7], [5, 1, 7], "disagrees", "1 of 3"),
        ([6, 0, 0], [6, 0, 7], "disagrees", "1 of 3"),  # Only one index points to element 2.
    ],
)
def test_a_scatter_may_keep_any_value_where_indices_repeat(want, got, status, note):
    x, indices = np.float32([5, 6, 7]), np.uint32([0, 0, 2])

    run = verdict(np.float32(want), np.float32(got), "ai.onnx.MaxUnpool", x=x, indices=indices)

    assert (run.status, bool(run.note)) == (status, bool(note))
    assert run.note.startswith(note)

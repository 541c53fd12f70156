"""The comparison of whole models, as far as it needs no peer."""

import numpy as np
import onnx
import onnx.parser
import pytest

from models import on_wgk
from models.catalogue import GPT2
from models.compare import judge
from models.report import Case, Run, tables
from models.workload import Timing, Workload

EXPECTED = np.float32([1, -100])


def test_each_feed_gets_the_cache_of_the_one_before(tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21]>
        g (float[1] x, float[n] "past_key_values.0.key") => (sum, "present.0.key") {
          "present.0.key" = Concat <axis = 0> ("past_key_values.0.key", x)
          sum = ReduceSum ("present.0.key") }""")
    onnx.save(model, tmp_path / "model.onnx")
    feeds = [{"x": np.float32([value])} for value in (1, 20, 300)]
    feeds[0]["past_key_values.0.key"] = np.zeros(0, np.float32)

    timing = on_wgk.measure(Workload(GPT2, tmp_path / "model.onnx", feeds, seconds=1e-3))

    assert [output.item() for output in timing.outputs] == [1, 21, 321]


@pytest.mark.parametrize("output", [[1.2, -100], [np.nan, -100], [[1, -100]]])
def test_a_runtime_that_disagrees_has_no_time(output):
    run = judge(Timing([np.float32(output)], 1, 3, 2), EXPECTED)
    assert run.ms is None
    assert "its output" in run.problem


def test_rounding_is_no_disagreement():
    assert judge(Timing([EXPECTED + 0.01], 1, 3, 2), EXPECTED).ms == 2


def test_the_tables_give_tokens_a_second_and_a_mean_of_the_cases_that_ran():
    text = tables(
        [
            Case("a", 1, False, {"wgk": Run(ms=1), "onnxruntime": Run(ms=8)}),
            Case("b", 32, True, {"wgk": Run(ms=4), "onnxruntime": Run(ms=8)}),
            Case("c", 1, False, {"wgk": Run("it broke"), "onnxruntime": Run(ms=8)}),
        ]
    )
    assert "| b | 32 | 8,000 | 4,000 | - | 2.00x | - |" in text
    assert "in 2 of 3 cases: a geometric mean of 4.00x, and 2.00x at least" in text
    assert "- c, batch 1, wgk: it broke" in text

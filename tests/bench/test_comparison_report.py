import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from chart import PEER_MARKS, WGK, render_chart
from files import BadInput
from results import Loss, Mean, load_comparison
from table import render_table

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def comparison():
    return load_comparison(Path(__file__).with_name("comparison_v1.json"))


def test_means_are_geometric_and_leave_out_cases_without_a_time(comparison):
    summaries = comparison.summaries()

    assert list(summaries) == ["ai.onnx.Pad", "ai.onnx.LogSoftmax", "All"]
    assert summaries["All"].efficiency == Mean(pytest.approx(0.5), 3)
    assert summaries["All"].speedups == {
        "Fast": {"kernel": Mean(pytest.approx(2), 2), "call": Mean(pytest.approx(3), 2)},
        "Missing": {"kernel": Mean(None, 0), "call": Mean(None, 0)},
    }
    assert comparison.losses() == [Loss("ai.onnx.Pad", "lost", "Fast", "kernel", 0.5)]


def test_saved_results_load_unchanged(comparison, tmp_path):
    comparison.save(tmp_path / "saved.json")

    assert load_comparison(tmp_path / "saved.json") == comparison


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps({"version": 2}), "version is 2, but this script reads version 1"),
        (json.dumps({"version": 1, "cases": [{}]}), "not the results of compare.py"),
        ("[]", "expected a JSON object"),
        ("{", "not JSON"),
    ],
)
def test_refuses_results_that_it_cannot_read(text, message, tmp_path):
    (tmp_path / "bad.json").write_text(text)

    with pytest.raises(BadInput, match=f"bad.json: {message}"):
        load_comparison(tmp_path / "bad.json")


def test_table_shows_means_losses_and_why_a_time_is_missing(comparison):
    assert {
        "| All | 4 | 50% (3) | 2.00x (2) | - | 3.00x (2) | - |",
        "| Pad | lost | Fast | kernel time | 0.50x |",
        "| Missing | Pad | absent | it is not installed | won, lost |",
        "| wgk | LogSoftmax | failed | y is wrong | wrong |",
        "| disputed | 2.00 | 1.00 | 50% | 2.00 | disagrees | absent | 100 | disagrees | absent |",
    } <= set(render_table(comparison).splitlines())


def test_chart_puts_a_loss_left_of_wgk_on_a_log_scale(comparison):
    chart = ElementTree.fromstring(render_chart(comparison))

    line = next(path for path in chart.iter(f"{SVG}path") if path.get("stroke") == WGK)
    wgk_x = float(line.get("d")[1:].split()[0])
    colour = ElementTree.fromstring(PEER_MARKS[0]).get("fill")
    marks = [group for group in chart.iter(f"{SVG}g") if group[0].get("fill") == colour]
    xs = [float(mark.get("transform").removeprefix("translate(").split()[0]) for mark in marks]
    _legend, eight_times, _, half, _ = xs
    assert half < wgk_x
    assert eight_times - wgk_x == pytest.approx(3 * (wgk_x - half), abs=0.5)


def test_names_stay_text(comparison):
    name = "<b>&a_b|*c*\n_[d]\x01"
    comparison.device = name
    comparison.cases = [replace(comparison.cases[0], op=name, name=name)]

    table = render_table(comparison)
    chart = ElementTree.fromstring(render_chart(comparison))

    assert table.count(r"\<b\>\&a_b\|\*c\* \_\[d\] ") == table.count("a_b") == 6
    assert sum("<b>&a_b|*c* _[d] " in text.text for text in chart.iter(f"{SVG}text")) == 3

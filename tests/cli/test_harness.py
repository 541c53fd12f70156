"""wgk test, wgk bench and wgk tune."""

import json
import math
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser

import numpy as np
import pytest


def tensor(values, dtype="float32"):
    return {"dtype": dtype, "shape": [len(values)], "data": {"kind": "values", "values": values}}


def case(name, x=(1, 0), y=None, fault="none", mask=False, **more):
    outputs = {"y": tensor(y or [2 * value for value in x])}
    if mask:
        outputs["finite"] = tensor([1] * len(x), "bool")
    inputs = {"x": tensor(x)}
    return {"name": name, "attrs": {"fault": fault}, "inputs": inputs, "outputs": outputs, **more}


def by_name(report):
    return {entry["name"]: entry for entry in report["cases"]}


@pytest.fixture
def double(wgk, root):
    """Puts the package test.Double in the folder `double`; call it to give it cases."""
    folder = shutil.copytree(root / "tests/support/test.Double", wgk.folder / "double")

    def write(*cases, file="test.json", **more):
        (folder / file).write_text(json.dumps({"cases": cases, **more}))
        return folder

    return write


def test_every_eligible_variant_runs_and_an_identical_plan_runs_once(wgk, double):
    double(case("even"), case("odd", x=[3]), case("mask", mask=True))
    report = wgk.json("test", "double")
    runs = {name: [run["variant"] for run in c["runs"]] for name, c in by_name(report).items()}
    assert runs == {"even": ["pairs", "single"], "odd": ["single"], "mask": ["masked"]}
    assert {entry["status"] for entry in report["cases"]} == {"passed"}
    assert report["coverage"] == [{"op": "test.Double", "unreached": [], "unavailable": ["exotic"]}]


def test_an_unreached_variant_fails_only_a_whole_test_file(wgk, double):
    double(case("even"))
    double(case("even"), file="bench.json")
    assert "no case reaches the variant masked" in wgk("test", "double", status=1).stdout
    wgk("test", "double", "--case", "e*")
    wgk("test", "double", "--variant", "pairs")
    wgk("test", "double/bench.json")


def test_each_kind_of_fault_is_caught(wgk, double):
    faults = ["skips_zeros", "reads_scratch", "needs_subgroups", "bad_wgsl"]
    folder = double(
        *(case(fault, fault=fault) for fault in faults),
        case("skips_mask", fault="skips_mask", mask=True),
        case("wrong", y=[2, 1]),
        case("misshapen", y=[2]),
    )
    (folder / "wgk.json").write_text('{"version": 1}')
    report = wgk.json("test", "double", status=1)
    assert {entry["status"] for entry in report["cases"]} == {"failed"}
    detail = {name: entry["detail"] for name, entry in by_name(report).items()}
    assert "single: y: 1 of 2 elements differ; first at [1]: got 0, expected 1" in detail["wrong"]
    assert detail["reads_scratch"].startswith("pairs: y: ")
    assert "single" not in detail["reads_scratch"]
    assert detail["needs_subgroups"].startswith("pairs without subgroups: y: ")
    assert "finite: the kernel left an element unwritten" in detail["skips_mask"]
    assert "double.wgsl.jinja:" in detail["bad_wgsl"]
    assert "[1]" in detail["misshapen"]


def test_a_foreign_package_gets_zeroed_outputs_unless_poison_is_asked_for(wgk, double):
    double(case("lazy", fault="skips_zeros"))
    wgk("test", "double", "--case", "lazy")
    wgk("test", "double", "--case", "lazy", "--poison", status=1)


def test_what_cannot_be_judged_is_never_passed(wgk, double):
    x = {"dtype": "float32", "shape": [2], "dist": "uniform"}
    double(
        case("no_values") | {"inputs": {"x": x}, "outputs": {}},
        case("needy", requires={"features": ["teleport"]}),
        case("half") | {"inputs": {"x": tensor([1], "float16")}},
    )
    report = wgk.json("test", "double", "--case", "*", "--without", "shader-f16")
    assert [entry["status"] for entry in report["cases"]] == ["unchecked", "skipped", "skipped"]
    assert "teleport" in by_name(report)["needy"]["detail"]


def test_a_mistyped_key_fails_its_case_and_a_new_one_skips_it(wgk, double):
    double(case("fine"), case("mistyped", tolerence=1), case("later", mystery=1))

    cases = by_name(wgk.json("test", "double", status=1))

    assert [item["status"] for item in cases.values()] == ["passed", "failed", "skipped"]
    assert 'did you mean "tolerance"' in cases["mistyped"]["detail"]
    assert "tolerence" in wgk("check", "double", "--no-compile", status=1).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("test double --case nothing", "no case matches"),
        ("test double --variant pears", 'did you mean "pairs"'),
        ("bench double", "bench.json: there is no such file"),
        ("bench double/test.json --tunable FACTR=2", 'did you mean "FACTOR"'),
        ("bench double/test.json --compare double/test.json", "test.json: version"),
        ("bench double/test.json --output missing/out.json", "missing/out.json"),
        ("tune double/test.json --default-limits", "--dry-run"),
        ("tune --import double/test.json", "test.json: version"),
        ("test stray.json", "name the operator with --package"),
    ],
)
def test_bad_input_is_refused(wgk, double, words, message):
    shutil.copy(double(case("even")) / "test.json", wgk.folder / "stray.json")
    assert message in wgk.error(*words.split())


def test_bench_reports_the_outputs_that_a_case_leaves_out(wgk):
    inputs = {"x": {"dtype": "float32", "shape": [2, 5]}}
    file = {"op": "ai.onnx.TopK", "cases": [{"name": "top", "args": {"k": 3}, "inputs": inputs}]}
    (wgk.folder / "top.json").write_text(json.dumps(file))

    [result] = wgk.json("bench", "top.json", "--save-tensors", "saved")["cases"]

    assert result["args"] == {"k": 3}
    assert {port: each["shape"] for port, each in result["outputs"].items()} == {
        "indices": [2, 3],
        "values": [2, 3],
    }
    assert np.load(wgk.folder / result["outputs"]["indices"]["file"]).dtype == np.int64


def test_bench_times_right_cases_and_saves_their_tensors(wgk, double):
    metrics = {"metrics": [{"type": "bandwidth", "value": "numel(shapes.x) * args.k"}]}
    right = case("right", vars={"k": 8}, bench=metrics, preset="smoke")
    double(right, case("wrong", y=[0, 0], preset="smoke"), case("other"), file="bench.json")
    words = ["--preset", "smoke", "--save-tensors", "saved", "--output", "out.json"]
    report = wgk.json("bench", "double", *words, status=1)

    assert report == json.loads((wgk.folder / "out.json").read_text())
    right, wrong = report["cases"]
    assert (right["op"], right["variant"], right["correct"]) == ("test.Double", "pairs", True)
    assert (right["bytes"], right["metrics"][0]["per_call"]) == (16, 16)
    assert right["call_us"] > 0
    assert right["efficiency"] == pytest.approx(right["floor_us"] / right["kernel_us"], abs=1e-3)
    assert np.load(wgk.folder / right["inputs"]["x"]["file"]).tolist() == [1, 0]
    assert np.load(wgk.folder / "saved/0/y.npy").tolist() == [2, 0]
    assert wrong["correct"] is False
    assert wrong["kernel_us"] is wrong["call_us"] is wrong["floor_us"] is None


def test_bench_takes_a_variant_and_tunables(wgk, double):
    double(case("triple", y=[3, 0]), case("mask", mask=True), file="bench.json")
    words = ["--variant", "single", "--tunable", "FACTOR=3", "--no-call-time"]
    triple, mask = wgk.json("bench", "double", *words)["cases"]
    assert (triple["variant"], triple["correct"], triple["call_us"]) == ("single", True, None)
    assert mask["status"] == "skipped"


@pytest.mark.parametrize(
    ("earlier_us", "change", "status"), [(1e-9, "slower", 1), (1e15, "faster", 0)]
)
def test_bench_compares_with_earlier_results(wgk, double, earlier_us, change, status):
    double(case("even"), file="bench.json")
    earlier = {"op": "test.Double", "name": "even", "kernel_us": earlier_us}
    old = {"version": 1, "adapter": {"name": "Another GPU"}, "cases": [earlier]}
    (wgk.folder / "old.json").write_text(json.dumps(old))
    result = wgk("bench", "double", "--compare", "old.json", status=status)
    assert change in result.stdout
    assert "measured on Another GPU" in result.stderr


def test_the_report_is_self_contained_and_keeps_text_as_text(wgk, double):
    name = "<script>'a' & \"b\"</script>"
    double(case(name, bench={"metrics": [{"type": "gflops", "value": 2}]}), file="bench.json")
    wgk("bench", "double", "--html", "report.html")

    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attrs: tags.extend([tag, *dict(attrs)])
    parser.handle_data = texts.append
    parser.feed((wgk.folder / "report.html").read_text(encoding="utf-8"))
    assert tags.count("svg") == 2
    assert not {"script", "src", "href"} & set(tags)
    assert name in texts


def test_tune_takes_a_list_of_bare_words(wgk, double):
    double(case("even"), file="bench.json")

    (tuned,) = wgk.json("tune", "double", "--tunable", "FACTOR=[2x2, 3]", "--dry-run")["cases"]

    assert {c["tunables"].get("FACTOR") for c in tuned["candidates"]} == {None, "2x2", 3}


def test_tune_lists_candidates_and_imported_records_are_used(wgk, double):
    double(case("even"), file="bench.json", tunableSpace={"FACTOR": [7, 8, 9]})
    (tuned,) = wgk.json("tune", "double", "--tunable", "FACTOR=[3]", "--dry-run")["cases"]
    assert [(c["variant"], c["tunables"], bool(c["kernel_us"])) for c in tuned["candidates"]] == [
        ("pairs", {}, True),
        ("single", {}, True),
        ("pairs", {"FACTOR": 3}, False),
        ("single", {"FACTOR": 3}, False),
    ]
    assert tuned["floor_us"] > 0
    assert wgk.json("tune", "--export", "records.json")["exported"] == 0

    adapter = wgk.json("devices")["adapters"][0]
    record = {key: adapter[key] for key in ("backend", "driver")} | {
        "adapter": adapter["name"],
        "op": "test.Double",
        "package_digest": tuned["package_digest"],
        "shape_class": tuned["shape_class"],
        "variant": "single",
        "tunables": {},
    }
    (wgk.folder / "records.json").write_text(json.dumps({"version": 1, "records": [record]}))
    wgk("tune", "--import", "records.json")
    for words, expected in [([], ("single", True)), (["--no-tuning"], ("pairs", False))]:
        (entry,) = wgk.json("bench", "double", *words)["cases"]
        assert (entry["variant"], entry["tuned"]) == expected


@pytest.mark.parametrize("name", ["GlobalAveragePool", "LogSoftmax", "MaxUnpool", "Pad"])
def test_the_small_published_benchmarks_run_unchanged(wgk, shared, name):
    path = shared / "seeds" / f"{name}.bench.json"
    small = [
        entry["name"]
        for entry in json.loads(path.read_text())["cases"]
        if all(
            math.prod(t["shape"]) < 300_000 for t in (entry["inputs"] | entry["outputs"]).values()
        )
    ]
    report = wgk.json("bench", path, *(word for name in small for word in ("--case", name)))
    assert [(c["name"], c["correct"]) for c in report["cases"]] == [(n, True) for n in small]


def test_a_file_without_op_or_templates_runs_on_the_builtin_of_its_manifest(wgk, shared):
    path = shared / "upstream/ai.onnx.GlobalMaxPool/bench.json"
    result = wgk("bench", path, "--case", "nchw_1x2048x7x7", "--json")
    assert "runs on the built-in ai.onnx.GlobalMaxPool" in result.stderr
    assert json.loads(result.stdout)["cases"][0]["correct"] is True


def test_a_bare_bench_passes_over_operators_without_benchmarks(wgk):
    [case] = wgk.json("bench", "--case", "imagenet_logits_batch32", "--no-call-time")["cases"]
    assert case["op"] == "ai.onnx.LogSoftmax"


def test_every_built_in_passes_its_cases(wgk):
    """In one process for each core. Neighbours stay together, since they often share shaders."""
    ops = [item["op"] for item in wgk.json("list")["operators"]]
    size = math.ceil(len(ops) / min(os.cpu_count() or 1, 4))
    shards = [ops[first : first + size] for first in range(0, len(ops), size)]
    with ThreadPoolExecutor(len(shards)) as pool:
        reports = list(pool.map(lambda shard: wgk.json("test", *shard, timeout=900), shards))
    passed = {c["op"] for report in reports for c in report["cases"] if c["status"] == "passed"}
    assert passed == set(ops)

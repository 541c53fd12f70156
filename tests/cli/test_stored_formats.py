"""Every later release must open, as they are, the files that tests/compatibility/0.1 holds.

wgk 0.1 wrote them all but my.Scale, which is a package as its author keeps it. Never edit them: a
new version of a format gets a new folder.
"""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

SAMPLES = Path(__file__).parents[1] / "compatibility/0.1"
PACKAGE, MODEL = "webgpu-kernels/my.Scale", "someone/tripler"
PACKED = "hub/kernels--webgpu-kernels--my.Scale/snapshots/*/build/webgpu"


@pytest.fixture(autouse=True)
def samples(wgk):
    shutil.copytree(SAMPLES, wgk.folder, dirs_exist_ok=True)
    wgk.env["HF_HUB_CACHE"] = str(wgk.folder / "hub")


def read_json(path):
    return json.loads(path.read_text("utf-8"))


@pytest.mark.parametrize("name", ["my.Scale", PACKAGE])
def test_a_package_passes_its_cases_as_a_folder_and_from_the_cache(wgk, name):
    result = wgk("test", name, "--json")

    assert [case["status"] for case in json.loads(result.stdout)["cases"]] == ["passed"] * 3
    assert "warning" not in result.stderr
    refusal = wgk.error("run", name, "--input", "x=random:4", "--attr", "factor=0")
    assert "the factor of x (random:4) is 0" in refusal


def test_a_cached_model_runs_on_a_cached_package(wgk):
    np.save(wgk.folder / "x.npy", np.float32([1, -2]))

    wgk("run-model", MODEL, "--package", PACKAGE, "--input", "x=x.npy", "--output", "y=y.npy")

    assert np.load(wgk.folder / "y.npy").tolist() == [3, -6]


def test_tuning_records_keep_their_names_and_contents(wgk):
    [stored] = (wgk.folder / "cache/tuning").iterdir()

    wgk("tune", "--export", "exported.json", env={"WGK_CACHE_DIR": "cache"})
    wgk("tune", "--import", stored, env={"WGK_CACHE_DIR": "imported"})

    assert read_json(wgk.folder / "exported.json")["records"] == read_json(stored)["records"]
    assert (wgk.folder / "imported/tuning" / stored.name).exists()


def test_a_tuning_record_still_fits_its_package_and_its_shapes(wgk):
    [stored] = (wgk.folder / "cache/tuning").iterdir()
    explain = ["explain", "my.Scale", "--input", "x=random:4x8", "--adapter", 0]
    adapter, document = wgk.json("devices")["adapters"][0], read_json(stored)
    document["records"][0] |= {key: adapter[key] for key in ("backend", "driver")}
    document["records"][0]["adapter"] = adapter["name"]
    (wgk.folder / "here.json").write_text(json.dumps(document))

    wgk("tune", "--import", "here.json")

    report = wgk.json(*explain)
    assert (report["variant"], report["tuning"]) == ("scalar", {"tunables": {"WORKGROUP_SIZE": 64}})


def test_bench_results_serve_a_comparison(wgk):
    [earlier] = read_json(wgk.folder / "results.json")["cases"]

    result = wgk("bench", "my.Scale", "--compare", "results.json", "--json", status={0, 1})

    assert json.loads(result.stdout)["cases"][0]["earlier_kernel_us"] == earlier["kernel_us"]


def test_pickles_load(wgk):
    kernel, session = pickle.loads((wgk.folder / "kernel_and_session.pickle").read_bytes())

    assert kernel(x=[1.0, -2.0])["y"].numpy().tolist() == [1, 0]
    assert session.run(None, {"x": [1.0, -2.0]})[0].tolist() == [-1, 2]


@pytest.mark.parametrize(
    ("file", "old", "new", "command"),
    [
        ("my.Scale/wgk.json", '"version": 1', '"version": 2', "check my.Scale"),
        (f"{PACKED}/metadata.json", '"2.1"', '"3.0"', f"pull {PACKAGE}"),
        ("hub/kernels*/wgk-cache.json", "1", "2", f"pull {PACKAGE}"),
        ("hub/models*/wgk-cache.json", "1", "2", f"run-model {MODEL}"),
        ("cache/tuning/*", '"version": 1', '"version": 2', "tune --import FILE"),
        ("results.json", '"version": 1', '"version": 2', "bench my.Scale --compare FILE"),
    ],
)
def test_a_newer_version_is_refused_by_name(wgk, file, old, new, command):
    [path] = wgk.folder.glob(file)
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")

    message = wgk.error(*(path if word == "FILE" else word for word in command.split()))

    assert path.name in message
    assert new.split()[-1] in message.partition(path.name)[2].partition(", but this")[0]

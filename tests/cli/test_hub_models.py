"""Models by Hub id, against a server that these tests start on loopback."""

import hashlib
from pathlib import Path

import numpy as np
import pytest
from loopback import Hub, reply
from test_onnx_import import W, X, command, with_external_weight

ID = "someone/adder"
MODEL = with_external_weight(location="w.bin").SerializeToString()


def files(weight=W, folder="onnx/"):
    return {f"{folder}model.onnx": MODEL, f"{folder}w.bin": weight.tobytes()}


@pytest.fixture
def commit(hub):
    return hub.publish(ID, files(), "main")


@pytest.fixture
def cache(wgk):
    return Path(wgk.env["HF_HOME"]) / "hub/models--someone--adder"


def weight_of(wgk, name, **options):
    wgk(*command(wgk, None, name), **options)
    return (np.load(wgk.folder / "y.npy") - X)[0].tolist()


def cached_files(cache):
    return sorted(path.name for path in (cache / "snapshots").rglob("*") if path.is_file())


def test_a_model_and_its_data_are_downloaded_once(wgk, hub, commit, cache):
    assert weight_of(wgk, ID) == W.tolist()
    assert (cache / "refs/main").read_text() == commit
    assert (cache / "snapshots" / commit / "onnx/model.onnx").read_bytes() == MODEL
    assert [request.path.split("/")[4] for request in hub.requests] == ["main"] + [commit] * 3

    hub.files_requested()
    weight_of(wgk, ID)
    assert [request.method for request in hub.requests] == ["HEAD"]
    hub.files_requested()
    weight_of(wgk, f"{ID}@{commit}")
    weight_of(wgk, ID, env={"HF_HUB_OFFLINE": "1"})
    assert hub.requests == []


def test_a_revision_and_a_file_can_be_named(wgk, hub, commit):
    hub.publish(ID, files(2 * W, "") | files(3 * W, "a/b/"), "refs/pr/1")
    assert weight_of(wgk, f"{ID}@refs/pr/1") == (2 * W).tolist()
    assert weight_of(wgk, f"{ID}@refs/pr/1:a/b/model.onnx") == (3 * W).tolist()


def test_a_large_file_comes_from_another_server_without_the_token(wgk, hub, commit):
    with Hub() as storage:
        storage.script["blob"] = [reply(200, {"ETag": '"no digest"'}, W.tobytes())]
        described = {
            "Location": f"{storage.url}/blob",
            "X-Repo-Commit": commit,
            "X-Linked-Size": W.nbytes,
            "X-Linked-ETag": f'"{hashlib.sha256(W.tobytes()).hexdigest()}"',
        }
        hub.script["w.bin"] = [reply(302, described)] * 2
        assert weight_of(wgk, ID, env={"HF_TOKEN": "secret"}) == W.tolist()
        assert [(r.method, r.authorization) for r in storage.requests] == [("GET", None)]


def usual(hub):
    return lambda handler: hub.answer(handler.path)(handler)


def test_a_broken_download_starts_again(wgk, hub, commit):
    hub.script["w.bin"] = [usual(hub), reply(200, {"Content-Length": W.nbytes}, b"12345")]
    assert weight_of(wgk, ID) == W.tolist()


@pytest.mark.parametrize(
    ("body", "expected"), [(bytes(12), "does not match its digest"), (bytes(13), "is larger than")]
)
def test_a_wrong_file_is_not_cached(wgk, hub, commit, cache, body, expected):
    hub.script["w.bin"] = [usual(hub), reply(200, {}, body)]
    assert expected in wgk.error(*command(wgk, None, ID))
    assert cached_files(cache) == ["model.onnx"]
    assert not (cache / "refs").exists()


def test_the_cached_copy_serves_while_the_hub_is_down(wgk, hub, commit):
    weight_of(wgk, ID)
    hub.script["model.onnx"] = [reply(503)]
    assert f"using the cached copy, of commit {commit}" in wgk(*command(wgk, None, ID)).stderr


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("someone/addre", "set HF_TOKEN"),
        (f"{ID}@v7", "has no revision v7"),
        (f"{ID}:other.onnx", "has no other.onnx"),
        (f"{ID}:../other.onnx", "is not a path in a repository"),
    ],
)
def test_a_wrong_id_is_explained(wgk, commit, name, expected):
    assert expected in wgk.error("run-model", name)


@pytest.mark.parametrize("name", ["models/a.onnx", "here/a", "a/b/c", "./a"])
def test_a_mistyped_path_stays_off_the_network(wgk, hub, name):
    (wgk.folder / "here").mkdir()
    assert "cannot read the file" in wgk.error("run-model", name)
    assert hub.requests == []

"""Downloads, against servers that these tests start on loopback."""

import json
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from loopback import Hub, Proxy, digest, reply, with_metadata

ID = "webgpu-kernels/my.Scale"
SHADER = "main.wgsl.jinja"


@pytest.fixture
def files(wgk):
    wgk("new", "my.Scale")
    return {path.name: path.read_bytes() for path in (wgk.folder / "my.Scale").iterdir()}


@pytest.fixture
def commit(hub, files):
    return hub.publish(ID, with_metadata(files))


@pytest.fixture
def other_hub():
    with Hub() as server:
        yield server


@pytest.fixture
def cache(wgk):
    return Path(wgk.env["HF_HOME"]) / "hub/kernels--webgpu-kernels--my.Scale"


def address(hub, file, repository=ID):
    return f"{hub.url}/kernels/{repository}/resolve/v1/build/webgpu/{file}"


def edited(files):
    return with_metadata(files | {SHADER: files[SHADER] + b"// fixed\n"})


# Names and revisions


def test_a_hub_id_runs(wgk, commit):
    np.save(wgk.folder / "x.npy", np.float32([1, 2, 3]))
    wgk("run", f"{ID}@v1", "--input", "x=x.npy", "--attr", "factor=5", "--output", "y=y.npy")
    assert np.load(wgk.folder / "y.npy").tolist() == [5, 10, 15]


def test_pull_fills_the_cache_in_the_layout_of_huggingface_hub(wgk, hub, files, commit, cache):
    folder = cache / "snapshots" / commit / "build/webgpu"
    assert wgk.json("pull", ID)["packages"] == [
        {"id": f"{ID}@v1", "op": "my.Scale", "commit": commit, "folder": str(folder)}
    ]
    assert (cache / "refs/v1").read_text() == commit
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == with_metadata(files)
    assert json.loads((cache / "wgk-cache.json").read_text()) == {"version": 1}
    assert [request.path.split("/")[5] for request in hub.requests] == ["v1"] + [commit] * 5


@pytest.mark.parametrize("revision", ["v2", "main", "refs/pr/3", "1.0+fix"])
def test_a_revision_is_chosen_either_way(wgk, hub, files, commit, revision):
    wanted = hub.publish(ID, edited(files), revision)
    assert wanted in wgk("pull", f"{ID}@{revision}").stdout
    assert wanted in wgk("pull", ID, "--revision", revision).stdout


def test_a_branch_is_looked_up_again_but_a_commit_is_not(wgk, hub, files, commit):
    wgk("pull", ID)
    hub.files_requested()
    wgk("pull", ID)
    assert hub.files_requested() == ["metadata.json"]
    wgk("pull", f"{ID}@{commit}")
    assert hub.files_requested() == []

    moved = hub.publish(ID, edited(files))
    assert moved in wgk("pull", ID).stdout


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("webgpu-kernels/my.Scael", "set HF_TOKEN"),
        (f"{ID}@v7", "has no revision v7"),
        (f"{ID}@../../x", "is not a revision"),
        ("LogSoftmax", "is not a Hub id"),
    ],
)
def test_a_wrong_id_is_explained(wgk, commit, name, expected):
    assert expected in wgk.error("pull", name)


@pytest.mark.parametrize("name", ["my.Scale/manifest.jsn", "mine/my.Scale", "./a/b", "a/b/c"])
def test_a_mistyped_path_stays_off_the_network(wgk, hub, files, name):
    assert "no such folder or file" in wgk.error("explain", name)
    assert hub.requests == []


def test_a_folder_named_like_a_built_in_gets_a_warning(wgk):
    wgk("new", "LogSoftmax")
    result = wgk("explain", "LogSoftmax", "--input", "x=random:4x4")
    assert "ai.onnx.LogSoftmax" in result.stdout
    assert "./LogSoftmax" in result.stderr


# Trust


def test_another_publisher_needs_trust_even_once_cached(wgk, hub, files):
    hub.publish("someone/my.Scale", with_metadata(files))
    assert "--trust-remote-code" in wgk.error("pull", "someone/my.Scale")
    assert hub.requests == []
    wgk("pull", "someone/my.Scale", "--trust-remote-code")
    refusal = wgk.error("pull", "someone/my.Scale", env={"HF_HUB_OFFLINE": "1"})
    assert "--trust-remote-code" in refusal


def test_trust_does_not_follow_a_repository_to_a_new_owner(wgk, hub, files, commit):
    hub.publish("someone/my.Scale", with_metadata(files))
    moved = reply(307, {"Location": address(hub, "metadata.json", "someone/my.Scale")})
    hub.script["metadata.json"] = [moved, moved]
    assert 'has moved: the publisher "someone"' in wgk.error("pull", ID)
    wgk("pull", ID, "--trust-remote-code")


def test_a_hub_package_cannot_read_the_built_in_common_folder(wgk, hub, files, root):
    part = next((root / "kernels/common").glob("*.jinja")).name
    hub.publish(ID, with_metadata(files | {SHADER: f'{{% include "common/{part}" %}}'.encode()}))
    assert f"common/{part}" in wgk.error("run", ID, "--input", "x=random:4")


# Tokens and redirects


def test_the_token_goes_to_the_endpoint_alone(wgk, hub, other_hub, files, commit):
    other_hub.publish(ID, with_metadata(files))
    hub.script = {
        "metadata.json": [
            reply(302, {"Location": address(other_hub, "metadata.json"), "X-Repo-Commit": commit})
        ],
        "manifest.json": [reply(307, {"Location": "../webgpu/manifest.json"})],
        SHADER: [reply(302, {"Location": address(other_hub, SHADER)})],
    }
    other_hub.script = {
        "metadata.json": [reply(200, body=with_metadata(files)["metadata.json"])],
        SHADER: [reply(302, {"Location": address(hub, SHADER)})],
    }
    assert commit in wgk("pull", ID, env={"HF_TOKEN": "hf_secret"}).stdout

    def tokens(server, file):
        return [request.authorization for request in server.requests if request.file == file]

    assert tokens(hub, "manifest.json") == ["Bearer hf_secret"] * 2
    assert tokens(other_hub, "metadata.json") == tokens(other_hub, SHADER) == [None]
    assert tokens(hub, SHADER) == ["Bearer hf_secret", None]


def test_redirects_are_bounded_and_stay_on_http(wgk, hub, commit):
    local_file = (wgk.folder / "my.Scale/manifest.json").as_uri()
    for answers, expected in [
        ([reply(302, {"Location": local_file})], "no http or https address"),
        ([reply(302)], "no http or https address"),
        ([reply(302, {"Location": "manifest.json"})] * 11, "more than 10 redirects"),
    ]:
        hub.script["manifest.json"] = answers
        assert expected in wgk.error("pull", ID)


def test_https_checks_the_certificate_and_never_falls_back_to_http(wgk, hub, files):
    certificate = wgk.folder / "loopback.pem"
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", certificate, "-out", certificate]
    subprocess.run(request.split() + names, check=True, capture_output=True)
    with Hub(certificate) as secure:
        secure.publish(ID, with_metadata(files))
        wgk.env["HF_ENDPOINT"] = secure.url
        assert "certificate" in wgk.error("pull", ID)

        wgk.env["SSL_CERT_FILE"] = str(certificate)
        secure.script["metadata.json"] = [reply(302, {"Location": address(hub, "metadata.json")})]
        assert "not encrypted" in wgk.error("pull", ID)
        assert hub.requests == []
        wgk("pull", ID)


@pytest.mark.parametrize(
    ("variable", "exempt", "proxied"),
    [("HTTP_PROXY", "", True), ("all_proxy", "", True), ("http_proxy", "127.0.0.1", False)],
)
def test_proxies(wgk, hub, commit, variable, exempt, proxied):
    with Proxy(hub) as proxy:
        wgk("pull", ID, env={variable: proxy.url, "NO_PROXY": exempt})
        assert len(proxy.requests) == (6 if proxied else 0)


# A failing network


def test_passing_failures_are_retried(wgk, hub, commit):
    hub.script = {
        "metadata.json": [reply(503), reply(500)],
        "manifest.json": [reply(200, {"Content-Length": 1000}, b"cut short")],
        SHADER: [lambda handler: None],
    }
    wgk("pull", ID)
    requested = hub.files_requested()
    assert [requested.count(file) for file in hub.script] == [3, 2, 2]


def test_retry_after_is_waited_for(wgk, hub, commit):
    hub.script["metadata.json"] = [reply(429, {"Retry-After": 1})]
    start = time.monotonic()
    wgk("pull", ID)
    assert time.monotonic() - start >= 1


@pytest.mark.parametrize(
    ("answer", "attempts", "expected"),
    [
        (reply(502), 5, "HTTP 502"),
        (reply(429, {"Retry-After": 3600}), 1, "try again in 3600 s"),
        (reply(429, {"RateLimit": '"resolvers";r=0;t=280'}), 1, "try again in 280 s"),
        (reply(403, {"X-Error-Message": "Gated"}), 1, 'HTTP 403 "Gated"'),
    ],
)
def test_retries_end(wgk, hub, commit, answer, attempts, expected):
    hub.script["metadata.json"] = [answer] * 9
    assert expected in wgk.error("pull", ID)
    assert len(hub.requests) == attempts


def test_the_cache_serves_while_the_hub_is_down_but_not_once_it_refuses(wgk, hub, commit):
    wgk("pull", ID)
    hub.script["metadata.json"] = [reply(503), lambda handler: hub.closing.wait(), reply(403)]
    for cause in ["HTTP 503", "Timeout"]:
        result = wgk("pull", ID, env={"HF_HUB_ETAG_TIMEOUT": "1"})
        assert cause in result.stderr
        assert f"using the cached copy, of commit {commit}" in result.stderr
    assert "HTTP 403" in wgk.error("pull", ID)


def test_a_refused_connection(wgk, commit):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        down = {"HF_ENDPOINT": f"http://127.0.0.1:{not_listening.getsockname()[1]}"}
        assert f"metadata.json from {down['HF_ENDPOINT']}" in wgk.error("pull", ID, env=down)
        wgk("pull", ID)
        assert "cached copy" in wgk("explain", ID, "--input", "x=random:4", env=down).stderr


def test_offline_asks_nothing(wgk, hub, commit):
    assert "HF_HUB_OFFLINE is set" in wgk.error("pull", ID, env={"HF_HUB_OFFLINE": "true"})
    wgk("pull", ID)
    hub.files_requested()
    assert commit in wgk("pull", ID, env={"HF_HUB_OFFLINE": "1"}).stdout
    assert hub.requests == []


# Wrong answers


def listing(name):
    listed = {"manifest.json": digest(b""), name: digest(b"")}
    body = json.dumps({"digest": {"algorithm": "sha256", "files": listed}}).encode()
    return reply(200, {"X-Repo-Commit": "a" * 40}, body)


@pytest.mark.parametrize(
    ("file", "answer", "expected"),
    [
        (SHADER, reply(200, body=b"changed"), f"{SHADER} does not match its digest"),
        (SHADER, reply(404, {"X-Error-Code": "EntryNotFound"}), f"no build/webgpu/{SHADER}"),
        (SHADER, reply(200, {"Content-Length": 1 << 40}, b"x"), "is larger than"),
        ("metadata.json", reply(200, {"Content-Length": None}, bytes(2 << 20)), "the 1 MiB"),
        ("metadata.json", reply(200, body=b"<html>"), "X-Repo-Commit"),
        ("metadata.json", reply(200, {"X-Repo-Commit": "../" * 13 + "x"}), "expected a commit"),
        ("metadata.json", reply(200, {"X-Repo-Commit": "a" * 40}, b"{"), "metadata.json: "),
        ("metadata.json", listing("../../outside"), "not a plain file name"),
    ],
)
def test_a_wrong_answer_leaves_nothing_behind(wgk, hub, commit, file, answer, expected):
    hub.script[file] = [answer]
    message = wgk.error("pull", ID)
    assert message.startswith(f"error: {ID}@v1: ")
    assert expected in message
    assert not Path(wgk.env["HF_HOME"]).exists()


def test_digests_cover_the_bytes_as_published(wgk, hub, files):
    def from_windows(data):
        return b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")

    published = with_metadata({name: from_windows(data) for name, data in files.items()})
    hub.publish(ID, published | {"metadata.json": from_windows(published["metadata.json"])})
    wgk("pull", ID)
    wgk("explain", ID, "--input", "x=random:4", env={"HF_HUB_OFFLINE": "1"})


# The cache


@pytest.mark.parametrize("damaged", [SHADER, "metadata.json", "v1"])
def test_a_damaged_entry_is_never_used_and_is_fetched_again(wgk, hub, commit, cache, damaged):
    wgk("pull", ID)
    path = next(cache.rglob(damaged))
    intact = path.read_bytes()
    path.write_bytes(intact[:-9])
    assert "no intact copy" in wgk.error("pull", ID, env={"HF_HUB_OFFLINE": "1"})

    hub.files_requested()
    wgk("pull", ID)
    assert set(hub.files_requested()) == {"metadata.json", damaged} - {"v1"}
    assert path.read_bytes() == intact


def test_links_to_blobs_are_read_as_huggingface_hub_leaves_them(wgk, files, cache):
    folder = cache / "snapshots" / ("a" * 40) / "build/webgpu"
    for made in [folder, cache / "blobs"]:
        made.mkdir(parents=True)
    for index, (name, data) in enumerate(with_metadata(files).items()):
        (cache / f"blobs/{index}").write_bytes(data)
        (folder / name).symlink_to(f"../../../../blobs/{index}")
    assert str(folder) in wgk("pull", f"{ID}@{'a' * 40}").stdout


def test_a_newer_cache_layout_is_refused_by_name(wgk, commit, cache):
    cache.mkdir(parents=True)
    (cache / "wgk-cache.json").write_text('{"version": 2}')
    assert "wgk-cache.json: version is 2" in wgk.error("pull", ID)


def test_a_kill_half_way_keeps_the_old_commit(wgk, hub, files, commit):
    wgk("pull", ID)
    moved = hub.publish(ID, edited(files))
    half_way = threading.Event()

    def stall(handler):
        reply(200, {"Content-Length": 1000}, b"half")(handler)
        half_way.set()
        hub.closing.wait()

    hub.script[SHADER] = [stall]
    with subprocess.Popen([wgk.binary, "pull", ID], env=wgk.env) as process:
        assert half_way.wait(30)
        process.kill()
    assert commit in wgk("pull", ID, env={"HF_HUB_OFFLINE": "1"}).stdout
    assert moved in wgk("pull", ID).stdout


def test_a_failed_write_keeps_the_old_commit(wgk, hub, files, commit, cache):
    wgk("pull", ID)
    moved = hub.publish(ID, edited(files))
    (cache / "snapshots" / moved / "build/webgpu/test.json").mkdir(parents=True)
    assert "test.json" in wgk.error("pull", ID)
    assert commit in wgk("pull", ID, env={"HF_HUB_OFFLINE": "1"}).stdout


def test_processes_pull_side_by_side(wgk, hub, files, commit, cache):
    all_have_asked = threading.Barrier(6)

    def release_together(handler):
        all_have_asked.wait(30)
        hub.answer(handler.path)(handler)

    hub.script["manifest.json"] = [release_together] * 6
    with ThreadPoolExecutor(6) as pool:
        assert all(commit in run.stdout for run in pool.map(lambda _: wgk("pull", ID), range(6)))
    wgk("pull", ID, env={"HF_HUB_OFFLINE": "1"})
    assert list(cache.rglob("*.tmp")) == []

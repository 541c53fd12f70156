import numpy as np
import pytest

from peer_process import MAX_BREAKDOWNS, PeerProcess
from results import Run
from wgk_bench import SavedCall

TIMED = Run("ok", 3.0, 40.0)


@pytest.fixture
def call(tmp_path):
    def make(op, y=(2, 4)):
        np.save(tmp_path / "x.npy", np.float32([1, 2]))
        np.save(tmp_path / "y.npy", np.float32(y))
        return SavedCall(op, {}, {"x": tmp_path / "x.npy"}, {"y": tmp_path / "y.npy"}, 1)

    return make


@pytest.fixture
def peer():
    process = PeerProcess("fake_peer", timeout_seconds=60)
    yield process
    process.close()


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("lack", Run("absent", note="no such kernel")),
        ("raise", Run("failed", note="ValueError: first line")),
        ("crash", Run("failed", note="the process ended with code 7")),
        ("poison", Run("failed", note="the process ended with code 1")),
    ],
)
def test_trouble_costs_one_case(op, expected, peer, call, capfd):
    assert peer.run(call(op)) == expected
    assert peer.run(call("double")) == TIMED
    assert capfd.readouterr().out == ""


def test_a_peer_that_hangs_is_stopped(peer, call):
    assert peer.run(call("double")) == TIMED
    peer.timeout_seconds = 0.1

    assert peer.run(call("hang")) == Run("failed", note="no answer in 0.1 s")


def test_a_peer_that_keeps_crashing_is_given_up(peer, call):
    for _ in range(MAX_BREAKDOWNS):
        peer.run(call("crash"))

    assert peer.run(call("double")).note.startswith("given up")


def test_a_peer_is_judged_by_wgks_output(peer, call):
    assert peer.run(call("double", y=(2, 5))).status == "disagrees"
    assert peer.description == "1.0 on paper"


def test_a_peer_that_is_not_installed_is_absent(call):
    run = PeerProcess("no_such_peer", timeout_seconds=60).run(call("double"))

    assert run == Run("absent", note="no_such_peer is not installed")

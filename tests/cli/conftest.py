"""Runs the built binary as a user would: $WGK_BINARY, else build/bin/wgk."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from loopback import HUB_SETTING, Hub

ROOT = Path(__file__).resolve().parents[2]


class Wgk:
    """Runs in `folder`, with caches of its own. Change `env` to set a variable for every call."""

    def __init__(self, folder, home):
        self.binary = Path(os.environ.get("WGK_BINARY", ROOT / "build/bin/wgk")).resolve()
        self.folder = folder
        self.env = {
            name: value for name, value in os.environ.items() if not HUB_SETTING.fullmatch(name)
        } | {
            "WGK_CACHE_DIR": str(home / "cache"),
            "HF_HOME": str(home / "huggingface"),
            "HF_HUB_OFFLINE": "1",  # Only the `hub` fixture lifts this.
        }

    def __call__(self, *args, status=0, env=None, timeout=120):
        """Returns the finished process, after checking its exit status against one or a set."""
        result = subprocess.run(
            [self.binary, *map(str, args)],
            cwd=self.folder,
            env=self.env | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        allowed = status if isinstance(status, set) else {status}
        assert result.returncode in allowed, result.stdout + result.stderr
        return result

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def error(self, *args, **options):
        """Expects a refusal: exit 2, no result and one message, which is returned."""
        result = self(*args, status=2, **options)
        assert result.stdout == ""
        assert ("\n" + result.stderr).count("\nerror: ") == 1, result.stderr
        return result.stderr[result.stderr.index("error: ") :]


@pytest.fixture
def wgk(tmp_path, tmp_path_factory):
    return Wgk(tmp_path, tmp_path_factory.mktemp("home"))


@pytest.fixture
def hub(wgk):
    """An empty Hub on loopback, which `wgk` then uses."""
    with Hub() as server:
        wgk.env |= {"HF_ENDPOINT": server.url, "HF_HUB_OFFLINE": "0"}
        yield server


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """Published package files, which live beside the checkout."""
    folder = Path(os.environ.get("WGK_SHARED_DATA", ROOT.parent / "shared")).resolve()
    if not (folder / "seeds").exists():
        pytest.skip(f"no test data in {folder}")
    return folder

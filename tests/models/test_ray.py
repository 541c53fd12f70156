"""examples/embed_with_ray.py on a local cluster of two workers, against one process."""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest
from huggingface_hub.constants import HF_HOME
from minilm_files import download

import similarity
import wgk

EXAMPLE = Path(similarity.__file__).with_name("embed_with_ray.py")
LINES = [
    f"The {animal} {action}."
    for animal, action in itertools.product(["cat", "old dog", "owl"], ["naps", "ate", "ran off"])
]


@pytest.fixture
def loopback_only():
    """An environment in which Ray talks to no other host."""
    with tempfile.TemporaryDirectory() as home:  # pytest's folders are too long for a socket.
        # Without this file, Ray asks the clouds' metadata servers, even with statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        yield os.environ | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "HF_HOME": HF_HOME,
            "HF_HUB_OFFLINE": "1",
        }


def test_two_workers_agree_with_one_process(tmp_path, loopback_only):
    for file in ("tokenizer.json", "onnx/model.onnx"):
        download(file)
    expected = similarity.embed(wgk.InferenceSession(similarity.MODEL), LINES)
    (tmp_path / "lines.txt").write_text("\n".join(LINES))
    options = ["--batch-size", "2", "--workers-per-gpu", "2"]

    subprocess.run(
        [sys.executable, EXAMPLE, "lines.txt", "vectors", *options],
        cwd=tmp_path,
        env=loopback_only,
        check=True,
        timeout=300,
    )

    rows = pyarrow.parquet.read_table(tmp_path / "vectors").to_pylist()
    rows.sort(key=lambda row: LINES.index(row["text"]))
    assert [row["text"] for row in rows] == LINES
    assert len({row["worker"] for row in rows}) >= 2
    # Unit vectors in float32, whose sums run in another order in a batch of another shape.
    np.testing.assert_allclose([row["embedding"] for row in rows], expected, atol=1e-5)

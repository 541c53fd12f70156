"""A model on wgk, through time_model.cpp."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from models.exported import BUILD
from models.workload import Timing, Workload


def _run(arguments: list[object], timeout_seconds: float | None) -> str:
    command = [
        os.environ.get("WGK_TIME_MODEL", str(BUILD / "bin/time_model")),
        *map(str, arguments),
    ]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=timeout_seconds)
    except FileNotFoundError as error:
        raise RuntimeError(f"{command[0]} is missing; run ./dev build time_model") from error
    except subprocess.TimeoutExpired as error:
        raise RuntimeError(f"no answer in {timeout_seconds:g} s") from error
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip() or f"time_model ended with code {done.returncode}")
    return done.stdout


def measure(work: Workload, timeout_seconds: float | None = None) -> Timing:
    with tempfile.TemporaryDirectory() as name:
        folders = [Path(name, str(index)) for index in range(len(work.feeds))]
        for folder, feed in zip(folders, work.feeds, strict=True):
            folder.mkdir()
            for input_name, array in feed.items():
                np.save(folder / f"{input_name}.npy", array)
        report = json.loads(_run([work.path, work.seconds, *folders], timeout_seconds))
        return Timing([np.load(folder.with_suffix(".npy")) for folder in folders], **report)

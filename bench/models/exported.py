"""The exported models, kept under build/ from one run to the next."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from models.catalogue import Model

BUILD = Path(__file__).resolve().parents[2] / "build"
CORES_FOR_AN_EXPORT = 2


def export_missing(models: list[Model], root: Path, *, pretrained: bool) -> dict[str, Path]:
    """The file of each model, by name."""
    folder = root / ("pretrained" if pretrained else "random")
    paths = {model.name: folder / f"{model.name}.onnx" for model in models}

    def export(name: str) -> None:
        command = [sys.executable, str(Path(__file__).parent), "export", str(folder), name]
        threads = {"OMP_NUM_THREADS": str(CORES_FOR_AN_EXPORT)}
        command += [] if pretrained else ["--random"]
        if subprocess.run(command, stdout=sys.stderr, env=os.environ | threads).returncode:
            sys.exit(f"error: {name} could not be exported")

    with ThreadPoolExecutor(max(1, (os.cpu_count() or 1) // CORES_FOR_AN_EXPORT)) as pool:
        list(pool.map(export, [name for name, path in paths.items() if not path.exists()]))
    return paths

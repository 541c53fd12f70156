"""ONNX's node tests as a folder of plain files, since generating them is slow.

Each case is a folder with model.onnx, input_N.npy and expected_N.npy. index.json lists them.
"""

import json
import tempfile
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases

INDEX = "index.json"


@dataclass(frozen=True)
class Case:
    name: str
    operator: str
    output_count: int
    rtol: float
    atol: float


@dataclass(frozen=True)
class Suite:
    folder: Path
    onnx_version: str
    cases: list[Case]


def save_tensors(folder: Path, stem: str, values: list[Any]) -> None:
    """Leaves out what .npy cannot hold. wgk refuses those types before it reads any tensor."""
    for position, value in enumerate(values):
        if isinstance(value, onnx.TensorProto):
            value = onnx.numpy_helper.to_array(value)
        if isinstance(value, list) or value is None:
            continue
        array = np.asarray(value, order="C")
        if array.dtype.kind in "biuf" and array.dtype.isbuiltin == 1:
            np.save(folder / f"{stem}_{position}.npy", array)


def write_cases(folder: Path) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some cases overflow on purpose.
        generated = {case.name: case for case in collect_testcases()}

    cases = []
    for name, case in sorted(generated.items()):
        # A case that runs an operator's function body counts under that operator.
        original = generated.get(name.partition("_expanded")[0], case)
        assert case.model and case.data_sets and original.model
        node = original.model.graph.node[0]
        [(inputs, outputs)] = case.data_sets
        (folder / name).mkdir()
        (folder / name / "model.onnx").write_bytes(case.model.SerializeToString())
        save_tensors(folder / name, "input", list(inputs))
        save_tensors(folder / name, "expected", list(outputs))
        operator = f"{node.domain}.{node.op_type}" if node.domain else node.op_type
        cases.append(Case(name, operator, len(outputs), case.rtol, case.atol))
    index = {"onnx": onnx.__version__, "cases": [asdict(case) for case in cases]}
    (folder / INDEX).write_text(json.dumps(index), "utf-8")


def load_suite(folder: Path) -> Suite:
    """Generates the folder from the installed onnx, unless it is there already."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as parent:
            pending = Path(parent) / "cases"
            pending.mkdir()
            write_cases(pending)
            pending.rename(folder)
    index = json.loads((folder / INDEX).read_text("utf-8"))
    return Suite(folder, index["onnx"], [Case(**case) for case in index["cases"]])

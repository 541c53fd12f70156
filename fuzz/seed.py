"""Writes a fuzz target's first inputs. From the root: python fuzz/seed.py TARGET FOLDER"""

import hashlib
import io
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx.parser
import safetensors.numpy

KERNELS = Path("kernels")
PUBLISHED = Path(os.environ.get("WGK_SHARED_DATA", "../shared")) / "upstream"

HELPER_CALLS = [
    "pick([[hasAxis(attrs.pads, -1, 3), ceilDiv(numel(shape), pow2ceil(n))]], rows(shape, 1))",
    "matmulShape(broadcastShape(fill(1, n), shape), suffix(moveAxis(shape, -1, 1), 1))",
    "[permuteShape(shape, reversedAxes(3)), axisValue(shape, [0, 2], -1, 3, dtypeBytes('f16'))]",
    "isUniqueIntList(shape, -4, 9, 3) and broadcastable([1], shape) and has(attrs, 'axis')",
]
INCLUDES = "a\n  {% include '1' %}\n{%- include './x/../2' -%} b\f{% if n %}\n\f{{ n }}{% endif %}"
MODEL = """<ir_version: 10, opset_import: ["": 21, "my": 1]>
g (float[n, 3] x, bool c, int64[n] t) => (y, float[] loss) <int8[2] w = {1, 2}> {
  y = my.Outer <gain = 2.0> (branch)
  branch = If (c) <then_branch = a () => (p) { p = Softplus (x) },
                   else_branch = b () => (q) { q = my.Inner (x) }>
  loss = SoftmaxCrossEntropyLoss <ignore_index = 1, reduction = "sum"> (x, t)
}
<domain: "my", opset_import: ["my": 1]>
Outer <gain> (a) => (b) { b = my.Inner <k: float = @gain> (a) }
<domain: "my", opset_import: ["": 21]>
Inner <k: float = 1.0> (a) => (b) {
  k = Constant <value_float: float = @k> ()
  b = Mul (a, k)
}"""


def generated(kind: str) -> list[str]:
    """Sources from the differential test's generator."""
    script = f"""
        import {{ Generator }} from "./tests/jinja/generator.js";
        const generator = new Generator(1);
        console.log(JSON.stringify(Array.from({{ length: 300 }}, () => generator.{kind}())));"""
    output = subprocess.check_output(["node", "--input-type=module", "--eval", script])
    return list(json.loads(output))


def expressions() -> Iterator[bytes]:
    yield from (source.encode() for source in generated("expression") + HELPER_CALLS)


def templates() -> Iterator[bytes]:
    yield from (source.encode() for source in [*generated("template"), INCLUDES])
    yield from (path.read_bytes() for path in KERNELS.rglob("*.jinja"))


def read_files(folder: Path, prefix: str = "") -> dict[str, Any]:
    paths = [path for path in folder.rglob("[!.]*") if path.is_file()]
    texts = {
        prefix + path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in paths
    }
    return {name: json.loads(t) if name.endswith(".json") else t for name, t in texts.items()}


def manifests() -> Iterator[bytes]:
    """Each package with the shared files that it names, once for each of a few cases."""
    common = read_files(KERNELS / "common", "common/")
    for manifest in [*KERNELS.glob("*/manifest.json"), *PUBLISHED.glob("*/manifest.json")]:
        files = read_files(manifest.parent)
        added = files
        while added:
            text = str(added)
            added = {name: common[name] for name in common if name not in files and name in text}
            files = files | added
        cases = [
            case
            for name in ("test.json", "bench.json")
            for case in files.pop(name, {"cases": []})["cases"]
            if len(json.dumps(case)) < 2000 and "$ref" not in str(case)
        ]
        for case in cases[:: len(cases) // 3 + 1] or [{"name": "empty"}]:
            yield json.dumps(files | {"test.json": {"cases": [case]}}).encode()


def tensor_files() -> Iterator[bytes]:
    for dtype in ("<f4", ">f2", "<f8", ">i8", "<i2", "u1", "?"):
        for shape in ((), (0, 2), (2, 3, 2)):
            tensor = np.ones(shape, dtype)
            yield safetensors.numpy.save({"x": tensor, "y": tensor}, metadata={"format": "np"})
            for version, stored in (((1, 0), tensor), ((2, 0), tensor.T), ((3, 0), tensor)):
                file = io.BytesIO()
                np.lib.format.write_array(file, stored, version)  # type: ignore[no-untyped-call]
                yield file.getvalue()


def models() -> Iterator[bytes]:
    model = onnx.parser.parse_model(MODEL)
    yield model.SerializeToString()
    weight = onnx.numpy_helper.from_array(np.ones(1024, np.float32), "weight")
    model.graph.initializer.append(weight)
    yield model.SerializeToString()
    onnx.external_data_helper.set_external_data(model.graph.initializer[-1], "data.bin", 0, 4096)
    model.graph.initializer[-1].ClearField("raw_data")
    parts = {"values": np.ones(2, np.float32), "indices": np.array([[0, 1], [2, 0]])}
    values, indices = (onnx.numpy_helper.from_array(part, name) for name, part in parts.items())
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, indices, [3, 2]))
    yield model.SerializeToString()


def main() -> None:
    target, folder = sys.argv[1], Path(sys.argv[2])
    seeds = {
        "expression": expressions,
        "template": templates,
        "manifest": manifests,
        "tensor_file": tensor_files,
        "onnx": models,
    }
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds[target]():
        # libFuzzer names its own inputs the same way.
        (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main()

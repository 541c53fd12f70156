"""Writes the type stubs of wgk.ops into a built package: write_stubs.py FOLDER"""

import sys
import textwrap
from pathlib import Path

HEADER = """\
from typing import Any, Literal

from numpy.typing import ArrayLike

from wgk import Tensor
"""


def stub_of(domain: str) -> str:
    from wgk._functions import operators_of
    from wgk._signatures import Operator

    functions = []
    for name, operator_id in operators_of(domain).items():
        operator = Operator(operator_id)
        escaped = operator.docstring().replace("\\", "\\\\").replace('"', '\\"')
        body = textwrap.indent(f'"""{escaped}\n"""', "    ")
        functions.append(f"\ndef {name}{operator.signature}:\n{body}\n")
    return "".join(functions)


def main(package: Path) -> None:
    sys.path.insert(0, str(package.parent))
    submodule = "from wgk.ops import microsoft as microsoft\n"
    (package / "ops/__init__.pyi").write_text(HEADER + submodule + stub_of("ai.onnx"), "utf-8")
    (package / "ops/microsoft.pyi").write_text(HEADER + stub_of("com.microsoft"), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""The results of ONNX's node tests, and the page that is generated from them."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

from node_cases import Case

Status = Literal["passed", "failed", "unsupported"]
STATUSES: tuple[Status, ...] = ("passed", "failed", "unsupported")

# Cases that fail on purpose, each with the reason. They still count as failed.
KNOWN_DIFFERENCES: dict[str, str] = {
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": (
        "The case counts taps beyond the pads; wgk, ONNX Runtime and onnx 1.21's case do not"
    ),
    **dict.fromkeys(
        ("test_dft_inverse", "test_dft_inverse_opset19"),
        "The case expects a rounding error of 1.9e-7 where the exact result, and wgk's, is 0",
    ),
    **dict.fromkeys(
        (
            f"test_logsoftmax_small_log_probability_{dtype}_axis_{axis}_expanded{version}"
            for dtype in ("float16", "float32")
            for axis in (0, 1, -1)
            for version in ("", "_ver18")
        ),
        "The function body stores a sum that rounds to 1 in its dtype; LogSoftmax itself passes",
    ),
}

INTRODUCTION = """\
# ONNX coverage

The node tests of onnx {version}: **{counts}**.

A case passes if every output has the expected dtype and shape, integers are equal, and floats are \
within the case's own tolerance. It is unsupported if it needs a type that is not among wgk's \
[dtypes](format.md#dtypes), or an operator that is not in the library. A case that runs an \
operator's function body (`_expanded`) counts under that operator, and needs the operators of that \
body. [development.md](development.md#onnxs-node-tests) says how this page is generated.

| Operator | Passed | Failed | Unsupported | Types lacking | Operators lacking |
|---|--:|--:|--:|---|---|"""


@dataclass(frozen=True)
class Result:
    case: Case
    status: Status
    reason: str = ""  # If unsupported, the kind of thing that is lacking.
    lacking: tuple[str, ...] = ()

    def explain(self) -> str:
        return f"{self.reason} {', '.join(self.lacking)}".strip()


def format_counts(results: list[Result]) -> str:
    counts = Counter(result.status for result in results)
    return ", ".join(f"{counts[s]} {s}" for s in STATUSES) + f", of {len(results)}"


def format_row(operator: str, results: list[Result]) -> str:
    counts = Counter(result.status for result in results)
    types = {name for r in results if r.reason == "type" for name in r.lacking}
    others = {name for r in results if r.reason != "type" for name in r.lacking}
    cells = [operator, *(str(counts[status]) for status in STATUSES)]
    return f"| {' | '.join([*cells, ', '.join(sorted(types)), ', '.join(sorted(others))])} |"


def format_page(onnx_version: str, results: list[Result]) -> str:
    by_operator = defaultdict(list)
    for result in results:
        by_operator[result.case.operator].append(result)
    lines = [INTRODUCTION.format(version=onnx_version, counts=format_counts(results))]
    lines += [format_row(*entry) for entry in sorted(by_operator.items())]

    if failed := [result for result in results if result.status == "failed"]:
        lines += ["", "## Failed cases", "", "| Case | Reason |", "|---|---|"]
    for result in failed:
        reason = KNOWN_DIFFERENCES.get(result.case.name, result.reason.partition("\n")[0])
        lines.append(f"| `{result.case.name}` | {reason.replace('|', '/')} |")
    return "\n".join(lines) + "\n"

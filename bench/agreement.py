"""Decides whether a peer computed what wgk did."""

import re
from collections.abc import Callable

import numpy as np

from peers import Array, Call, Measurement
from results import Run

# Relative and absolute. Both sides round, and each sums in its own order. Integers must be equal.
TOLERANCES = {"float32": (1e-4, 1e-5), "float16": (4e-3, 1e-3)}
# A long sum's error follows the size of its terms, however small the sum turns out. So for these
# operators the absolute tolerance is a fraction of the largest output. ONNX Runtime adds up
# float16 in float16, and either side may round activations to 8 bits at `accuracy_level` 4.
LONG_SUMS = re.compile("MatMul|Gemm|Einsum|Conv|Attention|Reduce|CumSum")
FRACTIONS_OF_LARGEST = {"float32": 2e-5, "float16": 2e-2}
CHUNK_ELEMENTS = 1 << 18  # Keeps NumPy's temporaries small, whatever the tensor's size.


def _other_scatter_order(call: Call, got: Array) -> Array:
    """Marks the elements that several indices point to, and that hold one of their values."""
    indices, values = call.inputs["indices"].ravel().astype(np.int64), call.inputs["x"].ravel()
    excused = np.zeros(got.size, bool)
    excused[indices[got[indices] == values]] = True
    return excused & (np.bincount(indices, minlength=got.size) > 1)


# Operators whose result can depend on the order of a peer's threads, and which elements do.
RACES: dict[str, Callable[[Call, Array], Array]] = {"ai.onnx.MaxUnpool": _other_scatter_order}


def judge(call: Call, measurement: Measurement) -> Run:
    """The measurement's times if its outputs agree with wgk's, or else where they do not."""
    note = ""
    for (port, want), got in zip(call.outputs.items(), measurement.outputs, strict=True):
        if (got.shape, got.dtype) != (want.shape, want.dtype):
            return Run("disagrees", note=f"{port} is {_kind(got)}, but wgk's is {_kind(want)}")
        got, want = got.ravel(), want.ravel()
        differing = _differing(call, got, want)
        if differing.size and call.op in RACES:
            differing = differing[~RACES[call.op](call, got)[differing]]
            note = "not deterministic: where indices repeat, it kept another value than wgk"
        if differing.size:
            first = differing[0]
            return Run(
                "disagrees",
                note=f"{differing.size} of {want.size} elements of {port} differ; "
                f"element {first} is {got[first]!s}, but wgk's is {want[first]!s}",
            )
    return Run("ok", measurement.kernel_us, measurement.call_us, measurement.settings, note)


def _kind(array: Array) -> str:
    return f"{array.dtype} {list(array.shape)}"


def _tolerances(call: Call, want: Array) -> tuple[float, float]:
    relative, absolute = TOLERANCES[want.dtype.name]
    if not LONG_SUMS.search(call.op):
        return relative, absolute
    precision = "float16" if call.attrs.get("accuracy_level") == 4 else want.dtype.name
    largest = float(np.abs(want).max(initial=0, where=np.isfinite(want)))
    return relative, max(absolute, FRACTIONS_OF_LARGEST[precision] * largest)


def _differing(call: Call, got: Array, want: Array) -> Array:
    if want.dtype.name not in TOLERANCES:
        return np.flatnonzero(got != want)
    relative, absolute = _tolerances(call, want)
    close = np.empty(want.size, bool)
    for start in range(0, want.size, CHUNK_ELEMENTS):
        chunk = slice(start, start + CHUNK_ELEMENTS)
        theirs, ours = got[chunk].astype(np.float32), want[chunk].astype(np.float32)
        close[chunk] = np.isclose(theirs, ours, relative, absolute, equal_nan=True)
    return np.flatnonzero(~close)

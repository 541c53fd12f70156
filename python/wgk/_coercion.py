"""Brings arguments into the forms that _core takes. It calls here only for those that are not."""

import operator
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wgk._core import onnx_codes
from wgk._errors import InvalidInputError


def dense_array(name: str, value: Any, wanted_dtype: str | None) -> NDArray[Any]:
    try:
        array = _any_array(value, wanted_dtype)
    except (TypeError, ValueError, OverflowError, BufferError) as error:
        raise InvalidInputError(f"{name}: {error}") from error
    if array.dtype.name not in onnx_codes:
        raise InvalidInputError(
            f"{name} has dtype {array.dtype.name}, which WebGPU lacks\n"
            f"  convert it to one of {', '.join(onnx_codes)}"
        )
    return np.require(array, array.dtype.newbyteorder("="), ["C_CONTIGUOUS", "ALIGNED"])


def _any_array(value: Any, wanted_dtype: str | None) -> NDArray[Any]:
    if hasattr(value, "detach"):  # PyTorch refuses to hand over a tensor that has a gradient.
        value = value.detach()
    if hasattr(value, "__array__"):
        return np.asarray(value)
    if hasattr(value, "__dlpack__"):
        return np.from_dlpack(value)
    return np.asarray(value, _dtype_of_plain(np.asarray(value), wanted_dtype))


def _dtype_of_plain(array: NDArray[Any], wanted: str | None) -> DTypeLike:
    """Python's numbers have no dtype of their own, but a fraction never becomes an integer."""
    fitting_kinds = {"b": "b", "i": "iuf", "f": "f"}.get(array.dtype.kind, "")
    if wanted and (np.dtype(wanted).kind in fitting_kinds or array.size == 0):
        return wanted
    return "float32" if array.dtype.kind == "f" else array.dtype


def plain_attribute(name: str, value: Any) -> Any:
    """NumPy's numbers and arrays as Python's, and a dtype as its ONNX code."""
    if isinstance(value, np.dtype | type):
        if (dtype := np.dtype(value).name) in onnx_codes:
            return onnx_codes[dtype]
        raise InvalidInputError(f"{name} is {dtype}, which WebGPU lacks")
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    raise InvalidInputError(f"{name} is {value!r}, expected a number, text or a list")


def output_specs(outputs: Any) -> Iterator[tuple[str, list[int] | None, str | None]]:
    """The name, shape and dtype of each, from a list of names or a mapping."""
    try:
        if not isinstance(outputs, Mapping):
            outputs = dict.fromkeys([outputs] if isinstance(outputs, str) else outputs)
        for name, spec in outputs.items():
            yield str(name), *_shape_and_dtype(**(spec or {}))
    except TypeError as error:
        raise InvalidInputError(
            f"outputs is {outputs!r}\n"
            '  expected a list of names, or {name: {"shape": [...], "dtype": ...}}'
        ) from error


def _shape_and_dtype(shape: Any = None, dtype: Any = None) -> tuple[list[int] | None, str | None]:
    return (
        None if shape is None else [operator.index(size) for size in shape],
        None if dtype is None else np.dtype(dtype).name,
    )

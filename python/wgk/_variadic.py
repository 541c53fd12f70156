"""Operators with any number of inputs or outputs, whose kernels have only so many ports."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from wgk._core import Kernel, Tensor
from wgk._errors import InvalidInputError

Arguments = dict[str, Any]


def _call_once(kernel: Kernel, ports: list[str], inputs: Sequence[Any], named: Arguments) -> Tensor:
    if not 1 <= len(inputs) <= len(ports):
        bound = f"at most {len(ports)}" if inputs else "at least one"
        raise InvalidInputError(f"{kernel.id}: {len(inputs)} inputs were given, expected {bound}")
    if any(each is None for each in inputs):
        raise InvalidInputError(f"{kernel.id}: an input is None")
    [result] = kernel.call(dict(zip(ports, inputs, strict=False)) | named).values()
    return result


def _call_in_groups(
    kernel: Kernel, ports: list[str], inputs: Sequence[Any], named: Arguments
) -> list[Tensor]:
    starts = range(0, len(inputs), len(ports))
    return [_call_once(kernel, ports, inputs[i : i + len(ports)], named) for i in starts]


def _fold(kernel: Kernel, ports: list[str], inputs: Sequence[Any], named: Arguments) -> Tensor:
    while len(inputs) > len(ports):
        inputs = _call_in_groups(kernel, ports, inputs, named)
    return _call_once(kernel, ports, inputs, named)


def _mean(kernel: Kernel, ports: list[str], inputs: Sequence[Any], named: Arguments) -> Tensor:
    if len(inputs) <= len(ports):
        return _call_once(kernel, ports, inputs, named)
    shares = _call_in_groups(kernel, ports, inputs, named | {"divisor": len(inputs)})
    return _fold(kernel, ports, shares, named | {"divisor": 1})


def _split(
    kernel: Kernel, ports: list[str], _inputs: Sequence[Any], named: Arguments
) -> tuple[Tensor, ...]:
    count = named.get("num_outputs")
    if (sizes := named.get("split")) is not None:
        shape = np.shape(sizes)
        count = shape[0] if len(shape) == 1 else None  # NumPy would take a number for the count.
    if not isinstance(count, int | np.integer) or count < 1:
        raise InvalidInputError(
            f"{kernel.id}: give a list of the parts' sizes, or their number as num_outputs"
        )
    parts: list[Tensor] = []
    start = 0
    while len(parts) < count:
        wanted = ports[: count - len(parts)]
        outputs = kernel.call(named | {"outputs": wanted, "first_part": len(parts), "start": start})
        axis = int(named.get("axis") or 0)  # The call has checked it.
        length = np.shape(named["input"])[axis]
        # Beyond one call's ports, a huge count would go on making empty parts.
        if sizes is None and count > max(length, len(ports)):
            raise InvalidInputError(
                f"{kernel.id}: num_outputs is {count}, but axis {axis} has only {length} elements"
            )
        parts += [outputs[port] for port in wanted]
        start += sum(outputs[port].shape[axis] for port in wanted)
    return tuple(parts)


class Variadic(NamedTuple):
    side: Literal["inputs", "outputs"]
    # Takes the ports of that side, the call's positional inputs, and its arguments by name.
    run: Callable[[Kernel, list[str], Sequence[Any], Arguments], Any]
    own_settings: tuple[str, ...] = ()  # `run` sets these, so the function does not take them.


VARIADIC = {
    "ai.onnx.Concat": Variadic("inputs", _fold),
    "ai.onnx.Einsum": Variadic("inputs", _call_once),
    "ai.onnx.Max": Variadic("inputs", _fold),
    "ai.onnx.Mean": Variadic("inputs", _mean, ("divisor",)),
    "ai.onnx.Min": Variadic("inputs", _fold),
    "ai.onnx.Split": Variadic("outputs", _split, ("first_part", "start")),
    "ai.onnx.Sum": Variadic("inputs", _fold),
}

"""Each operator as a PyTorch user would write it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from peers import Absent, Array, Call


@dataclass(frozen=True)
class Function:
    """`apply` takes `arguments` as GPU tensors. It must not wait for the GPU: it gets captured."""

    arguments: Sequence[Array]
    apply: Callable[..., Sequence[torch.Tensor]]


def _global_pool(reduce: Callable[..., torch.Tensor]) -> Callable[[Call], Function]:
    def prepare(call: Call) -> Function:
        data = call.inputs["x"]
        if data.ndim < 3:
            raise Absent("PyTorch cannot reduce over no axes")
        axes = tuple(range(2, data.ndim))
        return Function([data], lambda x: [reduce(x, dim=axes, keepdim=True)])

    return prepare


def _log_softmax(call: Call) -> Function:
    axis = call.attrs.get("axis", -1)
    return Function([call.inputs["x"]], lambda x: [torch.log_softmax(x, axis)])


def _pad(call: Call) -> Function:
    data, pads, mode = call.inputs["data"], call.attrs["pads"], call.attrs.get("mode", "constant")
    axes = call.attrs.get("axes", range(data.ndim))
    sides = [(0, 0)] * data.ndim
    for index, axis in enumerate(axes):
        sides[axis] = (pads[index], pads[len(axes) + index])
    first = next((axis for axis, pair in enumerate(sides) if any(pair)), max(data.ndim - 1, 0))
    amounts = [amount for pair in reversed(sides[first:]) for amount in pair]
    if mode == "constant":
        value = call.inputs.get("constant_value", np.zeros(())).item()
        return Function([data], lambda x: [torch.nn.functional.pad(x, amounts, value=value)])

    # These modes want exactly one axis in front of the padded ones. Reshaping launches nothing.
    if data.ndim - first > 3:
        raise Absent(f"PyTorch's {mode} padding reaches only the last three axes")
    name = {"reflect": "reflect", "edge": "replicate", "wrap": "circular"}[mode]
    folded = data.reshape(math.prod(data.shape[:first]), *data.shape[first:])
    shape = call.outputs["output"].shape
    return Function([folded], lambda x: [torch.nn.functional.pad(x, amounts, name).reshape(shape)])


def _max_unpool(call: Call) -> Function:
    indices, output = call.inputs["indices"].astype(np.int64).ravel(), call.outputs["output"]
    if np.any((indices < 0) | (indices >= output.size)):
        raise Absent("PyTorch's scatter aborts on an index outside the output")
    size, shape = output.size, output.shape
    return Function(
        [call.inputs["x"].ravel(), indices],
        lambda x, index: [x.new_zeros(size).scatter_(0, index, x).reshape(shape)],
    )


OPERATORS: dict[str, Callable[[Call], Function]] = {
    "ai.onnx.GlobalAveragePool": _global_pool(torch.mean),
    "ai.onnx.GlobalMaxPool": _global_pool(torch.amax),
    "ai.onnx.LogSoftmax": _log_softmax,
    "ai.onnx.MaxUnpool": _max_unpool,
    "ai.onnx.Pad": _pad,
}

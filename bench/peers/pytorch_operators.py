"""Each operator as a PyTorch user would write it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from peers import Absent, Array, Call

functional = torch.nn.functional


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
        return Function([data], lambda x: [functional.pad(x, amounts, value=value)])

    # These modes want exactly one axis in front of the padded ones. Reshaping launches nothing.
    if data.ndim - first > 3:
        raise Absent(f"PyTorch's {mode} padding reaches only the last three axes")
    name = {"reflect": "reflect", "edge": "replicate", "wrap": "circular"}[mode]
    folded = data.reshape(math.prod(data.shape[:first]), *data.shape[first:])
    shape = call.outputs["output"].shape
    return Function([folded], lambda x: [functional.pad(x, amounts, name).reshape(shape)])


def _max_unpool(call: Call) -> Function:
    indices, output = call.inputs["indices"].astype(np.int64).ravel(), call.outputs["output"]
    if np.any((indices < 0) | (indices >= output.size)):
        raise Absent("PyTorch's scatter aborts on an index outside the output")
    size, shape = output.size, output.shape
    return Function(
        [call.inputs["x"].ravel(), indices],
        lambda x, index: [x.new_zeros(size).scatter_(0, index, x).reshape(shape)],
    )


def _along_axis(function: Callable[..., torch.Tensor]) -> Callable[[Call], Function]:
    def prepare(call: Call) -> Function:
        axis = call.attrs.get("axis", -1)
        return Function([call.inputs["x"]], lambda x: [function(x, axis)])

    return prepare


def _in_order(function: Callable[..., torch.Tensor]) -> Callable[[Call], Function]:
    return lambda call: Function(_ordered_inputs(call), lambda *tensors: [function(*tensors)])


def _ordered_inputs(call: Call) -> list[Array]:
    return [call.inputs[port] for port in call.input_ports if port in call.inputs]


def _layer_normalization(call: Call) -> Function:
    inputs = _ordered_inputs(call)
    shape, epsilon = inputs[0].shape[call.attrs.get("axis", -1) :], call.attrs.get("epsilon", 1e-5)
    if len(call.outputs) > 1:
        raise Absent("PyTorch's layer_norm does not give its statistics")
    return Function(inputs, lambda x, *rest: [functional.layer_norm(x, shape, *rest, eps=epsilon)])


def _conv(call: Call) -> Function:
    inputs = _ordered_inputs(call)
    rank = inputs[0].ndim - 2
    pads = call.attrs.get("pads", [0] * 2 * rank)
    if pads[:rank] != pads[rank:] or call.attrs.get("auto_pad", "NOTSET") != "NOTSET":
        raise Absent("PyTorch's convolution pads both sides by one given amount")
    convolve = (functional.conv1d, functional.conv2d, functional.conv3d)[rank - 1]
    options = {
        "stride": call.attrs.get("strides", 1),
        "padding": pads[:rank],
        "dilation": call.attrs.get("dilations", 1),
        "groups": call.attrs.get("group", 1),
    }
    return Function(inputs, lambda *tensors: [convolve(*tensors, **options)])


def _fused_conv(call: Call) -> Function:
    if "zResidual" not in call.inputs or call.attrs.get("activation") != "Relu":
        raise Absent("only a FusedConv with a residual and Relu is in peers/pytorch_operators.py")
    conv = _conv(replace(call, input_ports=["x", "w", "bias"]))
    return Function(
        [call.inputs["zResidual"], *conv.arguments],
        lambda residual, *tensors: [conv.apply(*tensors)[0].add_(residual).relu_()],
    )


OPERATORS: dict[str, Callable[[Call], Function]] = {
    "ai.onnx.Add": _in_order(torch.add),
    "ai.onnx.Conv": _conv,
    "ai.onnx.GlobalAveragePool": _global_pool(torch.mean),
    "ai.onnx.GlobalMaxPool": _global_pool(torch.amax),
    "ai.onnx.LayerNormalization": _layer_normalization,
    "ai.onnx.LogSoftmax": _along_axis(torch.log_softmax),
    "ai.onnx.MatMul": _in_order(torch.matmul),
    "ai.onnx.MaxUnpool": _max_unpool,
    "ai.onnx.Pad": _pad,
    "ai.onnx.Softmax": _along_axis(torch.softmax),
    "com.microsoft.FusedConv": _fused_conv,
}

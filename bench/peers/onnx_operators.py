"""Each operator as an ONNX node, and a model that holds many copies of it."""

from dataclasses import dataclass

import numpy as np
from onnx import ValueInfoProto, helper, numpy_helper

from peers import Absent, Array, Call

OPSET = 21
IR_VERSION = 10


@dataclass(frozen=True)
class Signature:
    """A node's inputs in ONNX's order, named by wgk's ports and attributes."""

    tensors: tuple[str, ...]
    constants: tuple[str, ...] = ()  # These follow the tensors, and are part of the model.
    int64: tuple[str, ...] = ()  # Those that a bench file may hold in a narrower type.
    has_layout: bool = False  # ONNX Runtime has both an NCHW and an NHWC kernel.


OPERATORS = {
    "ai.onnx.GlobalAveragePool": Signature(("x",), has_layout=True),
    "ai.onnx.GlobalMaxPool": Signature(("x",), has_layout=True),
    "ai.onnx.LogSoftmax": Signature(("x",)),
    "ai.onnx.MaxUnpool": Signature(
        ("x", "indices"), ("output_shape",), int64=("indices", "output_shape")
    ),
    "ai.onnx.Pad": Signature(("data",), ("pads", "constant_value", "axes"), int64=("pads", "axes")),
}


def copy_name(port: str, copy: int) -> str:
    return f"{port}.{copy}"


class Node:
    def __init__(self, call: Call) -> None:
        if call.op not in OPERATORS:
            raise Absent("the operator is not in peers/onnx_operators.py")
        self.signature = OPERATORS[call.op]
        self._op_type = call.op.removeprefix("ai.onnx.")
        self._attrs = {k: v for k, v in call.attrs.items() if k not in self.signature.constants}
        self._constants = self._arrays(call, self.signature.constants)
        self.inputs = self._arrays(call, self.signature.tensors)
        self.outputs = call.outputs

    def model(self, copies: int) -> bytes:
        """Each copy has inputs and outputs of its own, so no optimiser can merge two of them."""
        constants = [name if name in self._constants else "" for name in self.signature.constants]
        nodes = [
            helper.make_node(
                self._op_type,
                [*(copy_name(port, copy) for port in self.inputs), *constants],
                [copy_name(port, copy) for port in self.outputs],
                **self._attrs,
            )
            for copy in range(copies)
        ]
        graph = helper.make_graph(
            nodes,
            self._op_type,
            _declare(self.inputs, copies),
            _declare(self.outputs, copies),
            [numpy_helper.from_array(array, name) for name, array in self._constants.items()],
        )
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        return bytes(model.SerializeToString())

    def _arrays(self, call: Call, names: tuple[str, ...]) -> dict[str, Array]:
        given = call.attrs | call.inputs
        return {
            name: np.asarray(given[name], np.int64 if name in self.signature.int64 else None)
            for name in names
            if name in given
        }


def _declare(tensors: dict[str, Array], copies: int) -> list[ValueInfoProto]:
    return [
        helper.make_tensor_value_info(
            copy_name(port, copy), helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
        )
        for copy in range(copies)
        for port, array in tensors.items()
    ]

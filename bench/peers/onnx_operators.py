"""A call as an ONNX node, and a model that holds many copies of it."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from onnx import NodeProto, ValueInfoProto, defs, helper, numpy_helper

from peers import Absent, Array, Call

KERNELS = Path(__file__).resolve().parents[2] / "kernels"
USUAL_OPSET = 21  # The newest for which ONNX Runtime has most of its WebGPU kernels.
IR_VERSION = 10
SETTING_ELEMENTS = 8  # A scalar or an integer list this short is a setting, and part of the model.
# ONNX Runtime has both an NCHW and an NHWC kernel for operators whose names end so.
LAYOUT_SUFFIXES = ("Pool", "BatchNormalization", "InstanceNormalization", "DepthToSpace")
# These have both too. Their weights are constants, which ONNX Runtime reorders once, at load.
CONVOLUTIONS = ("Conv", "FusedConv", "ConvTranspose")
NUMBERS_IN_LISTS = {("TopK", "k")}  # ONNX wants these inputs in the shape [1].
# ONNX spells a tensor that is changed in place as an input and an output on one buffer.
IN_PLACE_PORTS = {
    "keyCacheT": ("pastKeyT", "presentKeyT"),
    "valueCacheT": ("pastValueT", "presentValueT"),
}


def copy_name(port: str, copy: int) -> str:
    return f"{port}.{copy}"


def _node_mapping(folder: Path, file: str = "wgk.json") -> dict[str, Any]:
    """The key "onnx" of a package's rules."""
    path = folder / file if (folder / file).exists() else KERNELS / file
    mapping: dict[str, Any] = {}
    for key, value in (json.loads(path.read_text()) if path.exists() else {}).items():
        if key == "onnx":
            mapping |= value
        elif key == "$include":
            for part in [value] if isinstance(value, str) else value:
                mapping |= _node_mapping(folder, part)
    return mapping


@cache
def _schema(op_type: str) -> defs.OpSchema | None:
    """At the usual opset, or the operator's first if that is later."""
    for opset in range(USUAL_OPSET, defs.onnx_opset_version() + 1):
        if defs.has(op_type, opset):
            return defs.get_schema(op_type, opset)
    return None


class Node:
    def __init__(self, call: Call) -> None:
        pairs = {port: pair for port, pair in IN_PLACE_PORTS.items() if port in call.inputs}
        self.input_of_output = {output: source for source, output in pairs.values()}
        call = replace(
            call,
            inputs={pairs[p][0] if p in pairs else p: array for p, array in call.inputs.items()},
            outputs={pairs[p][1] if p in pairs else p: array for p, array in call.outputs.items()},
        )
        domain, _, self._op_type = call.op.rpartition(".")
        self._domain = "" if domain == "ai.onnx" else domain
        self._schema = None if self._domain else _schema(self._op_type)
        self.has_layout = self._op_type.endswith(LAYOUT_SUFFIXES + CONVOLUTIONS)

        mapping = _node_mapping(KERNELS / call.op)
        names = mapping.get("inputs", call.input_ports or list(call.inputs))
        self._input_names = [name.removeprefix("@") for name in names]
        self._output_names = mapping.get("outputs", call.output_ports or list(call.outputs))
        self.outputs = {
            port: _typed(array, self._formal_types("outputs", self._output_names.index(port)))
            for port, array in call.outputs.items()
        }
        self.inputs: dict[str, Array] = {}
        self._constants: dict[str, Array] = {}
        given = call.attrs | call.inputs
        for position, name in enumerate(self._input_names):
            if name in given:
                array = _typed(np.asarray(given[name]), self._formal_types("inputs", position))
                if (self._op_type, name) in NUMBERS_IN_LISTS:
                    array = array.reshape(1)
                is_short_list = array.dtype.kind == "i" and array.size <= SETTING_ELEMENTS
                is_setting = name not in call.inputs or array.ndim == 0 or is_short_list
                is_weight = self._op_type in CONVOLUTIONS and position < 3
                is_constant = position > 0 and (is_setting or is_weight)
                (self._constants if is_constant else self.inputs)[name] = array
        self._attrs = {
            name: self._typed_attribute(name, value)
            for name, value in call.attrs.items()
            if name not in self._input_names
        }

    def model(self, copies: int) -> bytes:
        """Each copy has inputs and outputs of its own, so no optimiser can merge two of them."""
        graph = helper.make_graph(
            [node for copy in range(copies) for node in self._nodes(copy)],
            self._op_type,
            _declare(self.inputs, copies),
            _declare(self.outputs, copies),
            [numpy_helper.from_array(array, name) for name, array in self._constants.items()],
        )
        opset = max(USUAL_OPSET, self._schema.since_version if self._schema else 0)
        opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        return bytes(model.SerializeToString())

    def _nodes(self, copy: int) -> list[NodeProto]:
        inputs = self._names(self._input_names, self.inputs, copy)
        outputs = self._names(self._output_names, self.outputs, copy)
        if self._op_type == "FusedConv" and "zResidual" in self.inputs:
            return _conv_with_residual(inputs, outputs[0], self._attrs)
        return [
            helper.make_node(self._op_type, inputs, outputs, domain=self._domain, **self._attrs)
        ]

    def _names(self, ports: list[str], tensors: dict[str, Array], copy: int) -> list[str]:
        names = [
            copy_name(port, copy) if port in tensors else port if port in self._constants else ""
            for port in ports
        ]
        while names and not names[-1]:
            names.pop()
        return names

    def _formal_types(self, side: Literal["inputs", "outputs"], position: int) -> set[str]:
        """Empty if ONNX has no schema for the operator."""
        formals = getattr(self._schema, side, None)
        return set(formals[min(position, len(formals) - 1)].types) if formals else set()

    def _typed_attribute(self, name: str, value: Any) -> Any:
        formal = self._schema.attributes.get(name) if self._schema else None
        return float(value) if formal and formal.type == defs.OpSchema.AttrType.FLOAT else value


def _conv_with_residual(inputs: list[str], output: str, attrs: dict[str, Any]) -> list[NodeProto]:
    """FusedConv as plain nodes, since the WebGPU provider takes its input Z but never adds it."""
    *operands, residual = inputs
    conv_attrs = dict(attrs)
    activation = conv_attrs.pop("activation", "")
    if conv_attrs.pop("activation_params", []) or (activation and not defs.has(activation)):
        raise Absent("its FusedConv ignores the residual, and this activation is no plain node")
    convolved = f"{output}.convolved"
    summed = f"{output}.summed" if activation else output
    return [
        helper.make_node("Conv", [name for name in operands if name], [convolved], **conv_attrs),
        helper.make_node("Add", [convolved, residual], [summed]),
        *([helper.make_node(activation, [summed], [output])] if activation else []),
    ]


def _typed(array: Array, allowed: set[str]) -> Array:
    """A package may hold int64 in 32 bits, and JSON does not tell a setting's type."""
    dtype = array.dtype.name.replace("float32", "float")
    if not allowed:
        return array.astype(np.int64) if dtype == "uint32" else array
    if f"tensor({dtype})" in allowed and dtype != "float64":
        return array
    if allowed == {"tensor(bool)"}:
        return array.astype(bool)
    is_index = (array.dtype.kind in "iu" or not array.size) and "tensor(int64)" in allowed
    return array.astype(np.int64 if is_index else np.float32)


def _declare(tensors: dict[str, Array], copies: int) -> list[ValueInfoProto]:
    return [
        helper.make_tensor_value_info(
            copy_name(port, copy), helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
        )
        for copy in range(copies)
        for port, array in tensors.items()
    ]

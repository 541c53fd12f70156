"""wgk as an `onnx.backend`. This module needs the package onnx."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, ValueInfoProto, defs, helper
from onnx.backend import base

from wgk import InferenceSession, InvalidInputError, _core

__all__ = ["Backend", "is_compatible", "prepare", "run_model", "run_node", "supports_device"]


def _by_name(names: list[str], inputs: Any) -> Mapping[str, Any]:
    if isinstance(inputs, Mapping):
        return inputs
    values = inputs if isinstance(inputs, list | tuple) else [inputs]
    if len(values) != len(names):
        raise InvalidInputError(f"{len(values)} inputs were given, but the inputs are {names}")
    return dict(zip(names, values, strict=True))


def _declare(name: str, value: Any) -> ValueInfoProto:
    array = np.asarray(value)
    code = helper.np_dtype_to_tensor_dtype(array.dtype)
    return helper.make_tensor_value_info(name, code, array.shape)


class _PreparedModel(base.BackendRep):
    def __init__(self, session: InferenceSession) -> None:
        self._session = session

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        feed = _by_name([tensor.name for tensor in self._session.get_inputs()], inputs)
        names = [tensor.name for tensor in self._session.get_outputs()]
        return base.namedtupledict("Outputs", names)(*self._session.run(None, feed))


class Backend(base.Backend):
    """ONNX knows the devices "CPU" and "CUDA". Tensors come and go on the first."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device == "CPU"

    @classmethod
    def is_compatible(cls, model: ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        return cls.supports_device(device) and _core.lacks_nothing(model.SerializeToString())

    @classmethod
    def prepare(cls, model: ModelProto, device: str = "CPU", **kwargs: Any) -> base.BackendRep:
        """Takes InferenceSession's `adapter` and `packages`."""
        if not cls.supports_device(device):
            raise InvalidInputError(f'device is "{device}", expected "CPU"\n  choose with adapter=')
        options = {name: kwargs[name] for name in ("adapter", "packages") if name in kwargs}
        return _PreparedModel(InferenceSession(model.SerializeToString(), **options))

    @classmethod
    def run_node(
        cls,
        node: NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Any = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        feed = _by_name([name for name in node.input if name], inputs)
        graph = helper.make_graph(
            [node],
            node.op_type,
            [_declare(name, value) for name, value in feed.items()],
            [helper.make_empty_tensor_value_info(name) for name in node.output if name],
        )
        latest = 1 if node.domain else defs.onnx_opset_version()
        opset = helper.make_opsetid(node.domain, kwargs.get("opset_version", latest))
        model = helper.make_model(graph, opset_imports=[opset])
        return cls.prepare(model, device, **kwargs).run(feed)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device

"""A model behind onnxruntime's interface."""

from __future__ import annotations

import enum
import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from wgk import _core
from wgk._devices import AdapterChoice, device_of
from wgk._errors import InvalidInputError
from wgk._kernel import lasting_name

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


def get_available_providers() -> list[str]:
    return ["WebGpuExecutionProvider"]


class GraphOptimizationLevel(enum.Enum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_ALL = 99


class SessionOptions:
    """Takes onnxruntime's settings, none of which has an effect on wgk."""

    graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_ALL

    def __setattr__(self, name: str, value: object) -> None:
        """Any name will do, for a type checker too."""
        super().__setattr__(name, value)

    def add_session_config_entry(self, key: str, value: str) -> None:
        pass


@dataclass(frozen=True)
class NodeArg:
    """An input or an output, as the model's file declares it."""

    name: str
    type: str  # Such as "tensor(float)".
    shape: list[int | str | None]


def _node_arg(tensor: _core.TensorDeclaration) -> NodeArg:
    return NodeArg(tensor.name, f"tensor({tensor.dtype.replace('float32', 'float')})", tensor.shape)


def _refuse_text(name: str, names: object) -> None:
    """A str is a sequence too, of its letters."""
    if isinstance(names, str):
        raise TypeError(f"{name} is {names!r}, expected a list such as {[names]}")


class InferenceSession:
    """An ONNX model on one adapter. Any thread may run it, and a pickle loads it anew.

    `path_or_bytes` may also be a Hub id. The next three arguments are onnxruntime's, and have no
    effect. Each of `packages` runs the nodes whose domain and type are its id.
    """

    def __init__(
        self,
        path_or_bytes: str | bytes | os.PathLike[str],
        sess_options: SessionOptions | None = None,
        providers: Sequence[Any] | None = None,
        provider_options: Sequence[Any] | None = None,
        *,
        adapter: AdapterChoice = None,
        packages: Sequence[str | os.PathLike[str]] = (),
        revision: str | None = None,
        trust_remote_code: bool = False,
    ) -> None:
        _refuse_text("packages", packages)
        source = path_or_bytes if isinstance(path_or_bytes, bytes) else lasting_name(path_or_bytes)
        folders = [lasting_name(package) for package in packages]
        self._model = _core.Model(
            device_of(adapter), source, folders, revision or "", trust_remote_code
        )
        self._output_names = [output.name for output in self._model.outputs]
        self._source = source
        self._options: dict[str, Any] = {
            "adapter": adapter,
            "packages": folders,
            "revision": revision,
            "trust_remote_code": trust_remote_code,
        }

    def get_inputs(self) -> list[NodeArg]:
        return [_node_arg(tensor) for tensor in self._model.inputs if not tensor.has_default]

    def get_overridable_initializers(self) -> list[NodeArg]:
        return [_node_arg(tensor) for tensor in self._model.inputs if tensor.has_default]

    def get_outputs(self) -> list[NodeArg]:
        return [_node_arg(tensor) for tensor in self._model.outputs]

    def get_providers(self) -> list[str]:
        return get_available_providers()

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, ArrayLike],
        run_options: object = None,
    ) -> list[NDArray[Any]]:
        """The named outputs as arrays; all of them if `output_names` is None or empty."""
        _refuse_text("output_names", output_names)
        for name in output_names or ():
            if name not in self._output_names:
                known = ", ".join(self._output_names)
                raise InvalidInputError(f'unknown output "{name}"\n  the outputs are {known}')
        outputs = self.run_on_gpu(input_feed)
        return _core.read_together([outputs[name] for name in output_names or self._output_names])

    def run_on_gpu(self, input_feed: Mapping[str, ArrayLike]) -> dict[str, _core.Tensor]:
        """Queues a run and leaves its outputs on the GPU, where a KV cache should stay."""
        if not isinstance(input_feed, Mapping):
            raise TypeError(f"input_feed is a {type(input_feed).__name__}, expected arrays by name")
        return self._model.run(dict(input_feed))

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), **self._options), (self._source,)

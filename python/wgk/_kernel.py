"""A kernel package as a callable."""

import functools
import os
from pathlib import Path
from typing import Any

from wgk import _core
from wgk._devices import AdapterChoice, device_of


def lasting_name(name: str | os.PathLike[str]) -> str:
    """Means the same in a process with another working folder."""
    is_path = not isinstance(name, str) or os.path.exists(name)  # noqa: PTH110 (never raises)
    return str(Path(name).absolute()) if is_path else os.fspath(name)


class Kernel:
    """A kernel package, ready to run. Any thread may call it, and a pickle opens it anew."""

    def __init__(
        self,
        name: str | os.PathLike[str],
        *,
        adapter: AdapterChoice = None,
        revision: str | None = None,
        trust_remote_code: bool = False,
    ) -> None:
        given = name if isinstance(name, str) else lasting_name(name)
        self._native = _core.Kernel(device_of(adapter), given, revision or "", trust_remote_code)
        self._name = self.id if self._native.is_builtin else lasting_name(name)
        self._options: dict[str, Any] = {
            "adapter": adapter,
            "revision": revision,
            "trust_remote_code": trust_remote_code,
        }

    @property
    def id(self) -> str:
        """Such as "ai.onnx.LogSoftmax"."""
        return self._native.id

    def __call__(self, /, **arguments: Any) -> dict[str, _core.Tensor]:
        """Queues one call, and returns its outputs by name.

        Inputs, attributes and arguments go by their names in the manifest. `outputs` lists the
        optional outputs to make, or maps outputs to their `shape` and `dtype`. `variant` and
        `tunables` override the package's own choices.
        """
        return self._native.call(arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), **self._options), (self._name,)

    def __repr__(self) -> str:
        return f"<wgk.Kernel {self.id}>"


def get_kernel(
    name: str | os.PathLike[str],
    *,
    adapter: AdapterChoice = None,
    revision: str | None = None,
    trust_remote_code: bool = False,
) -> Kernel:
    """Opens a built-in operator, a package folder or a Hub id."""
    return Kernel(name, adapter=adapter, revision=revision, trust_remote_code=trust_remote_code)

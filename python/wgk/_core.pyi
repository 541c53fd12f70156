from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

version: str

def note_fork() -> None: ...
def builtin_ids() -> list[str]: ...
def builtin_manifest(id: str, /) -> str: ...
def lacks_nothing(model: bytes, /) -> bool: ...
def adapters() -> list[Adapter]: ...

class Adapter:
    index: int
    name: str
    vendor: str
    driver: str
    backend: str
    type: str

class Tensor:
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def adapter(self) -> int: ...
    def numpy(self) -> NDArray[Any]: ...
    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]: ...
    def __bool__(self) -> bool: ...
    def __dlpack__(self, **options: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

class Device:
    adapter: Adapter
    def __init__(self, adapter: str, /) -> None: ...
    def upload(self, array: ArrayLike) -> Tensor: ...
    def wait(self) -> None: ...

class Kernel:
    id: str
    is_builtin: bool
    def __init__(
        self, device: Device, name: str, revision: str, trust_remote_code: bool, /
    ) -> None: ...
    def call(self, arguments: dict[str, Any], /) -> dict[str, Tensor]: ...

class TensorDeclaration:
    name: str
    has_default: bool
    shape: list[int | str | None]
    dtype: str

class Model:
    inputs: list[TensorDeclaration]
    outputs: list[TensorDeclaration]
    def __init__(
        self,
        device: Device,
        name_or_bytes: str | bytes,
        packages: list[str],
        revision: str,
        trust_remote_code: bool,
        /,
    ) -> None: ...
    def run(self, feed: dict[str, ArrayLike], /) -> dict[str, Tensor]: ...

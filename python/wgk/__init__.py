"""WebGPU kernels and ONNX models on any GPU, without CUDA."""

from wgk import _core, ops
from wgk._core import Adapter, Tensor, adapters
from wgk._devices import upload, wait
from wgk._errors import (
    DeviceError,
    Error,
    InvalidInputError,
    NetworkError,
    OutOfMemoryError,
    ShaderError,
)
from wgk._kernel import Kernel, get_kernel
from wgk._session import (
    GraphOptimizationLevel,
    InferenceSession,
    NodeArg,
    SessionOptions,
    get_available_providers,
)

__version__ = _core.version
__all__ = [
    "Adapter",
    "DeviceError",
    "Error",
    "GraphOptimizationLevel",
    "InferenceSession",
    "InvalidInputError",
    "Kernel",
    "NetworkError",
    "NodeArg",
    "OutOfMemoryError",
    "SessionOptions",
    "ShaderError",
    "Tensor",
    "adapters",
    "get_available_providers",
    "get_kernel",
    "ops",
    "upload",
    "wait",
]

# Pickles and tracebacks then name the public place, which is the one that stays.
for _member in map(globals().get, __all__):
    if getattr(_member, "__module__", "").startswith("wgk._") and _member is not adapters:
        _member.__module__ = __name__

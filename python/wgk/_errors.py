"""One exception for each kind of the runtime's errors."""


class Error(Exception):
    """Every failure that wgk reports. The message names the place, then the cause."""


class InvalidInputError(Error, ValueError):
    """A file, package or call is wrong, or beyond what the device can do."""


class ShaderError(Error):
    """A package's WGSL did not compile."""


class OutOfMemoryError(Error, MemoryError):
    """Drop tensors and try again."""


class DeviceError(Error, RuntimeError):
    """There is no usable adapter, or this process has lost it."""


class NetworkError(Error, ConnectionError):
    """A download failed."""

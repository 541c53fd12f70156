"""The other runtimes that wgk is compared with, and what each of them must provide."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from numpy.typing import NDArray

type Array = NDArray[Any]


class Absent(Exception):
    """The peer cannot run on this machine, or lacks the operator. The text says why."""


@dataclass(frozen=True)
class Call:
    """One call of an operator, in the names of wgk's manifest."""

    op: str
    attrs: dict[str, Any]
    inputs: dict[str, Array]
    outputs: dict[str, Array]  # What wgk computed. A peer takes only shapes and dtypes from here.
    buffer_sets: int = 1  # How many copies of the tensors the timed calls rotate through.
    # All that the manifest declares, in its order; empty if the operator is not built in.
    input_ports: list[str] = field(default_factory=list)
    output_ports: list[str] = field(default_factory=list)
    wants_call_time: bool = True


@dataclass(frozen=True)
class Measurement:
    kernel_us: float
    call_us: float | None
    outputs: list[Array]  # Written by the very calls that were timed; ordered like Call.outputs.
    settings: str = ""


class Peer(Protocol):
    """A class named `Peer` in a module of its own. Its constructor may raise Absent."""

    description: str  # The version and the device.

    def measure(self, call: Call) -> Measurement:
        """Raises Absent if the peer cannot make this call."""

    def release(self) -> None:
        """Frees the last call's GPU memory. Raises if the device is no longer usable."""

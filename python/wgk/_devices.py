"""One device for each adapter, which all of a process shares."""

from __future__ import annotations

import os
import threading
from typing import TYPE_CHECKING, TypeAlias

from wgk import _core

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# An index in wgk.adapters() or a part of a name. None is $WGK_ADAPTER, else the best adapter.
AdapterChoice: TypeAlias = int | str | None

_devices: dict[AdapterChoice, _core.Device] = {}
_opening = threading.Lock()


def device_of(adapter: AdapterChoice) -> _core.Device:
    if adapter not in _devices:
        with _opening:
            if adapter not in _devices:
                _devices[adapter] = _find_or_open("" if adapter is None else str(adapter))
    return _devices[adapter]


def _find_or_open(wanted: str) -> _core.Device:
    if _devices:  # Looking costs a scan of the adapters, which the first opening does anyway.
        index = _core.adapter_index(wanted)
        for device in _devices.values():
            if device.adapter.index == index:
                return device
    return _core.Device(wanted)


def upload(array: ArrayLike, *, adapter: AdapterChoice = None) -> _core.Tensor:
    """Copies an array to the GPU, so that many calls can read it there."""
    return device_of(adapter).upload(array)


def wait(*, adapter: AdapterChoice = None) -> None:
    """Returns when all the work queued on an adapter is done."""
    device_of(adapter).wait()


def _after_fork() -> None:
    global _opening
    _opening = threading.Lock()  # A thread of the parent may have held it.
    _core.note_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)

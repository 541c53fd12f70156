"""Runs a peer in a process of its own, so that a crash or a hang costs one case."""

import importlib
import multiprocessing
import os
import signal
from concurrent import futures
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any


def _call(module: str, function: str, *arguments: object) -> Any:
    try:
        return getattr(importlib.import_module(module), function)(*arguments)
    except Exception as error:  # A peer's own exceptions may not survive pickling.
        raise RuntimeError(f"{type(error).__name__}: {error}") from None


class Worker:
    """Starts at once, so that its imports overlap those of the others."""

    def __init__(self, module: str) -> None:
        self._module = module
        self._start()

    def _start(self) -> None:
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._process_id = self._pool.submit(os.getpid)
        self._description = self._pool.submit(_call, self._module, "describe")

    def describe(self, timeout_seconds: float) -> str:
        return str(self._description.result(timeout_seconds))

    def wait(self, timeout_seconds: float) -> None:
        """Until it has started, or failed to."""
        futures.wait([self._description], timeout_seconds)

    def call(self, function: str, argument: object, timeout_seconds: float) -> Any:
        try:
            self.describe(timeout_seconds)
            result = self._pool.submit(_call, self._module, function, argument)
            return result.result(timeout_seconds)
        except (TimeoutError, BrokenProcessPool) as error:
            self.restart()
            raise RuntimeError(str(error) or f"no answer in {timeout_seconds:g} s") from error

    def restart(self) -> None:
        self.close()
        self._start()

    def close(self) -> None:
        """Kills the process: it holds nothing to save, and drivers can hang while they unload."""
        for child in multiprocessing.active_children():
            if child.pid == self._process_id.result():
                os.kill(child.pid, signal.SIGKILL)
        self._pool.shutdown(cancel_futures=True)

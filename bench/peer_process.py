"""Runs a peer in a process of its own, so that a crash or a hang costs one case."""

import contextlib
import functools
import importlib
import multiprocessing
import os
import sys
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from agreement import judge
from peers import Absent, Peer
from results import Run
from wgk_bench import SavedCall

MAX_BREAKDOWNS = 3  # After so many in a row the peer is not started again.


class Breakdown(Exception):
    """The process died or did not answer in time."""


class PeerProcess:
    def __init__(self, module: str, timeout_seconds: float) -> None:
        self.description = ""
        self._module = module
        self.timeout_seconds = timeout_seconds
        self._child: tuple[BaseProcess, Connection] | None = None
        self._breakdowns = 0
        self._verdict: Run | None = None  # Once set, the answer to every case.

    def start(self) -> None:
        """Optional. A failure shows in the first run."""
        try:
            self._start()
        except Breakdown:
            self.close()

    def run(self, call: SavedCall) -> Run:
        try:
            if self._child is None and self._verdict is None:
                self._start()
            if self._verdict is not None:
                return self._verdict
            run = self._ask(call)
        except Breakdown as error:
            self.close()
            self._breakdowns += 1
            if self._breakdowns == MAX_BREAKDOWNS:
                self._verdict = Run("failed", note=f"given up after {MAX_BREAKDOWNS} breakdowns")
            return Run("failed", note=str(error))
        assert isinstance(run, Run)
        self._breakdowns = 0
        return run

    def close(self) -> None:
        """Kills the process: it holds nothing to save, and drivers can hang while they unload."""
        if self._child is not None:
            process, connection = self._child
            process.kill()
            process.join(self.timeout_seconds)
            connection.close()
            self._child = None

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(self._module, theirs), daemon=True)
        process.start()
        theirs.close()
        self._child = (process, ours)
        greeting = self._ask(None)
        if isinstance(greeting, Run):
            self._verdict = greeting
            self.close()
        else:
            self.description = greeting

    def _ask(self, call: SavedCall | None) -> Run | str:
        """Sends the call, if any, and waits for the process's next message."""
        assert self._child is not None
        process, connection = self._child
        try:
            if call is not None:
                connection.send(call)
            if not connection.poll(self.timeout_seconds):
                raise Breakdown(f"no answer in {self.timeout_seconds:g} s")
            answer: Run | str = connection.recv()
        except (EOFError, OSError) as error:
            process.join(self.timeout_seconds)
            raise Breakdown(f"the process ended with code {process.exitcode}") from error
        return answer


def _serve(module: str, connection: Connection) -> None:
    """Sends the peer's description or why there is none, then one Run for each call."""
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Our stdout is for results only.
    peer: Peer | Run = _attempt(lambda: importlib.import_module(module).Peer())
    if isinstance(peer, Run):
        connection.send(peer)
        return
    connection.send(peer.description)
    with contextlib.suppress(EOFError):
        while True:
            run = _attempt(functools.partial(_measure, peer, connection.recv()))
            peer.release()  # If this raises, the next case gets a new process.
            connection.send(run)


def _measure(peer: Peer, saved: SavedCall) -> Run:
    call = saved.load()
    return judge(call, peer.measure(call))


def _attempt[T](action: Callable[[], T]) -> T | Run:
    try:
        return action()
    except Absent as error:
        return Run("absent", note=str(error))
    except ModuleNotFoundError as error:
        return Run("absent", note=f"{error.name} is not installed")
    except Exception as error:
        traceback.print_exc()
        return Run("failed", note=f"{type(error).__name__}: {error}".splitlines()[0])

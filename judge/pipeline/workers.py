"""Processes that read and measure. One that dies is replaced, and costs at most the call that it was making."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Protocol, TypeVar

from judge.child_process import ChildDied, ChildProcess, usable_cores
from judge.patch.outline.client import call_with_grammars_here

T = TypeVar("T")


class Workers(Protocol):
    """Where runs are read and measured. A call that kills every process given it raises ChildDied."""

    @property
    def size(self) -> int: ...

    def submit(self, function: Callable[..., T], *arguments: object) -> Future[T]: ...


class LocalWorkers:
    """Child processes on this machine. A thread tends each, and starts it only when there is work."""

    def __init__(self, size: int | None = None) -> None:
        self.size = size or usable_cores()
        self._threads = ThreadPoolExecutor(self.size, thread_name_prefix="judge-worker")
        # The parent makes the model calls, and a slow model's places must never stand empty for want of a core.
        self._children = [ChildProcess(niceness=5) for _ in range(self.size)]
        self._idle = list(self._children)

    def submit(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        """Start a call in a child process, and return its future."""
        return self._threads.submit(self._call, function, arguments)

    def close(self) -> None:
        for child in self._children:
            child.close()
        self._threads.shutdown(cancel_futures=True)

    def _call(self, function: Callable[..., T], arguments: tuple[object, ...]) -> T:
        child = self._idle.pop()
        try:
            return child.call(partial(call_with_grammars_here, function), *arguments)
        except ChildDied:
            # A grammar may have crashed or hung, so this time grammars get a process of their own. Or the worker was
            # killed from outside, for memory say. Dying twice on one call points at the call.
            return child.call(function, *arguments)
        finally:
            self._idle.append(child)

"""Processes that read and measure. One that dies is replaced, and costs at most the call that it was making.

`multiprocessing` is not used: one dead process breaks its whole pool, its processes outlive a killed parent, and it
runs the caller's script again unless that has a `__main__` guard.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, Protocol, TypeVar, cast

T = TypeVar("T")

# A process may be killed from outside, for memory say. Dying twice on one call points at the call.
_TRIES = 2
# More than a usual run makes, so that its objects are gone before the collector looks at them.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


class WorkerDied(Exception):
    """Every process that was given this call died on it."""


class Workers(Protocol):
    @property
    def size(self) -> int: ...

    def submit(self, function: Callable[..., T], *arguments: object) -> Future[T]: ...


class LocalWorkers:
    """A thread tends each process, and starts it only when there is work."""

    def __init__(self, size: int | None = None) -> None:
        self.size = size or _cores()
        self._threads = ThreadPoolExecutor(self.size, thread_name_prefix="judge-worker")
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        return self._threads.submit(self._call, function, arguments)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._processes.values():
                process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes.values():
            _reap(process)

    def _call(self, function: Callable[..., T], arguments: tuple[object, ...]) -> T:
        for _ in range(_TRIES):
            process = self._own_process()
            assert process.stdin and process.stdout
            try:
                _send(process.stdin, (function, arguments))
                return cast(T, pickle.load(process.stdout))
            except (OSError, EOFError, pickle.UnpicklingError):
                _reap(process)
        raise WorkerDied(f"exit status {process.returncode}")

    def _own_process(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise WorkerDied("stopped")
            process = self._processes.get(threading.get_ident())
            if process is None or process.returncode is not None:
                process = self._processes[threading.get_ident()] = subprocess.Popen(
                    # -P: the current folder may be a judged repository, whose modules must never be imported.
                    [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                    # Ctrl-C is for the parent alone.
                    start_new_session=True,
                )
            return process


def serve() -> None:
    """In a worker: make the calls that arrive on stdin, until the parent goes."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    # The parent makes the model calls, and a slow model's places must never stand empty for want of a core.
    if hasattr(os, "nice"):
        os.nice(5)
    results = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # A third-party reader that prints must not corrupt the results.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            _send(results, function(*arguments))
    os._exit(0)


def _send(pipe: IO[bytes], value: Any) -> None:
    pipe.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def _reap(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    # Leaving the block closes the pipes and waits.
    with suppress(OSError), process:
        pass


def _cores() -> int:
    # In a container, `cpu_count` gives the host's cores.
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

"""Call functions in a child process that can hang, crash or be killed without harm to its parent.

`multiprocessing` is not used: one dead process breaks its whole pool, its processes outlive a killed parent, and it
runs the caller's script again unless that has a `__main__` guard.
"""

import faulthandler
import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, TypeVar, cast

T = TypeVar("T")

# Our work makes many objects and few cycles. At Python's default of 700, collecting takes a tenth of the time.
ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000
# Importing numpy starts a thread for each core, which spins for a while. No child multiplies matrices.
_NO_THREADS = {"OPENBLAS_NUM_THREADS": "1"}


class ChildDied(Exception):
    """The child process ended before it answered."""


class ChildProcess:
    """One child, which makes one call at a time. It starts at the first call, and again after it has died."""

    def __init__(self, *, niceness: int = 0, quiet: bool = False) -> None:
        self._niceness, self._quiet = niceness, quiet
        self._process: subprocess.Popen[bytes] | None = None
        self._calling, self._starting = threading.Lock(), threading.Lock()
        self._closed = False

    def call(self, function: Callable[..., T], *arguments: object, timeout: float | None = None) -> T:
        """Return `function(*arguments)`. Raises ChildDied, also if the call takes over `timeout` seconds."""
        with self._calling:
            process = self._running()
            assert process.stdin and process.stdout
            try:
                _send(process.stdin, (function, arguments, timeout))
                return cast(T, pickle.load(process.stdout))
            except (OSError, EOFError, pickle.UnpicklingError) as error:
                _reap(process)
                raise ChildDied(f"exit status {process.returncode}") from error
            except BaseException:
                # Otherwise the next call would get this one's answer.
                _reap(process)
                raise

    def close(self) -> None:
        """End the child for good. A call in progress on another thread raises ChildDied."""
        with self._starting:
            self._closed = True
        if self._process:
            self._process.kill()
            with self._calling:
                _reap(self._process)

    def _running(self) -> subprocess.Popen[bytes]:
        with self._starting:
            if self._closed:
                raise ChildDied("stopped")
            if self._process is None or self._process.poll() is not None:
                if self._process:
                    _reap(self._process)
                self._process = subprocess.Popen(
                    # -P: the current folder may be a judged repository, whose modules must never be imported.
                    [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({self._niceness})"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL if self._quiet else None,
                    env=os.environ | _NO_THREADS | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                    # Ctrl-C is for the parent alone.
                    start_new_session=True,
                )
            return self._process


def usable_cores() -> int:
    """Return the number of cores that this process may run on. In a container, `cpu_count` gives the host's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def serve(niceness: int) -> None:
    """In the child: make the calls that arrive on stdin, until the parent goes."""
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    if hasattr(os, "nice"):
        os.nice(niceness)
    results = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # A third-party reader that prints must not corrupt the results.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            _send(results, _call(*pickle.load(sys.stdin.buffer)))
            # A few objects in a cycle can hold all of a run's text, and would take thousands of runs to be collected.
            gc.collect(0)
    os._exit(0)


def _call(function: Callable[..., T], arguments: tuple[object, ...], timeout: float | None) -> T:
    if timeout:
        # This watchdog is a native thread, so it fires even while native code holds the interpreter.
        faulthandler.dump_traceback_later(timeout, exit=True)
    result = function(*arguments)
    faulthandler.cancel_dump_traceback_later()
    return result


def _send(pipe: IO[bytes], value: object) -> None:
    pipe.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def _reap(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    # Leaving the block closes the pipes and waits.
    with suppress(OSError), process:
        pass

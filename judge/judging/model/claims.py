"""Claims on requests, so that scorers which share a cache never pay for the same answer at the same time.

A claim is the operating system's lock on one byte of an empty file in the cache's folder, at a place that the request's
key gives. It costs no write, and ends with its process however that ends.
"""

import asyncio
import os
import sys
import threading
import weakref
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from judge.errors import JudgeError

_POLL_SECONDS = 0.05
# Two requests that share a place merely take turns.
_PLACE_DIGITS = 10

if sys.platform == "win32":
    import msvcrt

    def _set_lock(file: int, place: int, *, locked: bool) -> None:
        os.lseek(file, place, os.SEEK_SET)
        msvcrt.locking(file, msvcrt.LK_NBLCK if locked else msvcrt.LK_UNLCK, 1)
else:
    import fcntl

    def _set_lock(file: int, place: int, *, locked: bool) -> None:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB if locked else fcntl.LOCK_UN, 1, place)


class Claims:
    """This process's claims in one cache. Get it from `claims_in`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        weakref.finalize(self, os.close, self._file)
        # The system's locks tell only processes apart, so this keeps a process's own tasks and threads apart.
        self._held: set[int] = set()

    @asynccontextmanager
    async def hold(self, key: str) -> AsyncIterator[None]:
        """Wait until nobody else has claimed the request with this key, and claim it while the block runs."""
        place = int(key[:_PLACE_DIGITS], 16)
        while not self._take(place):
            await asyncio.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            with _changing:
                _set_lock(self._file, place, locked=False)
                self._held.remove(place)

    def _take(self, place: int) -> bool:
        with _changing:
            if place in self._held:
                return False
            try:
                _set_lock(self._file, place, locked=True)
            except (BlockingIOError, PermissionError):
                return False
            except OSError as error:
                raise JudgeError(f"{self._path} cannot be locked: {error}") from error
            self._held.add(place)
            return True


# Closing any descriptor of a file ends all of a process's locks on it, so a process opens each file only once.
_open: weakref.WeakValueDictionary[Path, Claims] = weakref.WeakValueDictionary()
_changing = threading.RLock()


def claims_in(cache_dir: Path) -> Claims:
    """Return this process's claims in the cache in this folder. Raises JudgeError if the folder cannot be written."""
    path = cache_dir.resolve() / "claims.lock"
    with _changing:
        try:
            return _open.get(path) or _open.setdefault(path, Claims(path))
        except OSError as error:
            raise JudgeError(f"the cache {cache_dir} cannot be written: {error}") from error

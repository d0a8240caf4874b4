"""Keep a long series of values in a temporary file, so that they take no memory until they are needed."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Generic, TypeVar

T = TypeVar("T")

# What the values of one batch have in common is written once.
_BATCH = 1_000
_BYTES_KEPT_IN_MEMORY = 1_000_000


class Spool(Generic[T]):
    """Values that are all taken at once, and read back in order, a batch at a time."""

    def __init__(self, values: Iterable[T]) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_KEPT_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts: list[int] = []
        remaining = iter(values)
        while batch := list(islice(remaining, _BATCH)):
            self._starts.append(self._file.tell())
            pickle.dump(batch, self._file, pickle.HIGHEST_PROTOCOL)

    def __iter__(self) -> Iterator[T]:
        for start in self._starts:
            self._file.seek(start)
            yield from pickle.load(self._file)

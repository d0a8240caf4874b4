"""Collections that keep their values in a temporary file, so that memory hardly grows with the number of runs.

Their keys and values must be immutable, since what is read back may be a copy.
"""

import pickle
import tempfile
import threading
import weakref
from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from heapq import merge
from itertools import islice
from os import SEEK_END
from typing import IO, Any, Generic, TypeVar

from judge.errors import TemporaryFileError

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

# What the values of one batch have in common is written once.
_BATCH = 100
_SORTED_AT_ONCE = 2_000
_NONE = -1
# For a file of rows that hold a patch or an issue, which take a few kilobytes each.
ROWS_IN_MEMORY = 500


class SpoolFile:
    """The file that any number of collections share. The first values stay in memory, so a small job needs no file."""

    def __init__(self, values_in_memory: int = 5_000) -> None:
        self._kept: list[object] = []
        self._room = values_in_memory
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def put(self, value: object, count: int = 1) -> int:
        """Store a value, or a batch of `count` values, and return the address by which to `get` it."""
        with self._lock:
            self._room -= count
            if self._room >= 0:
                self._kept.append(value)
                return len(self._kept) - 1
            try:
                if self._file is None:
                    self._file = tempfile.TemporaryFile()  # noqa: SIM115
                    weakref.finalize(self, _discard, self._file)
                position = self._file.seek(0, SEEK_END)
                self._file.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
                # Otherwise a full disk would show only when something is read.
                self._file.flush()
            except OSError as error:
                raise TemporaryFileError(
                    f"a temporary file cannot be written in {tempfile.tempdir or 'any folder'} ({error.strerror}); "
                    "make room there, or set TMPDIR to another folder"
                ) from error
            return len(self._kept) + position

    def get(self, address: int) -> Any:
        """Return the value at this address."""
        if self._file is None or address < len(self._kept):
            return self._kept[address]
        with self._lock:
            self._file.seek(address - len(self._kept))
            return pickle.load(self._file)


class Spool(Generic[V]):
    """Values that are all taken at once, and read back in order, a batch at a time."""

    def __init__(self, file: SpoolFile, values: Iterable[V]) -> None:
        self._file = file
        self._addresses = array("q", (file.put(batch, len(batch)) for batch in batches(values, _BATCH)))

    def __iter__(self) -> Iterator[V]:
        for address in self._addresses:
            yield from self._file.get(address)

    def __bool__(self) -> bool:
        return bool(self._addresses)


class SpooledDict(Mapping[K, V]):
    """A dictionary that takes about 25 bytes of memory for each item. Like `dict`, it keeps the keys in order."""

    def __init__(self, file: SpoolFile, items: Iterable[tuple[K, V]] = ()) -> None:
        self._file = file
        # For each item: where it is, the hash of its key, and the item before it that has the same slot.
        self._addresses, self._hashes, self._earlier = array("q"), array("I"), array("i")
        self._last_in_slot = array("i", [_NONE])
        for key, value in items:
            self[key] = value

    def __len__(self) -> int:
        return len(self._addresses)

    def __iter__(self) -> Iterator[K]:
        return (key for key, _ in self.items())

    def __contains__(self, key: object) -> bool:
        return self._find(key)[0] != _NONE

    def __getitem__(self, key: K) -> V:
        number, value = self._find(key)
        if number == _NONE:
            raise KeyError(key)
        return value  # type: ignore[no-any-return]

    def __setitem__(self, key: K, value: V) -> None:
        number, _ = self._find(key)
        if number == _NONE:
            self._add(key, value)
        else:
            self._addresses[number] = self._file.put((key, value))

    def setdefault(self, key: K, value: V) -> V:
        """Return the key's value. A new key is first given this one."""
        number, known = self._find(key)
        if number == _NONE:
            self._add(key, value)
        return value if number == _NONE else known

    def items(self) -> Iterator[tuple[K, V]]:  # type: ignore[override]
        """Yield each key with its value, which `Mapping` would read twice."""
        return map(self._file.get, self._addresses)

    def _find(self, key: object) -> tuple[int, Any]:
        """Return the number and the value of the key's item."""
        key_hash = _short_hash(key)
        number = self._last_in_slot[key_hash % len(self._last_in_slot)]
        while number != _NONE:
            if self._hashes[number] == key_hash and (item := self._file.get(self._addresses[number]))[0] == key:
                return number, item[1]
            number = self._earlier[number]
        return _NONE, None

    def _add(self, key: K, value: V) -> None:
        self._addresses.append(self._file.put((key, value)))
        self._hashes.append(_short_hash(key))
        if len(self._hashes) > len(self._last_in_slot):
            self._last_in_slot, self._earlier = array("i", [_NONE]) * (2 * len(self._hashes) + 1), array("i")
        for number in range(len(self._earlier), len(self._hashes)):
            slot = self._hashes[number] % len(self._last_in_slot)
            self._earlier.append(self._last_in_slot[slot])
            self._last_in_slot[slot] = number


class SpooledSet(Generic[K]):
    """A set that keeps its members in the order in which they were first added."""

    def __init__(self, file: SpoolFile, members: Iterable[K] = ()) -> None:
        self._members: SpooledDict[K, None] = SpooledDict(file)
        self.update(members)

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[K]:
        return iter(self._members)

    def __contains__(self, member: object) -> bool:
        return member in self._members

    def add(self, member: K) -> None:
        """Add a member."""
        self._members.setdefault(member, None)

    def update(self, members: Iterable[K]) -> None:
        """Add each of the members."""
        for member in members:
            self.add(member)

    def isdisjoint(self, others: Iterable[object]) -> bool:
        """Return whether none of the others is a member."""
        return not any(other in self for other in others)


class SpooledGroups(Generic[K, V]):
    """Lists of values by key. An unknown key has an empty list."""

    def __init__(self, file: SpoolFile, pairs: Iterable[tuple[K, V]] = ()) -> None:
        self._file = file
        # A group's last value, with the address of the same pair for the value before it.
        self._last: SpooledDict[K, tuple[V, int]] = SpooledDict(file)
        for key, value in pairs:
            self.add(key, value)

    def __len__(self) -> int:
        return len(self._last)

    def __iter__(self) -> Iterator[K]:
        return iter(self._last)

    def __contains__(self, key: object) -> bool:
        return key in self._last

    def __getitem__(self, key: K) -> list[V]:
        last = self._last.get(key)
        return self._group(*last) if last else []

    def add(self, key: K, value: V) -> None:
        """Append a value to the key's list."""
        last = self._last.get(key)
        self._last[key] = value, self._file.put(last) if last else _NONE

    def values(self) -> Iterator[list[V]]:
        """Yield the lists, in the order in which their keys were first added."""
        return (self._group(*last) for _, last in self._last.items())

    def _group(self, value: V, address: int) -> list[V]:
        group = [value]
        while address != _NONE:
            value, address = self._file.get(address)
            group.append(value)
        return group[::-1]


def spooled_sort(file: SpoolFile, values: Iterable[V], key: Callable[[V], str]) -> Iterator[V]:
    """Yield the values in order of their keys, with few of them in memory at once."""
    return merge(*(Spool(file, sorted(batch, key=key)) for batch in batches(values, _SORTED_AT_ONCE)), key=key)


def batches(values: Iterable[V], size: int) -> Iterator[list[V]]:
    """Yield the values in lists of this size. The last may be shorter."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def _discard(file: IO[bytes]) -> None:
    # Closing tries again to write what a full disk refused.
    with suppress(OSError):
        file.close()


def _short_hash(key: object) -> int:
    return hash(key) & 0xFFFFFFFF

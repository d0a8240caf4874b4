"""Answers on disk: nothing is evicted, and nothing is unpickled."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

import diskcache
from diskcache.core import MODE_RAW
from pydantic import ValidationError

from judge.errors import JudgeError
from judge.judging.cache.entries import Entry

FORMAT = 1
_FORMAT_KEY = "format"

E = TypeVar("E", bound=Entry)


def cache_directory(cache: Path | None, study: Path) -> Path:
    return cache or study.parent / "cache" / "verdicts"


class _PlainDisk(diskcache.Disk):  # type: ignore[misc]
    """Reads only what sits in the database as it is. A pickle or a side file reads as missing."""

    def get(self, key: Any, raw: bool) -> Any:
        return key if raw else None

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        return value if mode == MODE_RAW else None

    def remove(self, file_path: str) -> None:
        """There are no side files, so a row that names one is not to be believed."""


class VerdictCache:
    """Safe to share between threads and processes on one machine."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        with self._explained("opened"):
            self._disk = diskcache.Cache(
                directory, disk=_PlainDisk, eviction_policy="none", disk_min_file_size=2**30, sqlite_synchronous=2
            )
            self._disk.add(_FORMAT_KEY, FORMAT)
            found = self._disk.get(_FORMAT_KEY)
        if found != FORMAT:
            self.close()
            raise JudgeError(f"the cache {directory} has format {found} and this release reads {FORMAT}: upgrade judge")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the calling thread's connection."""
        self._disk.close()

    def get(self, kind: type[E], key: str) -> E | None:
        """A damaged entry reads as missing, and so is made again."""
        with self._explained("read"):
            stored = self._disk.get(_place(kind, key))
        try:
            return kind.model_validate_json(stored) if stored else None
        except ValidationError:
            return None

    def has(self, kind: type[Entry], key: str) -> bool:
        with self._explained("read"):
            return _place(kind, key) in self._disk

    def entries(self, kind: type[E]) -> Iterator[E]:
        prefix = _place(kind, "")
        with self._explained("read"):
            keys = [place.removeprefix(prefix) for place in self._disk if str(place).startswith(prefix)]
        return (entry for key in keys if (entry := self.get(kind, key)))

    def put(self, *entries: Entry) -> None:
        """Write all of them or none. They are on disk when this returns."""
        with self._explained("written"), self._disk.transact():
            for entry in entries:
                self._disk.set(_place(type(entry), entry.key), entry.model_dump_json())

    def remove(self, *entries: Entry) -> None:
        with self._explained("written"), self._disk.transact():
            for entry in entries:
                self._disk.delete(_place(type(entry), entry.key))

    def size(self) -> int:
        return int(self._disk.volume())

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, diskcache.Timeout) as error:
            cause = str(error) or "another process holds it locked"
            raise JudgeError(f"the cache {self.directory} cannot be {action}: {cause}") from error


def _place(kind: type[Entry], key: str) -> str:
    return f"{kind.model_fields['kind'].default}:{key}"

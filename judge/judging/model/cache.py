"""The verdict cache: a model's answers on disk. Nothing is evicted, and nothing is unpickled."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import diskcache
from diskcache.core import MODE_RAW
from pydantic import AwareDatetime, Field, ValidationError

from judge.errors import JudgeError
from judge.records import Evidence, Record, digest

FORMAT = 1
_FORMAT_KEY = "format"
_STORAGE_ERRORS = (OSError, sqlite3.Error, diskcache.Timeout)


class CacheEntry(Record):
    """The base of every record in the cache. It is stored under its kind and key."""

    kind: str
    key: str


class RequestInputs(Record):
    """Everything that can change a request's answer. Its hash is the cache key."""

    model: str
    # The endpoint's address, or a hash of the model file.
    source: str
    temperature: float
    max_output_tokens: int | None
    reasoning_effort: str | None
    system_message: str
    user_message: str
    reply_schema: str
    sample: int

    @property
    def key(self) -> str:
        return digest(vars(self))


class Answer(CacheEntry):
    """A reply that passed the checks."""

    kind: Literal["answer"] = "answer"
    inputs: RequestInputs
    level: str
    reason: str
    evidence: tuple[Evidence, ...]
    served_model: str | None
    # The rest is for upkeep, and is no part of the key.
    judge: str
    run_id: str
    log_hash: str
    rubric: str
    rubric_version: str
    made: AwareDatetime


class Shrunk(CacheEntry):
    """A note that some questions overflowed the window, and the smaller size at which they were answered."""

    kind: Literal["shrunk"] = "shrunk"
    judge: str
    max_chars: int = Field(gt=0)


class Served(CacheEntry):
    """The window that a server had when its first answers were stored, and the model that it last named."""

    kind: Literal["served"] = "served"
    judge: str
    window: int | None = Field(gt=0)
    model: str | None = None
    # The models that it named before. Their answers are not served beside the present model's.
    replaced: tuple[str, ...] = ()


class Weights(CacheEntry):
    """The hash of a model file, which takes seconds to work out."""

    kind: Literal["weights"] = "weights"
    sha256: str


class Submitted(CacheEntry):
    """A batch that the provider has, and whose answers have not been collected."""

    kind: Literal["submitted"] = "submitted"
    base_url: str
    model: str
    requests: tuple[str, ...]
    # A careful estimate of what its prompts count for in the provider's queue.
    tokens: int = 0


class WaveSize(CacheEntry):
    """The most tokens that a judge's batches may hold at once, noted when the provider refused one as too many."""

    kind: Literal["wave size"] = "wave size"
    tokens: int


E = TypeVar("E", bound=CacheEntry)


def cache_directory(cache: Path | None, study: Path) -> Path:
    """Return the cache folder that was asked for, or else the default one beside the study."""
    return cache or study.parent / "cache" / "verdicts"


class _PlainDisk(diskcache.Disk):  # type: ignore[misc]
    """A diskcache store that reads only plain values in the database. A pickle or a file reads as missing."""

    def get(self, key: Any, raw: bool) -> Any:
        return key if raw else None

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        return value if mode == MODE_RAW else None

    def remove(self, file_path: str) -> None:
        """Delete nothing. This cache writes no separate files, so a row that names one cannot be trusted."""


class VerdictCache:
    """A folder of cached entries, which threads and processes on one machine can share."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        with self._explained("opened"):
            self._disk = diskcache.Cache(
                directory,
                disk=_PlainDisk,
                eviction_policy="none",
                cull_limit=0,
                disk_min_file_size=2**30,
                sqlite_synchronous=2,
                sqlite_secure_delete=1,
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
        """Return the entry with this key, or None. A damaged entry reads as missing, and so is made again."""
        try:
            stored = self._disk.get(_place(kind, key))
            return kind.model_validate_json(stored) if stored else None
        except _STORAGE_ERRORS as error:
            raise self._failure("read", error) from error
        except ValidationError:
            return None

    def has(self, kind: type[CacheEntry], key: str) -> bool:
        with self._explained("read"):
            return _place(kind, key) in self._disk

    def entries(self, kind: type[E]) -> Iterator[E]:
        """Iterate over the readable entries of one kind."""
        prefix = _place(kind, "")
        with self._explained("read"):
            keys = [place.removeprefix(prefix) for place in self._disk if str(place).startswith(prefix)]
        return (entry for key in keys if (entry := self.get(kind, key)))

    def put(self, *entries: CacheEntry) -> None:
        """Write all of them or none. They are on disk when this returns."""
        with self._explained("written"), self._disk.transact():
            for entry in entries:
                self._disk.set(_place(type(entry), entry.key), entry.model_dump_json())

    def remove(self, *entries: CacheEntry) -> None:
        with self._explained("written"), self._disk.transact():
            for entry in entries:
                self._disk.delete(_place(type(entry), entry.key))

    def size(self) -> int:
        """Return the cache's size on disk in bytes."""
        return int(self._disk.volume())

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        """Turn a storage error into a JudgeError that names the cache and the action."""
        try:
            yield
        except _STORAGE_ERRORS as error:
            raise self._failure(action, error) from error

    def _failure(self, action: str, error: Exception) -> JudgeError:
        cause = str(error) or "another process holds it locked"
        return JudgeError(f"the cache {self.directory} cannot be {action}: {cause}")


def _place(kind: type[CacheEntry], key: str) -> str:
    return f"{_name_of(kind)}:{key}"


@cache
def _name_of(kind: type[CacheEntry]) -> str:
    return str(kind.model_fields["kind"].default)

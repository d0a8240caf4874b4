"""Files of many runs, read a slice at a time."""

import json
import re
import sys
import threading
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from judge.errors import JudgeError
from judge.fileio.files import (
    DECOMPRESSION_ERRORS,
    MAX_BYTES,
    Document,
    File,
    byte_lines,
    is_compressed,
    open_bytes,
    parse_bytes,
    regular_file,
    to_text,
)
from judge.fileio.tables import check_expanded_size, open_parquet, parquet_rows
from judge.fileio.values import dig
from judge.readers.formats import opencode_store
from judge.readers.path_names import without_row_number
from judge.readers.source import Container, Slice

_SLICE_SIZES = {"lines": 4 * 2**20, "parquet": 64, "eval": 16, "store": 16}
_MAX_EXPANSION = 200
READ_ERRORS = (OSError, EOFError, ValueError, *DECOMPRESSION_ERRORS, zipfile.BadZipFile, NotImplementedError)
_cursor = threading.local()


class Item(NamedTuple):
    """One run in a file of many: its position, a label for messages, and a function that reads it."""

    position: int
    label: str
    read: Callable[[], Document]
    # Where the file, and not the run's own data, names its task.
    task_id: str | None = None


def slices(path: str, container: Container) -> list[Slice]:
    """Divide a file of many runs into ranges that workers can read separately."""
    try:
        length, step = _LENGTHS[container](path), _SLICE_SIZES[container]
    except READ_ERRORS as error:
        raise JudgeError(f"it cannot be read: {error}") from error
    return [Slice(container, start, start + step) for start in range(0, length, step)]


def read_slice(file: File, part: Slice) -> Iterator[Item]:
    """Yield the runs that start within the slice."""
    # Compressed files and Parquet cannot seek, so a worker goes on from where its last slice of the file stopped.
    known, position, pending, items = getattr(_cursor, "state", (None, 0, (), iter(())))
    _cursor.state = (None, 0, (), iter(()))
    if known != file or position > part.start or (part.container == "lines" and not is_compressed(file.path)):
        pending, items = (), _ITEMS[part.container](file.path, part.start)
    for item in chain(pending, items):
        if item.position >= part.stop:
            _cursor.state = (file, part.stop, (item,), items)
            return
        if item.position >= part.start:
            yield item


@lru_cache(maxsize=4)
def repeated_tasks(file: File, container: Container) -> frozenset[str]:
    """Return the tasks that have more than one run in the file, without parsing the runs."""
    return repeated_ids(_IDS[container](file.path))


def repeated_ids(ids: Iterable[str | None]) -> frozenset[str]:
    """Return the task ids that occur more than once, ignoring row numbers."""
    counts = Counter(without_row_number(task_id) for task_id in ids if task_id)
    return frozenset(task_id for task_id, times in counts.items() if times > 1)


def _line_ids(path: str) -> Iterator[str]:
    found = (re.search(rb'"instance_id": ?"([^"]*)"', line) for _, line in byte_lines(path, 0))
    return (to_text(match[1]) for match in found if match)


def _parquet_ids(path: str) -> list[str]:
    table = open_parquet(path)
    columns = [column for column in ("instance_id", "task_id", "id") if column in table.schema_arrow.names][:1]
    return [str(value) for column in table.read(columns=columns).columns for value in column.to_pylist()]


def _sample_ids(path: str) -> list[str]:
    with _open_archive(path) as archive:
        return [name.removeprefix("samples/").rpartition("_epoch_")[0] for name in _sample_names(archive)]


def _byte_length(path: str) -> int:
    size = Path(path).stat().st_size
    if not is_compressed(path):
        return size
    # One more than the content, for the broken line that ends a cut-off stream.
    length = 1
    with open_bytes(path) as file, suppress(EOFError):
        while chunk := file.read1(2**20):
            length += len(chunk)
            if length > max(MAX_BYTES, size * _MAX_EXPANSION):
                raise JudgeError(f"it expands to more than {_MAX_EXPANSION} times its size")
    return length


def _lines(path: str, start: int) -> Iterator[Item]:
    for position, line in byte_lines(path, start):
        if line.strip():
            yield Item(position, f"the row at byte {position}", partial(parse_bytes, line))


def _parquet_items(path: str, start: int) -> Iterator[Item]:
    for position, read in parquet_rows(path, start):
        yield Item(position, f"row {position + 1}", partial(_as_json, read))


def _as_json(read_row: Callable[[], object]) -> Document:
    return Document(json.loads(json.dumps(read_row(), default=str)))


@contextmanager
def _unpacking() -> Iterator[None]:
    """Turn any error from reading a zip archive into a `JudgeError`."""
    try:
        yield
    except Exception as error:  # Each zip module and compression has errors of its own, with no common base.
        raise JudgeError(f"it cannot be read: {error}") from error


def _member(archive: zipfile.ZipFile, name: str) -> Document:
    with _unpacking():
        content = archive.read(name)
    return parse_bytes(content)


def _open_archive(path: str) -> zipfile.ZipFile:
    # Inspect compresses with Zstandard, which `zipfile` reads only from Python 3.14.
    module = import_module("zipfile" if sys.version_info >= (3, 14) else "backports.zstd.zipfile")
    file = regular_file(path)
    with _unpacking():
        archive: zipfile.ZipFile = module.ZipFile(file)
    check_expanded_size(archive)
    return archive


def _sample_names(archive: zipfile.ZipFile) -> list[str]:
    return sorted({name for name in archive.namelist() if name.startswith("samples/") and name.endswith(".json")})


def _samples(path: str, start: int) -> Iterator[Item]:
    with _open_archive(path) as archive:
        # An evaluation that did not finish has only its opening journal entry.
        headers = [name for name in ("header.json", "_journal/start.json") if name in archive.namelist()]
        header = _member(archive, headers[0]).data if headers else {}

        def read(name: str) -> Document:
            sample, damage = _member(archive, name)
            return Document({"eval": dig(header, "eval")} | sample if isinstance(sample, dict) else sample, damage)

        for position, name in enumerate(_sample_names(archive)[start:], start):
            yield Item(position, name, partial(read, name))


def _sessions(path: str, start: int) -> Iterator[Item]:
    def read(session_id: str) -> Document:
        return Document(opencode_store.export(path, session_id))

    for position, session_id in enumerate(opencode_store.session_ids(path)[start:], start):
        yield Item(position, f"session {session_id}", partial(read, session_id), task_id=session_id)


_LENGTHS: dict[Container, Callable[[str], int]] = {
    "lines": _byte_length,
    "parquet": lambda path: open_parquet(path).metadata.num_rows,
    "eval": lambda path: len(_sample_ids(path)),
    "store": lambda path: len(opencode_store.session_ids(path)),
}
_ITEMS = {"lines": _lines, "parquet": _parquet_items, "eval": _samples, "store": _sessions}
_IDS: dict[Container, Callable[[str], Iterable[str]]] = {
    "lines": _line_ids,
    "parquet": _parquet_ids,
    "eval": _sample_ids,
    "store": opencode_store.session_ids,
}

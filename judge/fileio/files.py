"""Bytes and JSON from disk, plain or compressed, within stated limits."""

import gzip
import json
import os
import re
import sys
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import NamedTuple

from pydantic_core import from_json

from judge.errors import JudgeError
from judge.fileio import Json
from judge.fileio.values import loads

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_BYTES = 256 * 2**20
MAX_DEPTH = 200
TOO_LARGE = f"it is over the limit of {MAX_BYTES // 2**20} MiB"
TOO_DEEP = f"its JSON is nested more than {MAX_DEPTH} levels deep"
CUT_OFF = "it is cut off, and was read as far as it goes"
NOT_JSON = "it is cut off or is not JSON"
DECOMPRESSION_ERRORS = (zlib.error, zstd.ZstdError)
_CHUNK = 2**20
_GZIP, _ZSTANDARD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"


class File(NamedTuple):
    """A path with its size and times. As a cache key, it stops matching when the file changes."""

    path: str
    stamp: str

    @classmethod
    def at(cls, path: str | Path) -> "File":
        """Stamp the file as it is now. A missing file gets the stamp "absent"."""
        try:
            stat = os.stat(path)  # noqa: PTH116 - called for every file of a walk, where Path objects are the cost
        except (OSError, ValueError):
            return cls(str(path), "absent")
        return cls(str(path), f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}")


class Document(NamedTuple):
    """A file's content: parsed JSON, the rows of JSON Lines, or else text. `damage` says what was broken."""

    data: Json
    damage: str | None = None


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Put the file's name in front of any error about it."""
    try:
        yield
    except JudgeError as error:
        raise JudgeError(f"{path}: {error}") from error


def regular_file(path: str | Path) -> Path:
    """Return the path if it is a regular file; raise otherwise. Opening a pipe would block."""
    path = Path(path)
    if not path.is_file():
        raise JudgeError("it is not a file" if path.exists() else "there is no such file")
    return path


def open_bytes(path: str | Path) -> BufferedIOBase:
    """Open a file for reading bytes, and decompress it if its content is gzip or Zstandard."""
    file = regular_file(path).open("rb")
    start = file.peek(len(_ZSTANDARD))
    if not start.startswith((_GZIP, _ZSTANDARD)):
        return file
    file.close()
    return gzip.open(path) if start.startswith(_GZIP) else zstd.ZstdFile(path)


def is_compressed(path: str | Path) -> bool:
    """Return whether `open_bytes` decompresses the file, and so cannot seek in it quickly."""
    with open_bytes(path) as file:
        return isinstance(file, (gzip.GzipFile, zstd.ZstdFile))


def compress(content: bytes) -> bytes:
    """Compress the bytes quickly, with a checksum that shows any later damage."""
    setting = zstd.CompressionParameter
    return zstd.compress(content, options={setting.compression_level: 1, setting.checksum_flag: True})


def decompress(content: bytes) -> bytes:
    """Undo `compress`, or zlib, which earlier releases used. Raises one of DECOMPRESSION_ERRORS."""
    return zstd.decompress(content) if content.startswith(_ZSTANDARD) else zlib.decompress(content)


def read_start(path: str | Path, size: int) -> tuple[bytes, bool]:
    """Return up to `size` bytes of content, and whether a compressed stream broke off before its end."""
    (start,) = read_starts(path, [size])
    return start


def read_starts(path: str | Path, sizes: Iterable[int]) -> Generator[tuple[bytes, bool], None, None]:
    """Yield what `read_start` gives for each of these rising sizes, reading the file only once."""
    chunks: list[bytes] = []
    length, is_cut = 0, False
    try:
        with open_bytes(path) as file:
            for size in sizes:
                try:
                    while length < size and not is_cut and (chunk := file.read1(min(size - length, _CHUNK))):
                        chunks.append(chunk)
                        length += len(chunk)
                except EOFError:
                    is_cut = True
                yield b"".join(chunks), is_cut
    except (OSError, *DECOMPRESSION_ERRORS) as error:
        raise JudgeError(f"it cannot be read: {error}") from error


def check_size(path: str | Path) -> None:
    """Raise if the file on disk is larger than `MAX_BYTES`."""
    # A file that cannot be looked at is reported when it is opened.
    with suppress(OSError, ValueError):
        if os.path.getsize(path) > MAX_BYTES:  # noqa: PTH202 - as in `File.at`
            raise JudgeError(TOO_LARGE)


def read_bytes(path: str | Path) -> tuple[bytes, bool]:
    """Return the whole content, and whether a compressed stream broke off. Raise if it is over the size limit."""
    check_size(path)
    content, cut = read_start(path, MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise JudgeError(f"{TOO_LARGE} when expanded")
    return content, cut


def read_text(path: str | Path) -> str:
    """Return the file's text. Errors name the file."""
    with naming(path):
        return to_text(read_bytes(path)[0])


def read_json(path: str | Path) -> Json:
    """Parse a JSON file, and raise if it is damaged."""
    with naming(path):
        data, damage = parse_bytes(read_bytes(path)[0])
        if isinstance(data, str) or damage:
            raise JudgeError(NOT_JSON)
    return data


def to_text(content: bytes) -> str:
    """Decode UTF-8, UTF-16 or UTF-32, replacing bytes that are invalid."""
    return content.decode(json.detect_encoding(content), "replace")


def parse(text: str) -> Document:
    """Read JSON or JSON Lines as far as it goes."""
    text = text.removeprefix("\ufeff")
    try:
        return Document(loads(text))
    except RecursionError:
        raise JudgeError(TOO_DEEP) from None
    except ValueError as error:
        is_one_value = text.lstrip().startswith(("{", "[")) and "Extra data" not in str(error)
    if is_one_value and (start := parse_start(text)):
        return Document(start, CUT_OFF)
    return _parse_lines(text)


def parse_bytes(content: bytes) -> Document:
    """Decode the bytes and read them as `parse` does."""
    # Most files are whole and in UTF-8, and are parsed faster without being decoded.
    try:
        return Document(from_json(content, cache_strings="keys"))
    except ValueError as error:
        if not (content.startswith(b"{") and str(error).startswith("trailing characters")):
            return parse(to_text(content))
    if content.endswith((b"}", b"}\n")):
        with suppress(ValueError):
            rows = [from_json(line, cache_strings="keys") for line in BytesIO(content)]
            if all(isinstance(row, dict) for row in rows):
                return Document(rows)
    return _parse_lines(to_text(content))


def parse_start(text: str) -> Json:
    """Parse as much as there is of a JSON value that stops early. Return None if it is broken in another way."""
    try:
        # This parser refuses halves of surrogate pairs, which a cut can also leave.
        whole = re.sub(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}", r"\\ufffd", text)
        return from_json(whole.encode(errors="replace"), allow_partial=True)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise JudgeError(TOO_DEEP) from None
        return None


def _parse_lines(text: str) -> Document:
    rows: list[Json] = []
    broken = []
    lines = text.rstrip().split("\n")
    for number, line in enumerate(lines, 1):
        # Other lines are a program's own messages, which end up in a log that was captured from a terminal.
        if line.startswith("{") or (rows and line.lstrip().startswith("{")):
            try:
                rows.append(loads(line))
            except RecursionError:
                raise JudgeError(TOO_DEEP) from None
            except ValueError:
                broken.append(number)
    if not rows:
        return Document(text)
    if broken == [len(lines)]:
        return Document(rows, CUT_OFF)
    return Document(rows, f"{len(broken)} of its lines are not JSON, first line {broken[0]}" if broken else None)


def byte_lines(path: str | Path, start: int = 0) -> Iterator[tuple[int, bytes]]:
    """Yield each line that begins at or after `start`, with its position.

    A compressed stream that breaks off ends in a broken line.
    """
    with open_bytes(path) as file:
        position = start
        try:
            if start:
                file.seek(start - 1)
                position += len(file.readline(MAX_BYTES)) - 1
            while line := file.readline(MAX_BYTES):
                if len(line) == MAX_BYTES:
                    raise JudgeError(f"{TOO_LARGE} in one line")
                yield position, line
                position += len(line)
        except EOFError:
            yield position, b"{"

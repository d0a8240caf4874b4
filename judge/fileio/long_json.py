"""Long JSON files of rows or of ids, read an item at a time so that their length costs no memory."""

import io
import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from judge.errors import JudgeError, TemporaryFileError
from judge.fileio import Json, Object
from judge.fileio.files import (
    DECOMPRESSION_ERRORS,
    MAX_BYTES,
    NOT_JSON,
    TOO_DEEP,
    TOO_LARGE,
    naming,
    open_bytes,
    parse,
    parse_bytes,
    read_bytes,
    read_start,
    to_text,
)

# Rows may be JSON Lines, a list, or an object that has each under its id. `ids` is an object with lists of ids.
Layout = Literal["lines", "list", "object", "ids"]

# A file that ends within this many bytes is read whole.
LONG = 2**20
# An object with this many members is keyed by ids, and is no record with fields.
_LEAST_ROWS = 50
_CHUNK = 2**16
_DECODER = json.JSONDecoder(strict=False)
_AFTER_VALUE = re.compile(r"[ \t\r\n,:\]}]")
_NO_SPACE = re.compile(r"[^ \t\r\n]")


def long_layout(path: str) -> Layout | None:
    """Return how a long file of rows or ids is laid out. Return None for any other file, which is read whole."""
    start, _ = read_start(path, LONG)
    data = parse_bytes(start).data if len(start) == LONG else None
    if isinstance(data, list) and len(data) >= _LEAST_ROWS:
        return "list" if to_text(start).lstrip().startswith("[") else "lines"
    if not isinstance(data, dict):
        return None
    lists = [value for value in data.values() if isinstance(value, list)]
    if any(len(items) >= _LEAST_ROWS and isinstance(items[0], str) for items in lists):
        return "ids"
    return "object" if len(data) >= _LEAST_ROWS and not lists else None


class JsonParts:
    """Each row of a long file as a list or an object of one, and any other file whole. Errors name the file.

    A damaged `.jsonl` file gives the rows that are whole, and `has_lost_rows` says so once they have been read.
    """

    def __init__(self, path: str) -> None:
        self._path, self.has_lost_rows = path, False
        with naming(path):
            self.layout = long_layout(path)

    def __iter__(self) -> Iterator[Json]:
        with naming(self._path):
            if self.layout in (None, "ids"):
                yield self._whole()
                return
            with _opened(self._path) as file:
                yield from self._lines(file) if self.layout == "lines" else self._entries(_Scanner(file))

    def _whole(self) -> Json:
        content, is_cut = read_bytes(self._path)
        data, damage = parse_bytes(content)
        if isinstance(data, str) or (damage and not isinstance(data, list)):
            raise JudgeError(NOT_JSON)
        if damage or (is_cut and isinstance(data, list)):
            self._lose_rows()
        return data

    def _entries(self, scanner: "_Scanner") -> Iterator[Json]:
        if self.layout == "list":
            yield from ([row] for row in scanner.items())
        else:
            yield from ({key: scanner.value()} for key in scanner.keys())  # noqa: SIM118 - it is no dictionary
        scanner.take("")

    def _lines(self, file: io.TextIOBase) -> Iterator[Json]:
        length = 0
        try:
            while line := file.readline(MAX_BYTES):
                length = _within_limit(length + len(line))
                if line.lstrip().startswith("{"):
                    row, damage = parse(line)
                    if isinstance(row, dict) and not damage:
                        yield [row]
                    else:
                        self._lose_rows()
        except EOFError:
            self._lose_rows()

    def _lose_rows(self) -> None:
        if ".jsonl" not in Path(self._path).suffixes:
            raise JudgeError(NOT_JSON)
        self.has_lost_rows = True


def read_ids(path: str, keep: Callable[[Iterator[Json]], object]) -> Object:
    """Read a file whose layout is `ids`, with what `keep` makes of each list's items in the place of that list."""
    members = {}
    with _opened(path) as file:
        scanner = _Scanner(file)
        for key in scanner.keys():  # noqa: SIM118 - it is no dictionary
            if scanner.peek() == "[":
                items = scanner.items()
                members[key] = keep(items)
                deque(items, maxlen=0)  # Reads past the items that were not kept.
            else:
                members[key] = scanner.value()
        scanner.take("")
    return members


@contextmanager
def _opened(path: str) -> Iterator[io.TextIOBase]:
    encoding = json.detect_encoding(read_start(path, 4)[0])
    try:
        with io.TextIOWrapper(open_bytes(path), encoding, "replace", "\n") as file:  # type: ignore[type-var]
            yield file
    except TemporaryFileError:
        raise
    except RecursionError:
        raise JudgeError(TOO_DEEP) from None
    except EOFError:
        raise JudgeError(NOT_JSON) from None
    except (OSError, *DECOMPRESSION_ERRORS) as error:
        raise JudgeError(f"it cannot be read: {error}") from error


def _within_limit(length: int) -> int:
    if length > MAX_BYTES:
        raise JudgeError(TOO_LARGE)
    return length


class _Scanner:
    """Reads JSON from a file, holding little more of its text than one value's."""

    def __init__(self, file: io.TextIOBase) -> None:
        self._file, self._text, self._position, self._length = file, "", 0, 0

    def items(self) -> Iterator[Json]:
        """Yield the items of the list that comes next."""
        for _ in self._entries("[", "]"):
            yield self.value()

    def keys(self) -> Iterator[str]:
        """Yield the keys of the object that comes next. The caller reads each key's value."""
        for _ in self._entries("{", "}"):
            key = str(self.value())
            self.take(":")
            yield key

    def value(self) -> Json:
        """Return the whole value that comes next."""
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._position)
            except ValueError:
                end = len(self._text)
            # A number may go on past the text in hand, so a value is whole only once a delimiter follows it.
            if _AFTER_VALUE.match(self._text, end):
                self._position = end
                return value
            if not self._read_more():
                raise JudgeError(NOT_JSON)

    def peek(self) -> str:
        """Return the next character that is no space, or "" at the file's end."""
        while not (found := _NO_SPACE.search(self._text, self._position)):
            self._position = len(self._text)
            if not self._read_more():
                return ""
        self._position = found.start()
        return found[0]

    def take(self, mark: str) -> None:
        """Pass over this mark. Raise if something else comes next."""
        if self.peek() != mark:
            raise JudgeError(NOT_JSON)
        self._position += len(mark)

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        self.take(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self.take(",")
                yield
        self.take(closing)

    def _read_more(self) -> bool:
        """Drop what has been read, and at least double the rest. Return False at the file's end."""
        rest = self._text[self._position :]
        more = self._file.read(max(len(rest), _CHUNK))
        self._text, self._position, self._length = rest + more, 0, _within_limit(self._length + len(more))
        return bool(more)

"""JSON files that are long tables, read a row at a time so that their length costs no memory."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path

from judge.errors import JudgeError
from judge.fileio import Json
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
    read_json,
    read_start,
    to_text,
)

# A file that ends within this many bytes is read whole.
LONG = 2**20
# An object with this many members is keyed by ids, and is no record with fields.
_LEAST_ROWS = 50
_DECODER = json.JSONDecoder(strict=False)
_CHUNK = 2**16
_AFTER_VALUE = re.compile(r"[ \t\r\n,:\]}]")
_SPACE = re.compile(r"[ \t\r\n]*")


def starts_a_table(start: Json) -> bool:
    """Return whether the parsed start of a file has many rows, in a list or as the members of an object."""
    if isinstance(start, dict):
        return len(start) >= _LEAST_ROWS and not any(isinstance(value, list) for value in start.values())
    return isinstance(start, list) and len(start) >= _LEAST_ROWS


def is_long_table(path: str) -> bool:
    """Return whether `json_parts` gives the file a row at a time."""
    with naming(path):
        start, _ = read_start(path, LONG)
        return len(start) == LONG and starts_a_table(parse_bytes(start).data)


def json_parts(path: str) -> Iterator[Json]:
    """Yield each row of a long table as a list or an object of one, and any other file whole. Raises as `read_json`."""
    if not is_long_table(path):
        yield read_json(path)
        return
    with naming(path):
        start, _ = read_start(path, LONG)
        is_lines = not to_text(start).lstrip().startswith("[") and isinstance(parse_bytes(start).data, list)
        try:
            with io.TextIOWrapper(open_bytes(path), json.detect_encoding(start), "replace", "\n") as file:  # type: ignore[type-var]
                yield from _lines(file, ".jsonl" in Path(path).suffixes) if is_lines else _Scanner(file).members()
        except RecursionError:
            raise JudgeError(TOO_DEEP) from None
        except EOFError:
            raise JudgeError(NOT_JSON) from None
        except (OSError, *DECOMPRESSION_ERRORS) as error:
            raise JudgeError(f"it cannot be read: {error}") from error


def _lines(file: io.TextIOBase, skips_damage: bool) -> Iterator[Json]:
    length = 0
    while line := file.readline(MAX_BYTES):
        length = _within_limit(length + len(line))
        if line.lstrip().startswith("{"):
            row, damage = parse(line)
            if isinstance(row, dict) and not damage:
                yield [row]
            elif not skips_damage:
                raise JudgeError(NOT_JSON)


def _within_limit(length: int) -> int:
    if length > MAX_BYTES:
        raise JudgeError(TOO_LARGE)
    return length


class _Scanner:
    """Reads one list or object, holding little more of its text than one member's."""

    def __init__(self, file: io.TextIOBase) -> None:
        self._file, self._text, self._position, self._length = file, "", 0, 0

    def members(self) -> Iterator[Json]:
        closing = "]" if self._mark("[", "{") == "[" else "}"
        while True:
            value = self._value()
            if closing == "]":
                yield [value]
            else:
                self._mark(":")
                yield {str(value): self._value()}
            if self._mark(",", closing) == closing:
                self._mark("")
                return

    def _mark(self, *expected: str) -> str:
        """Take the next character that is no space, which is "" at the file's end."""
        self._skip_space()
        mark = self._text[self._position : self._position + 1]
        if mark not in expected:
            raise JudgeError(NOT_JSON)
        self._position += 1
        return mark

    def _value(self) -> Json:
        self._skip_space()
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

    def _skip_space(self) -> None:
        while True:
            space = _SPACE.match(self._text, self._position)
            self._position = space.end() if space else self._position
            if self._position < len(self._text) or not self._read_more():
                return

    def _read_more(self) -> bool:
        """Drop what has been taken, and at least double the rest. Return False at the file's end."""
        rest = self._text[self._position :]
        more = self._file.read(max(len(rest), _CHUNK))
        self._text, self._position, self._length = rest + more, 0, _within_limit(self._length + len(more))
        return bool(more)

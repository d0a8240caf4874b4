"""Reading what a command printed."""

import re
from collections.abc import Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

from judge.process.words import Words
from judge.screening import ScreenedPattern

Kind = TypeVar("Kind")

MAX_LINE_CHARS = 400
MAX_SCANNED_CHARS = 40_000

_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_VOLATILE = re.compile(
    # Looking at the first character once is much quicker than trying each alternative everywhere.
    r"(?=[\d@/spSP])(?:"
    r"0x[0-9a-fA-F]{5,}|@[0-9a-f]{6,8}\b"
    r"|\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.,+Z-]*|\b\d\d?:\d\d(?::\d\d(?:[.,]\d+)?| min)"
    r"|(?<![\d.])\d++(?:\.\d++)? ?(?:[mnµ]?s|secs?|seconds?|minutes?)\b"
    r"|/tmp/(?:tmp|pytest-of-\w+/pytest-|django_|junit)[\w-]+|(?:seed|SEED|pid|PID)[:= ]+\d+)"
)
_CUT_SHORT = ScreenedPattern(
    r"(?i)truncated|clipped|elided|omitted|output too large|showing lines \d|timed out|no new output|still running"
    r"|(?:running in|moved to)(?: the)? background|background process started|command cancelled"
)
_LINE_NUMBERS = re.compile(r"(?<=line )\d+|(?<=\w:)\[?\d+(?:[,:]\d+)?")


class Pattern(NamedTuple):
    """One row of a table of patterns. A test runs each row's example through the function that uses the table."""

    # The program that prints such a line.
    tool: str
    regex: str
    example: str
    # Text that every match holds. Where it is given, it is looked for first, which is far quicker than matching.
    hint: str = ""


def any_of(rows: Iterable[Pattern]) -> re.Pattern[str]:
    """Compile a table's rows into one pattern."""
    return re.compile("|".join(row.regex for row in rows))


def screened(rows: Iterable[Pattern]) -> ScreenedPattern:
    """Join a table's rows into one pattern that is quick to search for."""
    return ScreenedPattern("|".join(row.regex for row in rows))


class HintedRows(Generic[Kind]):
    """The rows of a table, each with its kind, picked by their hints."""

    def __init__(self, table: Mapping[Kind, Iterable[Pattern]]) -> None:
        self._rows = [(kind, row) for kind, rows in table.items() for row in rows]
        self._hints = Words(row.hint for _, row in self._rows)

    def hinted_in(self, text: str) -> list[tuple[Kind, Pattern]]:
        """Return the rows whose hint the text holds, in the table's order."""
        return [self._rows[index] for index in self._hints.found_in(text)]


def without_line_numbers(text: str) -> str:
    """Blank the line numbers in error messages, which every edit moves."""
    return _LINE_NUMBERS.sub("#", text)


def normalise_output(text: str) -> str:
    """Remove what differs between two runs of one command: timings, addresses, seeds and temporary names."""
    return " ".join(_VOLATILE.sub("#", _COLOUR.sub("", text)).split())


def plain(line: str) -> str:
    """Return the line without colour codes."""
    return _COLOUR.sub("", line).strip() if "\x1b" in line else line


def may_be_cut(output: str) -> bool:
    """Return whether an output holds a word by which a harness says that it is not all there."""
    return _CUT_SHORT.search(output) is not None


def both_ends(output: str, chars: int) -> str:
    """Return an output without what lies further than this many characters from its start and its end."""
    return output if len(output) <= 2 * chars else f"{output[:chars]}\n{output[-chars:]}"


def output_lines(output: str) -> list[str]:
    """Return the non-blank lines. The middle of a huge output is left out, since results stand at its ends."""
    lines = both_ends(output, MAX_SCANNED_CHARS // 2).splitlines()
    return [text[:MAX_LINE_CHARS] for line in lines if (text := line.strip())]

"""What the parser process is asked, and what it answers. Lines count from 1."""

from typing import NamedTuple

FILE_END = 10**15


class Stretch(NamedTuple):
    """Consecutive known lines of a file."""

    start: int
    # Without a final line break.
    text: str
    # Hunk headings that name a line above the stretch.
    headings: tuple[str, ...] = ()


class Version(NamedTuple):
    """What is known of a file before or after a patch, and the lines to place."""

    stretches: list[Stretch]
    asked: list[int]
    whole: bool


class Place(NamedTuple):
    """A symbol, the module level (no names), or a block of lines whose symbol is not known."""

    names: tuple[str, ...] = ()
    known: bool = True
    # False when the names that surround these ones were not seen.
    qualified: bool = True
    # The line that names the symbol, if it was seen; for an unknown block, its first line.
    line: int | None = None
    # The first and last line to which it can extend.
    reach: tuple[int, int] = (0, FILE_END)


class Outline(NamedTuple):
    """The place of each line that was asked for, and the complexity of those lines."""

    places: dict[int, Place]
    # Decision points and functions on the lines that were asked for.
    complexity: int

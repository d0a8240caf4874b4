"""Print to the terminal so that text from logs stays text, with the tables and sections that all commands share."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import typer
from pydantic import BaseModel
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.padding import Padding
from rich.segment import Segment
from rich.table import Column, Table
from rich.text import Text

from judge.present.marks import Phrase, Tone
from judge.present.plain_text import plain

_PIPED_WIDTH = 140
_GAP, _NARROWEST_WRAPPED = 2, 12
Cell = str | Text | Phrase
_STYLES: dict[Tone, str] = {
    "plain": "",
    "faint": "dim",
    "strong": "bold",
    "good": "green",
    "bad": "red",
    "warn": "yellow",
}


# One for each stream, so that a notice goes above the live progress line and not into it.
@cache
def console(*, stderr: bool = False) -> Console:
    """Return a console that reads no markup or emoji codes in the strings that it is given."""
    has_width = "COLUMNS" in os.environ or (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=None if has_width else _PIPED_WIDTH)


class Inert:
    """Wraps a renderable, and replaces any character in it that could control the terminal."""

    def __init__(self, renderable: RenderableType) -> None:
        self._renderable = renderable

    def __rich_console__(self, target: Console, options: ConsoleOptions) -> RenderResult:
        for line in Segment.split_lines(target.render(self._renderable, options)):
            text = Text.assemble(*((plain(segment.text), segment.style or "") for segment in line))
            # Tables pad each line to the full width, which wraps when the output is pasted somewhere narrower.
            text.rstrip()
            yield from text.render(target, end="\n")


def show(renderable: RenderableType, *, stderr: bool = False) -> None:
    """Print a command's result."""
    console(stderr=stderr).print(Inert(renderable))


def say(message: str, *, style: str | None = None) -> None:
    """Tell the user something on stderr, unwrapped so that paths can be copied."""
    console(stderr=True).print(plain(message), style=style, soft_wrap=True)


def confirm(question: str) -> None:
    """Ask before data is deleted, and abort unless the answer is yes. Without a terminal, nobody is asked."""
    if sys.stdin.isatty():
        typer.confirm(plain(question), abort=True, err=True)


def print_json(records: Iterable[BaseModel]) -> None:
    """Write JSON Lines to stdout, in ASCII so that no reader splits or reorders a line."""
    for record in records:
        sys.stdout.write(record.model_dump_json(ensure_ascii=True) + "\n")
    sys.stdout.flush()


def styled(*parts: Cell) -> Text:
    """Join pieces of text, giving each phrase the style of its tone."""
    return Text.assemble(*((part.text, _STYLES[part.tone]) if isinstance(part, Phrase) else part for part in parts))


def section(title: str, *parts: RenderableType | Phrase) -> Group:
    """Lay out a heading with the parts indented under it, or nothing if there are no parts."""
    return Group("", Text(title, "bold"), indented(*parts)) if parts else Group()


def indented(*parts: RenderableType | Phrase) -> Padding:
    """Stack the parts, two columns in."""
    stacked = Group(*(styled(part) if isinstance(part, Phrase) else part for part in parts))
    return Padding(stacked, (0, 0, 0, 2), expand=False)


def notes(lines: Iterable[str]) -> Group:
    """Lay out footnotes in faint text, each once."""
    shown = [Text(line, "dim") for line in dict.fromkeys(lines)]
    return Group("", *shown) if shown else Group()


class _Grid(Table):
    """A table that keeps the words of its first column whole, since they are names that a user must type."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        first, *others = self.columns
        names = _texts(first)
        longest_word = width_of(word for name in names for word in name.plain.split())
        others_width = sum(_least_width(column) + _GAP for column in others)
        if others_width <= options.max_width < longest_word + others_width:
            yield from self._with_names_above()
            return
        first.no_wrap = longest_word == width_of(names) and longest_word + others_width <= options.max_width
        yield from super().__rich_console__(console, options)

    def _with_names_above(self) -> Iterator[RenderableType]:
        """Yield each row's name on a line of its own, and then its other cells."""
        rows = list(zip(*map(_texts, self.columns), strict=True))
        layout = [(column.justify == "right", _least_width(column)) for column in self.columns[1:]]
        for name, *cells in rows if self.show_header else rows[1:]:
            row = Text()
            for cell, (is_right, width) in zip(cells, layout, strict=True):
                filler = " " * (width - cell.cell_len)
                row += Text.assemble(" " * _GAP, *((filler, cell) if is_right else (cell, filler)))
            yield from (name, row) if name else (row,)


def _texts(column: Column) -> list[Text]:
    """Return a column's header and then its cells."""
    return [Text(str(column.header), "dim"), *(it if isinstance(it, Text) else Text(str(it)) for it in column.cells)]


def _least_width(column: Column) -> int:
    widest = width_of(_texts(column))
    return widest if column.no_wrap else min(widest, _NARROWEST_WRAPPED)


def grid(header: Sequence[str], rows: Iterable[Sequence[Cell]], align: str) -> Table:
    """Build a table without borders.

    `align` has a character for each column: `<` for left, `>` for right, or `w` for left and wrapped. The first column
    wraps between words, and goes above the others if a word does not fit beside them.
    """
    columns = [
        Column(title, justify="right" if side == ">" else "left", no_wrap=place > 0 and side != "w", overflow="fold")
        for place, (title, side) in enumerate(zip(header, align, strict=True))
    ]
    table = _Grid(
        *columns, box=None, padding=(0, 0, 0, _GAP), pad_edge=False, show_header=any(header), header_style="dim"
    )
    for row in rows:
        table.add_row(*map(styled, row))
    return table


def width_of(cells: Iterable[Cell]) -> int:
    """Return the width of the widest line in these cells."""
    return max((cell_len(line) for cell in cells for line in styled(cell).plain.split("\n")), default=0)

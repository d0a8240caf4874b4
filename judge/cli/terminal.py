"""Everything that commands print goes through here, so that text from logs stays text."""

import re
import sys
from collections.abc import Iterable
from functools import cache

from pydantic import BaseModel
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment
from rich.text import Text

# Control characters but for the newline and tab, and the marks that reorder text.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PIPED_WIDTH = 140


# One for each stream, so that a notice goes above the live progress line and not into it.
@cache
def console(*, stderr: bool = False) -> Console:
    """A console that reads no markup or emoji codes in the strings that it is given."""
    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=_PIPED_WIDTH if piped else None)


def plain(text: str) -> str:
    """The text with each character that could drive a terminal replaced by one of the same width."""
    return _CONTROL.sub("\ufffd", text)


class Inert:
    """Any renderable, with whatever in its text could drive the terminal replaced."""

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


def print_json(records: Iterable[BaseModel]) -> None:
    """Write JSON Lines to stdout, in ASCII so that no reader splits or reorders a line."""
    for record in records:
        sys.stdout.write(record.model_dump_json(ensure_ascii=True) + "\n")
    sys.stdout.flush()

"""Sentences in pieces, so that a figure can lead to its runs and text from a log stays text."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from judge.insight.answer.quotes import Example

_QUOTE_CHARS = 110


class Piece(NamedTuple):
    """Part of a sentence. Any piece may hold a name from a log, so every front end must escape them all."""

    text: str
    # The `--where` clauses that list the runs behind it, among the tasks that the figures are of.
    where: tuple[str, ...] | None = None
    # The run that it names, and the step in it.
    run_id: str | None = None
    step: int | None = None
    # It is verbatim from a log, and has no quotation marks of its own.
    is_quote: bool = False


class Line(NamedTuple):
    """A line of an answer, under a label of a word or two."""

    label: str
    pieces: tuple[Piece, ...]

    @property
    def text(self) -> str:
        """The line as plain text, without its label."""
        return "".join(f"“{piece.text}”" if piece.is_quote else piece.text for piece in self.pieces)


def line(label: str, parts: Iterable[Piece | str]) -> Line:
    """Make a line from pieces and plain text."""
    return Line(label, tuple(Piece(part) if isinstance(part, str) else part for part in parts))


def joined(parts: Iterable[Iterable[Piece | str]], between: str) -> Iterator[Piece | str]:
    """Yield the pieces of each part, with this text between the parts."""
    for place, part in enumerate(parts):
        if place:
            yield between
        yield from part


def quoted(text: str) -> Piece:
    """Return a text from a log on one line. A long one loses its middle, since a command often ends with its point."""
    words, half = " ".join(text.split()), _QUOTE_CHARS // 2
    return Piece(words if len(words) <= _QUOTE_CHARS else f"{words[:half]}…{words[-half:]}", is_quote=True)


def example_pieces(example: Example | None) -> Iterator[Piece | str]:
    """Yield a sentence that points to a run, with its quote if it has one."""
    if example is None:
        return
    place = f"{example.run_id}, step {example.step}" if example.step else example.run_id
    run = Piece(place, run_id=example.run_id, step=example.step)
    yield from (" ", quoted(example.quote), " (", run, ")") if example.quote else (" See ", run, ".")

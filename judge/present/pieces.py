"""Sentences in pieces, so that a figure can lead to its runs and text from a log stays text."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from judge.insight.answer.quotes import Example
from judge.insight.audit.results import Counted
from judge.insight.circumstances import Explanation
from judge.insight.differences import Contrast
from judge.insight.metrics import FIGURE_METRICS, Metric
from judge.wording import counted, quantity

_QUOTE_CHARS = 110


class Compared(NamedTuple):
    """One system's side of a paired difference."""

    system: str
    peer: str
    metric: Metric
    # The peer's runs of those tasks are meant too.
    with_peer: bool = False


class Unshared(NamedTuple):
    """The tasks that one system ran and its peer did not."""

    system: str
    peer: str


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
    # For a figure that is of the tasks on which two systems were compared, in place of `where`.
    compared: Compared | None = None
    # For a figure that is of the tasks that only one of two systems ran, in place of `where`.
    unshared: Unshared | None = None
    # For a count of tasks: the list that names them.
    section: Literal["suspect-tasks", "flipping-tasks"] | None = None
    # For a count in an audit: which one it is, or else its label and level in the confusion matrix.
    counted: Counted | None = None
    cell: tuple[str, str] | None = None
    # For a count of the runs that have a warning: the key of that warning.
    warning: str | None = None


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


def cut_at(text: str, *figures: Piece) -> Iterator[Piece | str]:
    """Cut a text around these pieces, which stand in it in this order."""
    for figure in figures:
        before, _, text = text.partition(figure.text)
        yield from (before, figure)
    yield text


def quoted(text: str) -> Piece:
    """Return a text from a log on one line. A long one loses its middle, since a command often ends with its point."""
    words, half = " ".join(text.split()), _QUOTE_CHARS // 2
    return Piece(words if len(words) <= _QUOTE_CHARS else f"{words[:half]}…{words[-half:]}", is_quote=True)


def side_of(contrast: Contrast, system: str) -> Piece:
    """Return one system's value in a difference."""
    peer = contrast.b if system == contrast.a else contrast.a
    return Piece(contrast.value_text(system), compared=Compared(system, peer, contrast.difference.definition))


def shared_tasks(contrast: Contrast) -> Piece:
    """Return the count of the tasks that a difference rests on."""
    both = Compared(contrast.a, contrast.b, contrast.difference.definition, with_peer=True)
    return Piece(counted(contrast.difference.tasks, "shared task"), compared=both)


def around_figures(text: str, first: Piece, between: str, second: Piece) -> tuple[list[Piece | str], str]:
    """Cut a text at the two figures that open a bracket in it. Returns its pieces up to the second, and the rest."""
    before, found, rest = text.partition(f"({first.text}{between}{second.text}")
    return ([f"{before}(", first, between, second], rest) if found else ([], text)


def with_shares(text: str, explanations: Iterable[Explanation]) -> Iterator[Piece | str]:
    """Cut a text that holds the clauses of these explanations around their shares of runs."""
    for each in explanations:
        metric = FIGURE_METRICS[each.figure]
        own = Piece(quantity(each.share, "rate"), compared=Compared(each.system, each.other, metric))
        theirs = Piece(quantity(each.other_share, "rate"), compared=Compared(each.other, each.system, metric))
        pieces, text = around_figures(text, own, " of runs against ", theirs)
        yield from pieces
    yield text


def example_pieces(example: Example | None) -> Iterator[Piece | str]:
    """Yield a sentence that points to a run, with its quote if it has one."""
    if example is None:
        return
    place = f"{example.run_id}, step {example.step}" if example.step else example.run_id
    run = Piece(place, run_id=example.run_id, step=example.step)
    yield from (" ", quoted(example.quote), " (", run, ")") if example.quote else (" See ", run, ".")

"""The runs of one task, side by side."""

from collections.abc import Sequence

from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from judge.cli.text_parts import PROXY_NOTE, Cell, notes
from judge.insight.wording import quantity
from judge.records import Rated, Review, Verdict
from judge.records.figures import FIGURES, Figure

_MOST_LINES = 8


def task_text(of_a: Sequence[Review], of_b: Sequence[Review]) -> Group:
    """A column for each system, in which each of its attempts has a line."""
    reviews = [*of_a, *of_b]
    table = Table(
        Column(style="dim", max_width=20),
        *(Column(side[0].system, overflow="fold", ratio=1) for side in (of_a, of_b)),
        box=None,
        expand=True,
        pad_edge=False,
    )
    rows = [_rows(review) for review in reviews]
    for title in dict.fromkeys(title for row in rows for title in row):
        cells = [row.get(title, Text("unknown", "dim")) for row in rows]
        table.add_row(title, _stacked(of_a, cells[: len(of_a)]), _stacked(of_b, cells[len(of_a) :]))
    proxy = any(isinstance(verdict, Rated) and verdict.proxy for each in reviews for verdict in each.verdicts.values())
    hints = [*[PROXY_NOTE] * proxy, *(f"judge show {review.run_id}" for review in reviews)]
    return Group(Text(of_a[0].task_id, "bold"), Text(f"Judge: {of_a[0].judge}.", "dim"), "", table, notes(hints))


def _stacked(reviews: Sequence[Review], cells: Sequence[Cell]) -> Group:
    marks = [f"~{review.attempt} " if review.attempt else "" for review in reviews]
    return Group(*(Text.assemble((mark, "dim"), cell) for mark, cell in zip(marks, cells, strict=True)))


def _rows(review: Review) -> dict[str, Cell]:
    figures = {each.title: text for each in FIGURES if each.profiled and (text := _figure(each, review))}
    gold = review.patch.gold
    return {
        **figures,
        "phases": _lines([span.phase for span in review.process.timeline], " → "),
        "files": _lines(review.patch.files),
        "symbols": _lines([symbol.partition("::")[2] for symbol in review.patch.symbols]),
        **({"gold files missed": _lines(gold.missed_files)} if gold else {}),
        **{name: _verdict(verdict) for name, verdict in review.verdicts.items()},
    }


def _figure(figure: Figure, review: Review) -> str | None:
    value = figure.value(review)
    if value is None:
        return None
    if figure.unit == "rate":
        return "yes" if value else "no"
    estimated = figure.name == "cost" and review.efficiency.cost_usd is None
    return f"{value:,.0f}" if figure.unit == "count" else quantity(value, figure.unit) + " estimated" * estimated


def _lines(names: Sequence[str], between: str = "\n") -> str:
    more = [f"{len(names) - _MOST_LINES} more"] if len(names) > _MOST_LINES else []
    return between.join([*names[:_MOST_LINES], *more]) or "–"


def _verdict(verdict: Verdict) -> Text:
    if isinstance(verdict, Rated):
        return Text.assemble((verdict.level + "*" * verdict.proxy, "bold"), f": {verdict.reason}")
    return Text(verdict.status.replace("_", " "), "dim")

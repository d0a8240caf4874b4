"""Lay out a comparison for the terminal: two systems, or their runs of one task."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from judge.cli.render.answer import answer_details, opening_text
from judge.cli.render.terminal import Cell, grid, notes, section, styled
from judge.insight.compare import Comparison, TaskPair
from judge.insight.differences import Difference
from judge.present import compare as words
from judge.present.marks import PROXY_NOTE, UNKNOWN, Phrase, Tone, judges, scope
from judge.present.run import is_proxy
from judge.records import Review
from judge.wording import first_few, p_text, quantity

_MOST_TASKS = 25


def compare_text(found: Comparison, warnings: Sequence[str] = ()) -> Group:
    """Lay out two systems paired by task."""
    heading: list[RenderableType] = [
        Text.assemble(("A  ", "bold"), found.a, "\n", ("B  ", "bold"), found.b),
        Text(scope(found.judges, found.where), "dim"),
        opening_text(found, warnings),
        "",
        found.summary,
        *words.pairing(found),
        "",
        grid(["resolved by", *words.outcome_titles(found).values()], [["tasks", *_counts(found)]], "<>>>>"),
    ]
    hints = words.footnotes(found)
    if found.differing:
        hints.append(f"Add --task {found.differing[0].task_id} to see one task side by side.")
    if found.by:
        return Group(*heading, _slices(found), notes([*hints, f"--where {found.by}=VALUE gives one slice in full."]))
    return Group(
        *heading,
        "",
        _differences(found.differences),
        *(section(title, _differences(subset.differences)) for title, subset in words.subsets(found)),
        _tasks("A", [pair for pair in found.differing if pair.a > pair.b], found.repeated_attempts),
        _tasks("B", [pair for pair in found.differing if pair.a < pair.b], found.repeated_attempts),
        answer_details(found, {found.a: "A", found.b: "B"}),
        notes(hints),
    )


def task_text(of_a: Sequence[Review], of_b: Sequence[Review]) -> Group:
    """Lay out one task with a column for each system, in which each of its attempts has a line."""
    reviews = [*of_a, *of_b]
    columns = (Column(side[0].system, overflow="fold", ratio=1) for side in (of_a, of_b))
    table = Table(Column(style="dim", max_width=20), *columns, box=None, expand=True, pad_edge=False)
    rows = [words.task_rows(review) for review in reviews]
    for title in dict.fromkeys(title for row in rows for title in row):
        cells = [
            styled(Phrase(f"~{review.attempt} " if review.attempt else "", "faint"), row.get(title, UNKNOWN))
            for review, row in zip(reviews, rows, strict=True)
        ]
        table.add_row(title, Group(*cells[: len(of_a)]), Group(*cells[len(of_a) :]))
    hints = [f"judge show {review.run_id}" for review in reviews]
    if any(is_proxy(verdict) for review in reviews for verdict in review.verdicts.values()):
        hints.insert(0, PROXY_NOTE)
    by_rubric = {name: verdict.judge for review in reviews for name, verdict in review.verdicts.items()}
    return Group(Text(of_a[0].task_id, "bold"), Text(judges(by_rubric), "dim"), "", table, notes(hints))


def _counts(found: Comparison) -> list[str]:
    return [f"{getattr(found, cell):,}" for cell in words.outcome_titles(found)]


def _differences(differences: Sequence[Difference]) -> RenderableType:
    rows: list[list[Cell]] = []
    for heading, group in words.difference_groups(differences):
        rows.append([Phrase(heading, "strong")])
        for row in group:
            tone: Tone = "strong" if row.found.supported else "plain"
            faint = Phrase(row.interval, "faint"), Phrase(f"{row.found.tasks:,}", "faint")
            title, difference = Phrase(f" {row.title}", tone), Phrase(row.difference, tone)
            rows.append([title, row.a, row.b, difference, *faint, row.conclusion])
    return grid(("", "A", "B", "B − A", "interval", "tasks", ""), rows, "<>>>>><")


def _tasks(side: str, pairs: Sequence[TaskPair], repeated: bool) -> RenderableType:
    widest = sorted(pairs, key=lambda pair: -abs(pair.a - pair.b))
    names = [pair.task_id + (f" ({pair.a:.0%}, {pair.b:.0%})" if repeated else "") for pair in widest]
    title = f"Resolved more often by {side}" if repeated else f"Resolved only by {side}"
    more = ", which --json lists" if len(names) > _MOST_TASKS else ""
    return section(title, ", ".join(first_few(names, _MOST_TASKS)) + more) if pairs else Group()


def _slices(found: Comparison) -> RenderableType:
    rows = [
        [value, *_counts(part), quantity(part.rate_a, "rate"), quantity(part.rate_b, "rate"), _slice_test(part)]
        for value, part in found.slices.items()
    ]
    outcomes = [name.replace("more often", "more") for name in words.outcome_titles(found).values()]
    header = [str(found.by), *outcomes, "A", "B", ""]
    supported = [
        section(f"Supported where {found.by}={value}", _differences(shown))
        for value, part in found.slices.items()
        if (shown := [each for each in part.differences if each.supported])
    ]
    return Group("", grid(header, rows, "<>>>>>><"), *supported)


def _slice_test(part: Comparison) -> str:
    outcome = next((each for each in part.differences if each.metric == "resolved"), None)
    return p_text(outcome.corrected_p_value) if outcome else ""

"""The table of a profile: a row for each metric and a column for each system."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from judge.cli.text_parts import row_title, width_of
from judge.insight.estimates import Estimate
from judge.insight.metrics import Metric
from judge.insight.profile import Profile
from judge.insight.wording import amount, decimals_for, quantity, span
from judge.records import Rubric
from judge.records.figures import Perspective

_NARROWEST_TITLES = 15
_KEY_FIGURES = ("resolved", "cost", "steps", "extra_files", "no_check")


class Row(NamedTuple):
    title: Text
    # For each system: the value with its denominator, and its interval.
    cells: Sequence[tuple[Text, str]] = ()


def full_rows(profile: Profile) -> Iterator[Row]:
    for perspective in get_args(Perspective):
        metrics = (metric for metric in profile.metrics if metric.perspective == perspective and not metric.levels)
        if rows := [_metric_row(metric, profile) for metric in metrics if is_known(metric, profile)]:
            yield from (Row(Text(perspective.title(), "bold")), *rows)
    for rubric in profile.rubrics.values():
        yield Row(Text(rubric.name + "*" * (rubric.name in profile.proxies), "bold"))
        yield from _level_rows(rubric, profile)
        for metric in profile.metrics:
            if metric.name == rubric.name and len(metric.levels) > 1 and is_known(metric, profile):
                yield _metric_row(metric, profile)._replace(title=Text(row_title(metric)))


def key_rows(profile: Profile) -> Iterator[Row]:
    yield Row(Text("tasks"), [(Text(f"{system.tasks:,}"), "") for system in profile.systems])
    for metric in profile.metrics:
        if (metric.name in _KEY_FIGURES or metric.levels) and is_known(metric, profile):
            yield _metric_row(metric, profile)


def is_known(metric: Metric, profile: Profile) -> bool:
    return any(system.estimates[metric.name].runs for system in profile.systems)


def _metric_row(metric: Metric, profile: Profile) -> Row:
    return Row(
        Text(metric.title + "*" * metric.proxy),
        [_cell(metric, system.estimates[metric.name]) for system in profile.systems],
    )


def _rate_cell(found: Estimate) -> tuple[Text, str]:
    if found.value is None:
        return _absent(found), ""
    share = quantity(found.value, "rate", decimals_for(found.interval))
    value = Text.assemble(share, (f" {_count(found.count or 0)}/{_count(found.runs)}", "dim"))
    return value, span(found.interval, "rate") + "†" * bool(found.unknown)


def _absent(found: Estimate) -> Text:
    return Text("unknown" if found.unknown and not found.runs else "–", "dim")


def _cell(metric: Metric, found: Estimate) -> tuple[Text, str]:
    if metric.unit == "rate":
        return _rate_cell(found)
    if found.value is None:
        return _absent(found), ""
    value = "~" * bool(found.estimated) + quantity(found.value, metric.unit)
    known = f" n={_count(found.runs)}" if found.unknown else ""
    return Text.assemble(value, (known, "dim")), span(found.interval, metric.unit)


def _count(number: int) -> str:
    return str(number) if number < 100_000 else amount(number)


def _level_rows(rubric: Rubric, profile: Profile) -> Iterator[Row]:
    spreads = [system.distributions[rubric.name] for system in profile.systems]
    rated = any(spread.rated for spread in spreads)
    for level in rubric.level_names if rated else ():
        shares = [spread.levels[level] for spread in spreads]
        # Only the flagged share has its interval shown: here if it is one level, else in a row of its own.
        flagged = (level,) == rubric.problem_levels
        yield Row(Text(f" {level}"), [_rate_cell(share) if flagged else (_share(share), "") for share in shares])
    missing = {
        "unscored": [spread.unscored for spread in spreads],
        "not asked": [spread.not_asked for spread in spreads],
        "not applicable": [] if rated and rubric.applies_to != "all" else [each.not_applicable for each in spreads],
    }
    for title, counts in missing.items():
        if any(counts):
            yield Row(Text(f" {title}", "yellow"), [(Text(f"{count:,}", "yellow"), "") for count in counts])


def _share(share: Estimate) -> Text:
    return Text("0%", "dim") if share.runs and not share.count else _rate_cell(share)[0]


def systems_table(rows: Sequence[Row], headers: Sequence[str], width: int) -> RenderableType:
    """Each interval beside its value if there is room, else below it. Systems that do not fit go in another table."""
    titles = width_of(row.title for row in rows)
    beside = _columns(rows, headers, "  ")
    if titles + sum(width_of(column) + 3 for column in beside) <= width:
        return Group("", _table(rows, beside, width))
    tables: list[list[list[Text]]] = [[]]
    for column in _columns(rows, headers, "\n"):
        if tables[-1] and _NARROWEST_TITLES + sum(width_of(each) + 1 for each in [*tables[-1], column]) > width:
            tables.append([])
        tables[-1].append(column)
    return Group(*(part for columns in tables for part in ("", _table(rows, columns, width))))


def _columns(rows: Sequence[Row], headers: Sequence[str], between: str) -> list[list[Text]]:
    """A section's title has the headers beside it, since the table is longer than a screen."""
    columns = []
    for place, header in enumerate(headers):
        cells = [row.cells[place] if row.cells else (Text(header, "bold"), "") for row in rows]
        values = width_of(value for value, interval in cells if interval) if between != "\n" else 0
        columns.append(
            [
                Text.assemble(value, " " * (values - len(value)), between, (interval, "dim")) if interval else value
                for value, interval in cells
            ]
        )
    return columns


def _table(rows: Sequence[Row], columns: Sequence[Sequence[Text]], width: int) -> Table:
    gap = min(3, max(1, (width - sum(map(width_of, columns)) - _NARROWEST_TITLES) // len(columns)))
    table = Table.grid(Column(overflow="fold"), *(Column(no_wrap=True) for _ in columns), padding=(0, gap, 0, 0))
    for place, row in enumerate(rows):
        if place and not row.cells:
            table.add_row()
        table.add_row(row.title, *(column[place] for column in columns))
    return table

"""Lay out a profile for the terminal: a row for each metric and a column for each system."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from judge.cli.render.answer import answer_details, opening_text
from judge.cli.render.terminal import Cell, grid, indented, notes, section, styled, width_of
from judge.insight.profile import Profile
from judge.insight.traits import Trait
from judge.present import profile as words
from judge.present.marks import Phrase, scope

_NARROWEST_TITLES = 15
# A name up to this long heads its column; otherwise a letter does.
_SHORT_NAME = 12
_MARKS = {True: Text("+", "green"), False: Text("−", "red"), None: Text("·")}


def profile_text(profile: Profile, width: int, warnings: Sequence[str] = ()) -> Group:
    """Lay out a profile in this many columns."""
    names = [system.system for system in profile.systems]
    short = all(len(name) <= _SHORT_NAME for name in names)
    headers = {name: name if short else _letter(place) for place, name in enumerate(names)}
    parts: list[RenderableType] = [
        profile_opening(profile, warnings),
        "",
        *(Text(caution, "yellow") for caution in words.cautions(profile)),
        _systems(profile, headers),
    ]
    hints = list(words.footnotes(profile))
    if profile.by:
        parts += [_slice(f"{profile.by}={value}", part, headers, width) for value, part in profile.slices.items()]
        parts += [_traits(part, width, f" where {profile.by}={value}") for value, part in profile.slices.items()]
        hints.append(f"--where {profile.by}=VALUE gives one slice in full.")
    else:
        if rows := list(words.full_rows(profile)):
            parts += ["", _systems_table(rows, list(headers.values()), width)]
        parts += [_flipping(profile), answer_details(profile, headers), _traits(profile, width)]
    return Group(*parts, notes(hints))


def profile_opening(profile: Profile, warnings: Sequence[str] = ()) -> Group:
    """Lay out what a profile is of, and its answer."""
    title, judges = Text(words.headline(profile), "bold"), Text(scope(profile.judges, profile.where), "dim")
    return Group(title, judges, opening_text(profile, warnings))


def _slice(title: str, part: Profile, headers: Mapping[str, str], width: int) -> RenderableType:
    """Lay out a slice's chief metrics, for the systems that have a run in it."""
    present = part.model_copy(update={"systems": tuple(system for system in part.systems if system.runs)})
    rows = [words.ProfileRow(Phrase("")), *words.key_rows(present)]
    return Group("", Text(title, "bold"), _systems_table(rows, [headers[it.system] for it in present.systems], width))


def _flipping(profile: Profile) -> RenderableType:
    rows = [[system.system, tasks] for system in profile.systems if (tasks := words.flipping_tasks(system))]
    return section("Tasks that only some attempts resolved", grid(["", ""], rows, "<w")) if rows else Group()


def _cell(cell: words.EstimateCell) -> tuple[Text, str]:
    return styled(cell.value, Phrase(f" {cell.runs}" if cell.runs else "", "faint")), cell.interval


def _systems_table(rows: Sequence[words.ProfileRow], headers: Sequence[str], width: int) -> RenderableType:
    """Lay out the metrics with a column for each system.

    An interval goes beside its value if it fits, and otherwise below. Systems that do not fit go in another table.
    """
    titles = width_of(row.title for row in rows)
    beside = _columns(rows, headers, "  ")
    if titles + sum(width_of(column) + 3 for column in beside) <= width:
        return _table(rows, beside, width)
    tables: list[list[list[Text]]] = [[]]
    for column in _columns(rows, headers, "\n"):
        if tables[-1] and _titles_width(rows) + sum(width_of(each) + 1 for each in [*tables[-1], column]) > width:
            tables.append([])
        tables[-1].append(column)
    parts: list[RenderableType] = [part for columns in tables for part in ("", _table(rows, columns, width))]
    return Group(*parts[1:])


def _titles_width(rows: Sequence[words.ProfileRow]) -> int:
    """Return the least width for the titles, which breaks no rubric's or level's name."""
    return max(_NARROWEST_TITLES, 1 + width_of(word for row in rows for word in row.title.text.split()))


def _columns(rows: Sequence[words.ProfileRow], headers: Sequence[str], between: str) -> list[list[Text]]:
    """Build each system's column. Its header is repeated at every heading, since the table is longer than a screen."""
    columns = []
    for place, header in enumerate(headers):
        cells = [_cell(row.cells[place]) if row.cells else (Text(header, "bold"), "") for row in rows]
        values = width_of(value for value, interval in cells if interval) if between != "\n" else 0
        column = []
        for value, interval in cells:
            padding = " " * (values - len(value))
            column.append(Text.assemble(value, padding, between, (interval, "dim")) if interval else value)
        columns.append(column)
    return columns


def _table(rows: Sequence[words.ProfileRow], columns: Sequence[Sequence[Text]], width: int) -> Table:
    gap = min(3, max(1, (width - sum(map(width_of, columns)) - _titles_width(rows)) // len(columns)))
    table = Table.grid(Column(overflow="fold"), *(Column(no_wrap=True) for _ in columns), padding=(0, gap, 0, 0))
    for place, row in enumerate(rows):
        if place and not row.cells:
            table.add_row()
        table.add_row(styled(row.title), *(column[place] for column in columns))
    return table


def _letter(place: int) -> str:
    return ascii_uppercase[place % 26] + str(place // 26 or "")


def _systems(profile: Profile, headers: Mapping[str, str]) -> RenderableType:
    """List the systems, each with its dropped tasks or, if they are unpaired, the tasks it shares with each other."""
    shared = {frozenset((pair.a, pair.b)): f"{pair.tasks:,}" for pair in profile.overlap}
    has_overlap = any(pair.tasks for pair in profile.overlap)
    rows: list[list[Cell]] = []
    for system in profile.systems:
        name = system.system
        overlap = [shared.get(frozenset((name, other)), "·") for other in headers]
        title = Text.assemble((f"{headers[name]}  " if headers[name] != name else "", "bold"), name)
        pairing = [f"{system.dropped_tasks:,}"] if profile.paired else ["", *overlap] if has_overlap else []
        rows.append([title, f"{system.runs:,}", f"{system.tasks:,}", *pairing])
    extra = ["tasks dropped"] if profile.paired else ["shared with", *headers.values()] if has_overlap else []
    return grid(["system", "runs", "tasks", *extra], rows, "<>>" + ">" * len(extra))


def _traits(profile: Profile, width: int, place: str = "") -> RenderableType:
    parts: list[RenderableType] = []
    for system in profile.systems:
        if system.traits:
            table = grid(["", ""], ([_MARKS[trait.good], _trait(trait, width - 7)] for trait in system.traits), "<w")
            parts += [Text(system.system, "bold"), indented(table)]
        elif not place and any(pair.tasks and system.system in (pair.a, pair.b) for pair in profile.overlap):
            parts += [Text(system.system, "bold"), indented(Text(words.NO_TRAITS, "dim"))]
    return section(f"What sets each system apart{place}", *parts)


def _trait(trait: Trait, width: int) -> Text:
    fitting = max(1, (width - len("See")) // (max(map(len, trait.examples), default=0) + 2))
    lines = [*trait.caveats, f"See {', '.join(trait.examples[:fitting])}"]
    return Text.assemble(trait.sentence, *((f"\n{line}", "dim") for line in lines))

"""The menus and chips that filter runs, and how each changes the clauses that the reader already has."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from judge.insight.run_table import SLICE_FIELDS
from judge.records.findings import FINDING_TYPES
from judge.study import ChosenJudge, Study, system_names
from judge.study.queries import field_values

PRESETS = {
    "Resolved, never checked": ("resolved=true", "no_check=true"),
    "Broke passing tests": ("broke_tests=true",),
    "Cut off": ("cut_off=true",),
    "Empty patch": ("empty_patch=true",),
    "Environment trouble": ("environment_trouble=true",),
}
_MOST_NAMED = 2


class Menu(NamedTuple):
    """A menu for one field: the title of each clause that it offers, and the clause that is chosen."""

    field: str
    options: dict[str, str]
    chosen: str | None


class Filters(NamedTuple):
    """A form's menus, and the chosen clauses that none of them can show."""

    menus: list[Menu]
    others: list[str]


class Chip(NamedTuple):
    """A common filter, with the clauses that a click on it leaves."""

    title: str
    is_on: bool
    where: tuple[str, ...]


def slice_choices(study: Study) -> dict[str, list[str]]:
    """Return the values of each field that runs can be sliced by, if it has more than one."""
    return {field: values for field, values in field_values(study, SLICE_FIELDS).items() if len(values) > 1}


def run_choices(study: Study, judge: ChosenJudge) -> dict[str, list[str]]:
    """Return the values of each field that the list of runs has a menu for."""
    choices = {"system": system_names(study), "resolved": ["true", "false", "unknown"], **slice_choices(study)}
    choices |= {name: [*rubric.level_names, "undetermined", "unscored"] for name, rubric in judge.rubrics.items()}
    groups = dict.fromkeys(each.group for each in FINDING_TYPES.values())
    return choices | {"finding": [*groups, *FINDING_TYPES]}


def slice_clauses(where: Iterable[str]) -> list[str]:
    """Return the clauses that choose a slice of the study, such as a benchmark."""
    return [clause for clause in where if _field(clause) in SLICE_FIELDS]


def filters_of(choices: Mapping[str, Sequence[str]], where: Sequence[str]) -> Filters:
    """Lay the clauses out as menus. Several values of a field become one option, so that another replaces them all."""
    menus = []
    for field, values in choices.items():
        options = {f"{field}={value}": value for value in values}
        chosen = None
        if picked := _values(field, where):
            chosen = f"{field}={'|'.join(picked)}"
            title = " or ".join(picked) if len(picked) <= _MOST_NAMED else f"any of {len(picked)}"
            options = options if chosen in options else {chosen: title} | options
        menus.append(Menu(field, options, chosen))
    return Filters(menus, [clause for clause in where if _field(clause) not in choices])


def presets_of(judge: ChosenJudge) -> dict[str, tuple[str, ...]]:
    """Return the clauses of each common filter, by its title."""
    flagged = {name: rubric.problem_levels for name, rubric in judge.rubrics.items() if rubric.good}
    return PRESETS | {f"Flagged: {name}": (f"{name}={'|'.join(levels)}",) for name, levels in flagged.items()}


def chips_of(judge: ChosenJudge, where: Sequence[str]) -> list[Chip]:
    """Return the common filters. Each changes only its own fields, and keeps every other clause."""
    chips = []
    for title, clauses in presets_of(judge).items():
        fields = [_field(clause) for clause in clauses]
        is_on = all(set() < set(_values(field, where)) <= set(_values(field, clauses)) for field in fields)
        others = tuple(clause for clause in where if _field(clause) not in fields)
        chips.append(Chip(title, is_on, others if is_on else (*others, *clauses)))
    return chips


def _field(clause: str) -> str:
    # A clause with another operator, such as `system!=a`, is of no menu's field.
    return clause.partition("=")[0]


def _values(field: str, where: Iterable[str]) -> list[str]:
    listed = (clause.partition("=")[2].split("|") for clause in where if _field(clause) == field)
    return list(dict.fromkeys(value for values in listed for value in values))

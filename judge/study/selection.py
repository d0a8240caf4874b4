"""Which runs a command, request or page is about: `--where` parsed, and turned into SQL."""

import json
import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from judge.errors import JudgeError
from judge.records.figures import FIGURES, FINDING_PREFIX
from judge.records.findings import FINDING_TYPES, kinds_in
from judge.study.judges import ChosenJudge

_EXACT_FIELDS = ("system", "task_id", "run_id", "attempt", "task_key")
TASK_FIELDS = ("benchmark", "repository", "language", "difficulty")
TEXT_FIELDS = (
    *_EXACT_FIELDS,
    *TASK_FIELDS,
    "format",
    "model",
    "ended_by",
    "project",
    "started_at",
    "week",
    "harness_version",
)
_UNKNOWN = ("null", "unknown")
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_STATUSES = ("undetermined", "unscored", "not_applicable")

# The verdicts `v` that stand on a row of `runs`: those of a judge that saw the run as it is now.
STANDING_VERDICTS = "verdicts v WHERE v.run_id = runs.run_id AND v.inputs_hash = runs.inputs_hash"

_SEARCH = (
    "run_id || ' ' || coalesce(repository, '') || ' ' || coalesce(model, '') || ' ' ||"
    " (SELECT changed FROM run_details d INDEXED BY changed_code WHERE d.run_id = runs.run_id) LIKE ? ESCAPE '^'"
)
_MOST_TERMS, _LONGEST_SEARCH = 200, 400

Parameter = str | float | None


@dataclass(frozen=True)
class Condition:
    """A piece of SQL with its parameters. Nothing that the user typed is in the SQL itself."""

    sql: str
    parameters: tuple[Parameter, ...]


class Clause(NamedTuple):
    """One `FIELD=VALUE`. A run matches if the field has any of the values."""

    field: str
    values: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        field, equals, value = text.partition("=")
        if not equals:
            raise JudgeError(f"--where {text}: write it as FIELD=VALUE, such as resolved=false")
        return cls(field.strip().lower(), tuple(choice.strip() for choice in value.split("|")))


@dataclass(frozen=True)
class Selection:
    """A description of which runs to take. A run must match every field that is set."""

    where: Sequence[str] = ()
    # Words to find in a run's id, repository, model, or changed files and symbols.
    search: str = ""
    # Only the tasks of which each of these systems has a run that matches `shared_where`.
    shared: Sequence[str] = ()
    shared_where: Sequence[str] = ()
    # Figures that must be known, as they are for the runs behind a mean.
    known: Sequence[str] = ()
    systems: Collection[str] | None = None
    run_ids: Collection[str] | None = None
    task_ids: Collection[str] | None = None
    task_keys: Collection[str] | None = None

    def condition(self, judge: ChosenJudge) -> Condition:
        """Return the selection as a condition on the `runs` table."""
        parts = [_where(self.where, judge), *(Condition(_SEARCH, (_holding(word),)) for word in self.search.split())]
        parts += [_has_value(figure, judge) for figure in set(self.known)]
        counted = _where(self.shared_where, judge)
        has_run = f"task_key IN (SELECT task_key FROM runs WHERE system = ? AND {counted.sql})"
        parts += [Condition(has_run, (system, *counted.parameters)) for system in self.shared]
        listed = {"system": self.systems, "run_id": self.run_ids, "task_id": self.task_ids, "task_key": self.task_keys}
        parts += [_among(field, ids) for field, ids in listed.items() if ids is not None]
        return _joined(" AND ", parts)

    def check_size(self) -> None:
        """Refuse a selection that is large enough to stall a service."""
        if len(self.search) > _LONGEST_SEARCH:
            raise JudgeError(f"a search may hold at most {_LONGEST_SEARCH} characters")
        values = sum(len(Clause.parse(text).values) for text in (*self.where, *self.shared_where))
        if values + len(self.known) + len(self.shared) > _MOST_TERMS:
            raise JudgeError(f"a filter may hold at most {_MOST_TERMS} values")


EVERY_RUN = Selection()


def fields_of(where: Iterable[str]) -> list[str]:
    """List the fields that these clauses filter on, each once."""
    return list(dict.fromkeys(Clause.parse(text).field for text in where))


def without_fields(where: Iterable[str], fields: Collection[str]) -> tuple[str, ...]:
    """Return the clauses that are on none of these fields."""
    return tuple(text for text in where if Clause.parse(text).field not in fields)


def narrowed(where: Sequence[str], *clauses: str) -> tuple[str, ...]:
    """Add clauses to `where`. Clauses on one field are alternatives, so earlier ones on their fields are dropped."""
    return *without_fields(where, fields_of(clauses)), *clauses


def _where(where: Sequence[str], judge: ChosenJudge) -> Condition:
    """Turn clauses into SQL. Every field must match, with any one of its values (`a|b`, or the field repeated)."""
    matches: dict[str, list[Condition]] = {}
    for field, values in map(Clause.parse, where):
        matches.setdefault(field, []).extend(_match(field, value, judge) for value in values)
    return _joined(" AND ", [_joined(" OR ", alternatives) for alternatives in matches.values()])


def _joined(operator: str, parts: list[Condition]) -> Condition:
    sql = operator.join(part.sql for part in parts) or "1"
    return Condition(f"({sql})", tuple(parameter for part in parts for parameter in part.parameters))


def field_value(field: str, judge: ChosenJudge) -> Condition:
    """Return the SQL for a run's value of a field, which is null where it is unknown.

    A rubric's value is its level, or else its verdict's status. Raises JudgeError if there is no such field.
    """
    if field in TEXT_FIELDS:
        return Condition(f"runs.{field}", ())
    if field in judge.rubrics:
        return Condition(
            f"(SELECT coalesce(v.level, v.status) FROM {STANDING_VERDICTS}"
            " AND v.judge = ? AND v.rubric = ? AND v.version = ? AND v.served IN ('', coalesce(?, v.served)))",
            (judge.by_rubric.get(field), field, judge.versions[field], judge.served.get(field)),
        )
    figures = [figure.name for figure in FIGURES]
    if field in figures:
        # Quoted, because a name may hold a dot.
        return Condition(f"""json_extract(runs.figures, '$."{field}"')""", ())
    named = [name for name in figures if not name.startswith(FINDING_PREFIX)]
    fields = ", ".join([*TEXT_FIELDS, *judge.rubrics, *named, "finding", f"{FINDING_PREFIX}KIND"])
    raise JudgeError(f"there is no such field as {field}. The fields are {fields}")


def _match(field: str, value: str, judge: ChosenJudge) -> Condition:
    if field in TEXT_FIELDS:
        return _match_text(field, value)
    if field == "finding":
        return _match_finding(value, judge)
    held = field_value(field, judge)
    wanted: Parameter
    if field in judge.rubrics:
        wanted = _level(field, value, judge)
    else:
        wanted = None if value.lower() in _UNKNOWN else _number(field, value)
    return Condition(f"{held.sql} IS ?", (*held.parameters, wanted))


def _match_finding(value: str, judge: ChosenJudge) -> Condition:
    """Match the runs with a finding of this kind, or of any kind in this group."""
    name = value.lower().replace(" ", "_")
    kinds = (name,) if name in FINDING_TYPES else kinds_in(name)
    if not kinds:
        groups = ", ".join(dict.fromkeys(each.group for each in FINDING_TYPES.values()))
        raise JudgeError(f"--where finding={value}: the kinds are {', '.join(FINDING_TYPES)}, in the groups {groups}")
    return _joined(" OR ", [_match(FINDING_PREFIX + kind, "true", judge) for kind in kinds])


def _match_text(field: str, value: str) -> Condition:
    # Names and ids that differ in case are different; `language=Python` is just how people type.
    equals = f"{field} = ? COLLATE {'BINARY' if field in _EXACT_FIELDS else 'NOCASE'}"
    if value.lower() in _UNKNOWN:
        return Condition(f"(runs.{equals} OR runs.{field} IS NULL)", (value,))
    if field not in TASK_FIELDS:
        return Condition(f"runs.{equals}", (value,))
    # What one system's logs say of a task holds for the others' runs of it, which must stay paired.
    elsewhere = f"runs.{field} IS NULL AND runs.task_key IN (SELECT task_key FROM runs WHERE {equals})"
    return Condition(f"(runs.{equals} OR ({elsewhere}))", (value, value))


def _level(rubric: str, value: str, judge: ChosenJudge) -> str:
    choices = {name.lower(): name for name in (*judge.rubrics[rubric].level_names, *_STATUSES)}
    level = choices.get(value.lower()) or choices.get(value.lower().replace(" ", "_"))
    if level is None:
        raise JudgeError(f"--where {rubric}={value}: the levels are {', '.join(choices.values())}")
    return level


def _number(field: str, value: str) -> float:
    try:
        number = _TRUTH[value.lower()] if value.lower() in _TRUTH else float(value)
    except ValueError:
        number = math.nan
    # SQLite would take NaN for null, and so match the unknown values.
    if math.isnan(number):
        raise JudgeError(f"--where {field}={value}: give a number, true, false or unknown")
    return number


def _has_value(figure: str, judge: ChosenJudge) -> Condition:
    unknown = _where([f"{figure}=unknown"], judge)
    return Condition(f"NOT {unknown.sql}", unknown.parameters)


def _among(field: str, ids: Collection[str]) -> Condition:
    return Condition(f"{field} IN (SELECT value FROM json_each(?))", (json.dumps(list(ids)),))


def _holding(word: str) -> str:
    """Return a LIKE pattern for any text that contains the word."""
    return "%" + word.replace("^", "^^").replace("%", "^%").replace("_", "^_") + "%"

"""Which runs a command, request or page is about: `--where` parsed, and turned into SQL."""

import json
import math
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple, Self

from judge.errors import JudgeError
from judge.records import Rubric
from judge.records.columns import Column, columns_for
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
_ORDERS = ("<", "<=", ">", ">=")
_OPERATOR = re.compile("[!<>=]=|[<>=]")
_START_OF_A_TIME = re.compile(r"\d{4}(-\d\d(-\d\d([T ]\d\d(:\d\d(:\d\dZ?)?)?)?)?)?")

# The verdicts `v` that stand on a row of `runs`: those of a judge that saw the run as it is now.
STANDING_VERDICTS = "verdicts v WHERE v.run_id = runs.run_id AND v.inputs_hash = runs.inputs_hash"

_SEARCH = (
    "run_id || ' ' || coalesce(repository, '') || ' ' || coalesce(model, '') || ' ' ||"
    " (SELECT changed FROM run_details d INDEXED BY changed_code WHERE d.run_id = runs.run_id) LIKE ? ESCAPE '^'"
)
_MOST_TERMS, _MOST_IN_REVIEWS, _LONGEST_SEARCH = 200, 10, 400

Parameter = str | float | None


@dataclass(frozen=True)
class Condition:
    """A piece of SQL with its parameters. Nothing that the user typed is in the SQL itself."""

    sql: str
    parameters: tuple[Parameter, ...]


class Clause(NamedTuple):
    """One comparison, such as `steps>50`. With `=` the field has any of the values, and with `!=` none of them."""

    field: str
    values: tuple[str, ...]
    operator: str = "="

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _OPERATOR.search(text)
        if not found:
            raise JudgeError(
                f"--where {text}: write it as FIELD=VALUE, such as resolved=false. The other comparisons are "
                "!=, <, >, <= and >=, which need quotes in a shell: 'steps>50'"
            )
        values = tuple(choice.strip() for choice in text[found.end() :].split("|"))
        if found.group() in _ORDERS and len(values) > 1:
            raise JudgeError(f"--where {text}: {found.group()} takes one value")
        return cls(text[: found.start()].strip().lower(), values, found.group().replace("==", "="))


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
        return joined("AND", parts)

    def check_size(self) -> None:
        """Refuse a selection that is large enough to stall a service."""
        if len(self.search) > _LONGEST_SEARCH:
            raise JudgeError(f"a search may hold at most {_LONGEST_SEARCH} characters")
        clauses = [Clause.parse(text) for text in (*self.where, *self.shared_where)]
        if sum(len(clause.values) for clause in clauses) + len(self.known) + len(self.shared) > _MOST_TERMS:
            raise JudgeError(f"a filter may hold at most {_MOST_TERMS} values")
        # Each of these has SQLite parse every run's review.
        in_reviews = columns_for(()).keys() - {*TEXT_FIELDS, *(figure.name for figure in FIGURES)}
        if sum(len(clause.values) for clause in clauses if clause.field in in_reviews) > _MOST_IN_REVIEWS:
            raise JudgeError(f"a filter may hold at most {_MOST_IN_REVIEWS} values of fields that are not figures")


EVERY_RUN = Selection()


def fields_of(where: Iterable[str]) -> list[str]:
    """List the fields that these clauses filter on, each once."""
    return list(dict.fromkeys(Clause.parse(text).field for text in where))


def without_fields(where: Iterable[str], fields: Collection[str]) -> tuple[str, ...]:
    """Return the clauses that are on none of these fields."""
    return tuple(text for text in where if Clause.parse(text).field not in fields)


def narrowed(where: Sequence[str], *clauses: str) -> tuple[str, ...]:
    """Add clauses to `where`. Those with `=` on one field are alternatives, so they replace the earlier such ones."""
    replaced = {(clause.field, "=") for clause in map(Clause.parse, clauses) if clause.operator == "="}
    kept = (text for text in where if ((clause := Clause.parse(text)).field, clause.operator) not in replaced)
    return *kept, *clauses


def joined(operator: str, parts: list[Condition]) -> Condition:
    """Join conditions with AND or OR. No conditions at all are always true."""
    sql = f" {operator} ".join(part.sql for part in parts) or "1"
    return Condition(f"({sql})", tuple(parameter for part in parts for parameter in part.parameters))


def _where(where: Sequence[str], judge: ChosenJudge) -> Condition:
    """Turn clauses into SQL. All must hold, except that any one of a field's `=` values will do."""
    alternatives: dict[str, list[Condition]] = {}
    comparisons: list[Condition] = []
    for field, values, operator in map(Clause.parse, where):
        tests = [_match(field, operator, value, judge) for value in values]
        (alternatives.setdefault(field, []) if operator == "=" else comparisons).extend(tests)
    return joined("AND", [*(joined("OR", tests) for tests in alternatives.values()), *comparisons])


def field_value(field: str, judge: ChosenJudge) -> Condition:
    """Return the SQL for a run's value of a field, which is null where it is unknown.

    A rubric's value is its level, or else its verdict's status. Raises JudgeError if there is no such field.
    """
    return _value(_column(field, judge), judge)


def _column(field: str, judge: ChosenJudge) -> Column:
    if field in TEXT_FIELDS:
        return Column("summary", (field,), str)
    if field in judge.rubrics:
        return Column("verdict", (field, "level"), str)
    # A figure is quicker to reach than the same number in the review.
    if any(figure.name == field for figure in FIGURES):
        return Column("figure", (field,), float)
    columns = columns_for(judge.rubrics)
    if field in columns:
        return columns[field]
    named = [name for name, column in columns.items() if column.source != "verdict"]
    fields = [*judge.rubrics, *(name for name in named if not name.startswith(FINDING_PREFIX)), "finding"]
    alike = get_close_matches(field, fields, n=1)
    hint = f" Did you mean {alike[0]}?" if alike else ""
    raise JudgeError(
        f"there is no such field as {field}.{hint} The fields are {', '.join(fields)}, {FINDING_PREFIX}KIND, and a "
        "rubric's name followed by _status, _proxy, _rubric_version, _reason, _error or _judge"
    )


def _value(column: Column, judge: ChosenJudge) -> Condition:
    """Return the SQL for a column. Its path is one of our own names, never one that a user typed."""
    name = column.path[-1]
    if column.source == "summary":
        return Condition(f"runs.{name}", ())
    if column.source == "figure":
        # Quoted, because a name may hold a dot.
        return Condition(f"""json_extract(runs.figures, '$."{name}"')""", ())
    if column.source == "verdict":
        rubric = column.path[0]
        held = "coalesce(v.level, v.status)" if name == "level" else f"json_extract(v.body, '$.{name}')"
        return Condition(
            f"(SELECT {held} FROM {STANDING_VERDICTS}"
            " AND v.judge = ? AND v.rubric = ? AND v.version = ? AND v.served IN ('', coalesce(?, v.served)))",
            (judge.by_rubric.get(rubric), rubric, judge.versions[rubric], judge.served.get(rubric)),
        )
    # A stored review gets these two only when it is read.
    if column.path == ("judge",):
        return Condition("?", (judge.name,))
    if column.path == ("outdated",):
        return Condition("(runs.measured_by IS NULL)", ())
    in_review = f"json_extract(d.review, '$.{'.'.join(column.path)}')"
    return Condition(f"(SELECT {in_review} FROM run_details d WHERE d.run_id = runs.run_id)", ())


def _match(field: str, operator: str, value: str, judge: ChosenJudge) -> Condition:
    """Return the SQL of one comparison. An unknown value matches only `=unknown`: it is never unequal, less or more."""
    clause = f"--where {field}{operator}{value}"
    if field == "finding":
        _refuse_order(clause, operator)
        tests = [_match(FINDING_PREFIX + kind, operator, "true", judge) for kind in _finding_kinds(clause, value)]
        return joined("OR" if operator == "=" else "AND", tests)
    column = _column(field, judge)
    held = _value(column, judge)
    if column.source == "verdict" and column.path[-1] == "level":
        return _match_level(clause, held, operator, value, judge.rubrics[column.path[0]])
    if column.is_list:
        return _match_list(clause, held, operator, value)
    if value.lower() in _UNKNOWN:
        _refuse_order(clause, operator)
        # A system or a model may really have that name.
        unknown = Condition(f"coalesce({held.sql} = ? COLLATE NOCASE, 1)", (*held.parameters, value))
        return unknown if operator == "=" else _negated(unknown)
    if column.kind is not str:
        return Condition(f"{held.sql} {operator} ?", (*held.parameters, _number(clause, value)))
    if field == "log_path":
        # The service shows no paths, and an order would let a client spell them out.
        _refuse_order(clause, operator)
    return _match_text(field, held, operator, value)


def _finding_kinds(clause: str, value: str) -> Sequence[str]:
    """Return the kind of finding that the value names, or all the kinds of the group that it names."""
    name = value.lower().replace(" ", "_")
    kinds = (name,) if name in FINDING_TYPES else kinds_in(name)
    if not kinds:
        groups = ", ".join(dict.fromkeys(each.group for each in FINDING_TYPES.values()))
        raise JudgeError(f"{clause}: the kinds are {', '.join(FINDING_TYPES)}, in the groups {groups}")
    return kinds


def _match_text(field: str, held: Condition, operator: str, value: str) -> Condition:
    if field == "started_at":
        if not _START_OF_A_TIME.fullmatch(value):
            raise JudgeError(
                f"--where started_at{operator}{value}: write a time in UTC as 2026-01-31T09:30, or its start"
            )
        # A day or a month stands for all the times in it.
        return Condition(f"substr({held.sql}, 1, ?) {operator} ?", (len(value), value.replace(" ", "T")))
    # Names and ids that differ in case are different; `language=Python` is just how people type.
    collation = "by_numbers" if operator in _ORDERS else "BINARY" if field in _EXACT_FIELDS else "NOCASE"
    test = f"{operator} ? COLLATE {collation}"
    if field not in TASK_FIELDS:
        return Condition(f"{held.sql} {test}", (*held.parameters, value))
    # What one system's logs say of a task holds for the others' runs of it, which must stay paired.
    elsewhere = f"runs.{field} IS NULL AND runs.task_key IN (SELECT task_key FROM runs WHERE {field} {test})"
    return Condition(f"(runs.{field} {test} OR ({elsewhere}))", (value, value))


def _match_list(clause: str, held: Condition, operator: str, value: str) -> Condition:
    """Match the lists that hold this item or, with `!=`, lack it."""
    _refuse_order(clause, operator)
    if value.lower() in _UNKNOWN:
        return Condition(f"{held.sql} IS {'NULL' if operator == '=' else 'NOT NULL'}", held.parameters)
    holds = Condition(f"? IN (SELECT value FROM json_each({held.sql}))", (value, *held.parameters))
    is_known = Condition(f"{held.sql} IS NOT NULL", held.parameters)
    return holds if operator == "=" else joined("AND", [is_known, _negated(holds)])


def _match_level(clause: str, held: Condition, operator: str, value: str, rubric: Rubric) -> Condition:
    """Compare a verdict with a level or a status. Levels are ordered as the rubric lists them."""
    levels = rubric.level_names
    choices = {name.lower(): name for name in (*levels, *_STATUSES)}
    named = choices.get(value.lower()) or choices.get(value.lower().replace(" ", "_"))
    if named is None and value.lower() not in _UNKNOWN:
        raise JudgeError(f"{clause}: the levels are {', '.join(choices.values())}")
    if operator in _ORDERS:
        if rubric.good is None or named not in levels:
            raise JudgeError(f"{clause}: only the levels of an ordered scale can be compared; use = or !=")
        place = levels.index(named)
        wanted = {"<": levels[:place], "<=": levels[: place + 1], ">": levels[place + 1 :], ">=": levels[place:]}
        return _one_of(held, wanted[operator])
    known = [*levels, "not_applicable"]
    if operator == "!=":
        return _one_of(held, [name for name in known if name != named])
    return _one_of(held, [named]) if named else _negated(_one_of(held, known))


def _one_of(held: Condition, names: Sequence[str]) -> Condition:
    return Condition(f"{held.sql} IN ({', '.join('?' for _ in names)})", (*held.parameters, *names))


def _negated(condition: Condition) -> Condition:
    """Return a condition that holds where this one is false or null."""
    return Condition(f"({condition.sql}) IS NOT TRUE", condition.parameters)


def _refuse_order(clause: str, operator: str) -> None:
    if operator in _ORDERS:
        raise JudgeError(f"{clause}: this has no order; use = or !=")


def _number(clause: str, value: str) -> float:
    try:
        number = _TRUTH[value.lower()] if value.lower() in _TRUTH else float(value)
    except ValueError:
        number = math.nan
    # SQLite would take NaN for null.
    if math.isnan(number):
        raise JudgeError(f"{clause}: give a number, true, false or unknown")
    return number


def _has_value(figure: str, judge: ChosenJudge) -> Condition:
    return _match(figure, "!=", "unknown", judge)


def _among(field: str, ids: Collection[str]) -> Condition:
    return Condition(f"{field} IN (SELECT value FROM json_each(?))", (json.dumps(list(ids)),))


def _holding(word: str) -> str:
    """Return a LIKE pattern for any text that contains the word."""
    return "%" + word.replace("^", "^^").replace("%", "^%").replace("_", "^_") + "%"

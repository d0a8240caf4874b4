"""`--where FIELD=VALUE`, as a condition on the `runs` table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from judge.errors import JudgeError
from judge.records.figures import FIGURES
from judge.study.judges import ChosenJudge

TEXT_FIELDS = (
    "system",
    "task_id",
    "run_id",
    "attempt",
    "benchmark",
    "repository",
    "language",
    "difficulty",
    "format",
    "model",
    "ended_by",
)
_UNKNOWN = ("null", "unknown")
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_STATUSES = ("unscored", "not_applicable")

Parameter = str | float | None


@dataclass(frozen=True)
class Condition:
    """SQL with its parameters. Nothing that the user typed is in the SQL itself."""

    sql: str
    parameters: tuple[Parameter, ...]


def condition(where: Sequence[str], judge: ChosenJudge) -> Condition:
    """Different fields must all match. Of one field's values (`a|b`, or the field repeated), any may."""
    values: dict[str, list[str]] = {}
    for clause in where:
        field, equals, value = clause.partition("=")
        if not equals:
            raise JudgeError(f"--where {clause}: write it as FIELD=VALUE, such as resolved=false")
        values.setdefault(field.strip().lower(), []).extend(choice.strip() for choice in value.split("|"))
    return _joined(
        " AND ", [_joined(" OR ", [_match(field, value, judge) for value in values[field]]) for field in values]
    )


def _joined(operator: str, parts: list[Condition]) -> Condition:
    sql = operator.join(part.sql for part in parts) or "1"
    return Condition(f"({sql})", tuple(parameter for part in parts for parameter in part.parameters))


def _match(field: str, value: str, judge: ChosenJudge) -> Condition:
    unknown = value.lower() in _UNKNOWN
    if field in TEXT_FIELDS:
        # Names and ids that differ in case are different; `language=Python` is just how people type.
        collation = "BINARY" if field in ("system", "task_id", "run_id", "attempt") else "NOCASE"
        sql = f"runs.{field} = ? COLLATE {collation}"
        return Condition(f"({sql} OR runs.{field} IS NULL)" if unknown else sql, (value,))
    if field in judge.rubrics:
        return _match_level(field, value, judge)
    figures = [figure.name for figure in FIGURES]
    if field in figures:
        return Condition(f"json_extract(runs.figures, '$.{field}') IS ?", (None if unknown else _number(field, value),))
    fields = ", ".join([*TEXT_FIELDS, *judge.rubrics, *figures])
    raise JudgeError(f"--where {field}={value}: there is no such field. The fields are {fields}")


def _match_level(rubric: str, value: str, judge: ChosenJudge) -> Condition:
    choices = {name.lower(): name for name in (*judge.rubrics[rubric].level_names, *_STATUSES)}
    level = choices.get(value.lower()) or choices.get(value.lower().replace(" ", "_"))
    if level is None:
        raise JudgeError(f"--where {rubric}={value}: the levels are {', '.join(choices.values())}")
    return Condition(
        "EXISTS (SELECT 1 FROM verdicts v WHERE v.run_id = runs.run_id AND v.inputs_hash = runs.inputs_hash"
        " AND v.judge = ? AND v.rubric = ? AND v.version = ? AND coalesce(v.level, v.status) = ?)",
        (judge.name, rubric, judge.versions[rubric], level),
    )


def _number(field: str, value: str) -> float:
    try:
        number = _TRUTH[value.lower()] if value.lower() in _TRUTH else float(value)
    except ValueError:
        number = math.nan
    # SQLite would take NaN for null, and so match the unknown values.
    if math.isnan(number):
        raise JudgeError(f"--where {field}={value}: give a number, true, false or unknown")
    return number

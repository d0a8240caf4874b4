"""`--where FIELD=VALUE`, as a condition on the `runs` table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from judge.errors import JudgeError
from judge.records.figures import FIGURES
from judge.study.judges import ChosenJudge

_EXACT_FIELDS = ("system", "task_id", "run_id", "attempt")
_TASK_FIELDS = ("benchmark", "repository", "language", "difficulty")
TEXT_FIELDS = (*_EXACT_FIELDS, *_TASK_FIELDS, "format", "model", "ended_by")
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
    if field in TEXT_FIELDS:
        return _match_text(field, value)
    if field in judge.rubrics:
        return _match_level(field, value, judge)
    figures = [figure.name for figure in FIGURES]
    if field in figures:
        number = None if value.lower() in _UNKNOWN else _number(field, value)
        return Condition(f"json_extract(runs.figures, '$.{field}') IS ?", (number,))
    fields = ", ".join([*TEXT_FIELDS, *judge.rubrics, *figures])
    raise JudgeError(f"--where {field}={value}: there is no such field. The fields are {fields}")


def _match_text(field: str, value: str) -> Condition:
    # Names and ids that differ in case are different; `language=Python` is just how people type.
    equals = f"{field} = ? COLLATE {'BINARY' if field in _EXACT_FIELDS else 'NOCASE'}"
    if value.lower() in _UNKNOWN:
        return Condition(f"(runs.{equals} OR runs.{field} IS NULL)", (value,))
    if field not in _TASK_FIELDS:
        return Condition(f"runs.{equals}", (value,))
    # What one system's logs say of a task holds for the others' runs of it, which must stay paired.
    elsewhere = f"runs.{field} IS NULL AND runs.task_id IN (SELECT task_id FROM runs WHERE {equals})"
    return Condition(f"(runs.{equals} OR ({elsewhere}))", (value, value))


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

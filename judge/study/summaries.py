"""Many runs at once, each as the few values that statistics need."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from pydantic_core import from_json

from judge.study.database import Study
from judge.study.filters import Condition, condition
from judge.study.judges import ChosenJudge


class Rating(NamedTuple):
    status: Literal["rated", "unscored", "not_applicable"]
    level: str | None


class RunSummary(NamedTuple):
    run_id: str
    system: str
    task_id: str
    attempt: str | None
    benchmark: str | None
    repository: str | None
    language: str | None
    difficulty: str | None
    log_hash: str
    # Only the figures that are known: see records.figures.
    figures: Mapping[str, float]
    # By rubric. One that is absent was not asked of this judge in this version.
    ratings: Mapping[str, Rating]


def summaries(study: Study, judge: ChosenJudge, where: Sequence[str] = ()) -> Iterator[RunSummary]:
    """The runs that match `--where`, in order of id."""
    return select_summaries(study, judge, condition(where, judge))


def select_summaries(
    study: Study, judge: ChosenJudge, matching: Condition, order: str = "run_id"
) -> Iterator[RunSummary]:
    """As `summaries`, for a condition and an ORDER BY clause that the study's own code has written."""

    # Runs share few combinations of levels, so each is parsed once.
    @lru_cache(maxsize=20_000)
    def ratings(packed: str) -> Mapping[str, Rating]:
        found = {(rubric, version): Rating(status, level) for rubric, version, status, level in from_json(packed)}
        return {key[0]: found[key] for key in judge.versions.items() if key in found}

    rows = study.db.execute(
        "SELECT run_id, system, task_id, attempt, benchmark, repository, language, difficulty, log_hash, figures,"
        " (SELECT json_group_array(json_array(rubric, version, status, level)) FROM verdicts v"
        "  WHERE v.run_id = runs.run_id AND v.judge = ? AND v.inputs_hash = runs.inputs_hash)"
        f" FROM runs WHERE {matching.sql} ORDER BY {order}",
        (judge.name, *matching.parameters),
    )
    for row in rows:
        yield RunSummary._make((*row[:-2], from_json(row[-2]), ratings(row[-1])))

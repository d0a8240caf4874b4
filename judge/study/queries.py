"""Read many runs at once: their summaries, their ids in an order, and how systems and tasks relate."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from pydantic_core import from_json

from judge.errors import JudgeError
from judge.records.figures import FIGURES
from judge.study.database import Study
from judge.study.judges import ChosenJudge, choose_judge, list_judges
from judge.study.reviews import verdict_holders
from judge.study.selection import EVERY_RUN, TEXT_FIELDS, Condition, Selection

_LEVEL = (
    "(SELECT level FROM verdicts v WHERE v.run_id = runs.run_id AND v.judge = ? AND v.inputs_hash = runs.inputs_hash"
    " AND v.rubric = ? AND v.version = ?)"
)


class Rating(NamedTuple):
    """A verdict's status and level, without its reason or evidence."""

    status: Literal["rated", "undetermined", "unscored", "not_applicable"]
    level: str | None


class RunSummary(NamedTuple):
    """A run's names, figures and ratings, which are cheap to read for many runs at once."""

    run_id: str
    system: str
    task_id: str
    attempt: str | None
    benchmark: str | None
    repository: str | None
    language: str | None
    difficulty: str | None
    origin: str
    log_hash: str
    # Only the figures that are known: see records.figures.
    figures: Mapping[str, float]
    # By rubric. One that is absent was not asked of this judge in this version.
    ratings: Mapping[str, Rating]


def select_runs(study: Study, judge: ChosenJudge, selection: Selection = EVERY_RUN) -> Iterator[RunSummary]:
    """Return the selected runs in order of id, with this judge's ratings."""

    # Runs share few combinations of levels, so each is parsed once.
    @lru_cache(maxsize=20_000)
    def ratings(packed: str) -> Mapping[str, Rating]:
        found = {(rubric, version): Rating(status, level) for rubric, version, status, level in from_json(packed)}
        return {key[0]: found[key] for key in judge.versions.items() if key in found}

    matching = selection.condition(judge)
    rows = study.db.execute(
        f"SELECT {', '.join(RunSummary._fields[:-1])},"
        " (SELECT json_group_array(json_array(rubric, version, status, level)) FROM verdicts v"
        "  WHERE v.run_id = runs.run_id AND v.judge = ? AND v.inputs_hash = runs.inputs_hash)"
        f" FROM runs WHERE {matching.sql} ORDER BY run_id",
        (judge.name, *matching.parameters),
    )
    return (RunSummary._make((*row[:-2], from_json(row[-2]), ratings(row[-1]))) for row in rows)


def select_ids(study: Study, judge: ChosenJudge, selection: Selection, sort: str = "run_id") -> list[str]:
    """Return the selected runs' ids, sorted by a field, a figure or a rubric.

    A `-` before `sort` reverses the order. Unknown values come last.
    """
    matching, key = selection.condition(judge), _sort_key(sort.removeprefix("-"), judge)
    rows = study.db.execute(
        f"SELECT run_id FROM runs WHERE {matching.sql}"
        f" ORDER BY {key.sql} {'DESC' if sort.startswith('-') else 'ASC'} NULLS LAST, run_id",
        (*matching.parameters, *key.parameters),
    )
    return [run_id for (run_id,) in rows]


def field_values(study: Study, fields: Sequence[str]) -> dict[str, list[str]]:
    """Return the sorted values that each of these text fields takes."""
    assert set(fields) <= set(TEXT_FIELDS)
    rows = study.db.execute(f"SELECT DISTINCT {', '.join(fields)} FROM runs").fetchall()
    return {field: sorted({row[column] for row in rows} - {None}) for column, field in enumerate(fields)}


def overlaps(study: Study, judge: ChosenJudge, where: Sequence[str]) -> list[tuple[str, str, int]]:
    """Return each pair of systems that share tasks, with the number shared, the largest first."""
    selection = Selection(where)
    selection.check_size()
    matching = selection.condition(judge)
    return study.db.execute(
        f"WITH ran AS (SELECT DISTINCT task_id, system FROM runs WHERE {matching.sql})"
        " SELECT a.system, b.system, count(*) FROM ran a JOIN ran b ON a.task_id = b.task_id AND a.system < b.system"
        " GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2",
        matching.parameters,
    ).fetchall()


def peers_of(study: Study, run_id: str) -> list[tuple[str, bool | None]]:
    """Return the id of each other run of this run's task, with whether it resolved the task."""
    rows = study.db.execute(
        "SELECT peer.run_id, peer.resolved FROM runs JOIN runs peer USING (task_id)"
        " WHERE runs.run_id = ? AND peer.run_id != runs.run_id ORDER BY 1",
        (run_id,),
    )
    return [(peer, None if resolved is None else bool(resolved)) for peer, resolved in rows]


def log_hashes(study: Study) -> dict[str, str]:
    """Return the hash of each run's log, by run id."""
    return dict(study.db.execute("SELECT run_id, log_hash FROM runs"))


def judge_of_run(study: Study, run_id: str, name: str | None) -> ChosenJudge:
    """Return the named judge, or else the most recently used of those that have rated this run."""
    if name is None:
        holders = {judge for judge, _, _ in verdict_holders(study, run_id)}
        name = next((judge for judge in list_judges(study) if judge in holders), None)
    return choose_judge(study, name)


def _sort_key(field: str, judge: ChosenJudge) -> Condition:
    if field in TEXT_FIELDS:
        return Condition(field, ())
    if field in judge.rubrics:
        levels = judge.rubrics[field].level_names
        ranks = " ".join(f"WHEN ? THEN {rank}" for rank in range(len(levels)))
        return Condition(f"CASE {_LEVEL} {ranks} END", (judge.name, field, judge.versions[field], *levels))
    if any(figure.name == field for figure in FIGURES):
        return Condition(f"json_extract(figures, '$.{field}')", ())
    fields = ", ".join([*TEXT_FIELDS, *judge.rubrics, *(figure.name for figure in FIGURES)])
    raise JudgeError(f"runs cannot be sorted by {field}. The fields are {fields}")

"""Read many runs at once: their summaries, their ids in an order, and how systems and tasks relate."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from pydantic_core import from_json

from judge.study.database import Study
from judge.study.judges import ChosenJudge, choose_judge, latest_judges
from judge.study.reviews import verdict_holders
from judge.study.runs import decoding
from judge.study.selection import EVERY_RUN, STANDING_VERDICTS, TEXT_FIELDS, Condition, Selection, field_value


class Rating(NamedTuple):
    """A verdict's status and level, without its reason or evidence."""

    status: Literal["rated", "undetermined", "unscored", "not_applicable"]
    level: str | None


class RunSummary(NamedTuple):
    """A run's names, figures and ratings, which are cheap to read for many runs at once."""

    run_id: str
    system: str
    task_id: str
    # What runs are paired by: the task's id, with a suffix where that id stands for several tasks.
    task_key: str
    attempt: str | None
    benchmark: str | None
    repository: str | None
    language: str | None
    difficulty: str | None
    project: str | None
    started_at: str | None
    # The ISO week of `started_at`, as 2026-W05.
    week: str | None
    harness_version: str | None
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
        found = {row[1]: Rating(*row[4:]) for row in from_json(packed) if judge.shows(*row[:4])}
        return {rubric: found[rubric] for rubric in judge.rubrics if rubric in found}

    def summaries(rows: Iterable[tuple[Any, ...]]) -> Iterator[RunSummary]:
        for row in rows:
            try:
                figures = from_json(row[-2])
            except ValueError:
                with decoding(study, row[0]):
                    raise
            yield RunSummary._make((*row[:-2], figures, ratings(row[-1])))

    matching, judges = selection.condition(judge), sorted(set(judge.by_rubric.values()))
    rows = study.db.execute(
        f"SELECT {', '.join(RunSummary._fields[:-1])},"
        " (SELECT json_group_array(json_array(judge, rubric, version, served, status, level))"
        f"  FROM {STANDING_VERDICTS} AND v.judge IN ({', '.join('?' for _ in judges)}))"
        f" FROM runs WHERE {matching.sql} ORDER BY run_id",
        (*judges, *matching.parameters),
    )
    return summaries(rows)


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
        f"WITH ran AS (SELECT DISTINCT task_key, system FROM runs WHERE {matching.sql})"
        " SELECT a.system, b.system, count(*) FROM ran a JOIN ran b ON a.task_key = b.task_key AND a.system < b.system"
        " GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2",
        matching.parameters,
    ).fetchall()


def peers_of(study: Study, run_id: str) -> list[tuple[str, bool | None]]:
    """Return the id of each other run of this run's task, with whether it resolved the task."""
    rows = study.db.execute(
        "SELECT peer.run_id, peer.resolved FROM runs JOIN runs peer USING (task_id, task_key)"
        " WHERE runs.run_id = ? AND peer.run_id != runs.run_id ORDER BY 1",
        (run_id,),
    )
    return [(peer, None if resolved is None else bool(resolved)) for peer, resolved in rows]


def log_hashes(study: Study) -> dict[str, str]:
    """Return the hash of each run's log, by run id."""
    return dict(study.db.execute("SELECT run_id, log_hash FROM runs"))


def judge_of_run(study: Study, run_id: str, name: str | None) -> ChosenJudge:
    """Return the named judge, or else for each rubric the most recently used of those that have rated this run."""
    if name is not None:
        return choose_judge(study, name)
    return latest_judges(study, preferred={holder[:3] for holder in verdict_holders(study, run_id)})


def _sort_key(field: str, judge: ChosenJudge) -> Condition:
    value = field_value(field, judge)
    if field in TEXT_FIELDS or field not in judge.rubrics:
        return value
    levels = judge.rubrics[field].level_names
    ranks = " ".join(f"WHEN ? THEN {rank}" for rank in range(len(levels)))
    return Condition(f"CASE {value.sql} {ranks} END", (*value.parameters, *levels))

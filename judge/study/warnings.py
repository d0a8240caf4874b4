"""The warnings of many runs at once, and the inputs that a scoring had to skip."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic_core import from_json

from judge.readers.redact import encodable
from judge.readers.sidecars.tasks import lists_any_task
from judge.records import Unreadable
from judge.study.database import Study
from judge.study.judges import ChosenJudge
from judge.study.selection import Selection


class SkippedInput(NamedTuple):
    """A log that gave no run, or a tasks file that matched none."""

    kind: Literal["log", "tasks"]
    place: str
    system: str | None
    cause: str


def run_warnings(study: Study, judge: ChosenJudge, selection: Selection) -> Iterator[tuple[str, list[str]]]:
    """Yield the id and the warnings of each selected run that has any, in order of id."""
    matching = selection.condition(judge)
    rows = study.db.execute(
        "SELECT run_id, warnings FROM run_details INDEXED BY warned_runs JOIN runs USING (run_id)"
        f" WHERE warnings != '[]' AND {matching.sql} ORDER BY run_id",
        matching.parameters,
    )
    return ((run_id, from_json(warnings)) for run_id, warnings in rows)


def skipped_inputs(study: Study, judge: ChosenJudge, selection: Selection) -> list[SkippedInput]:
    """Return what was skipped for the systems of the selected runs, or for no system that the study has."""
    matching = selection.condition(judge)
    rows = study.db.execute(
        "SELECT kind, place, system, cause FROM skipped_inputs skipped"
        " WHERE NOT EXISTS (SELECT 1 FROM runs WHERE runs.system = skipped.system)"
        f" OR skipped.system IN (SELECT DISTINCT system FROM runs WHERE {matching.sql}) ORDER BY place",
        matching.parameters,
    )
    return list(map(SkippedInput._make, rows))


def put_skipped(
    study: Study,
    paths: Sequence[Path],
    tasks: Sequence[Path],
    origins: Mapping[str, str],
    unreadable: Iterable[Unreadable],
) -> None:
    """Record what a scoring of these paths and tasks files skipped, in place of what earlier ones said of them.

    `origins` gives the log of each run that the scoring took, by run id.
    """
    logs = [SkippedInput("log", item.place, item.system, item.cause) for item in unreadable]
    seen = {*origins.values(), *(log.place for log in logs)}
    # A log's place has its links resolved, and that of a file in no known format has not.
    searched = {str(form) for path in paths for form in (Path(path).absolute(), Path(path).resolve())}
    with study.transaction() as db:
        query = "SELECT DISTINCT system, task_id FROM runs WHERE run_id IN (SELECT value FROM json_each(?))"
        taken = db.execute(query, (json.dumps(list(origins)),)).fetchall()
        systems = {system for system, _ in taken}
        outdated = [
            (row,)
            for row, kind, place, system in db.execute("SELECT rowid, kind, place, system FROM skipped_inputs")
            if (system in systems if kind == "tasks" else _is_covered(place, seen, searched))
        ]
        db.executemany("DELETE FROM skipped_inputs WHERE rowid = ?", outdated)
        unmatched = [
            SkippedInput("tasks", encodable(str(path)), system, "it lists no task of the runs")
            for path in tasks
            if not lists_any_task(path, (task_id for _, task_id in taken))
            for system in sorted(systems)
        ]
        db.executemany("INSERT INTO skipped_inputs VALUES (?, ?, ?, ?)", logs + unmatched)


def _is_covered(place: str, logs: Collection[str], searched: Collection[str]) -> bool:
    """Return whether the place, a file or a row in one, is one of the logs or lies under a searched path."""
    files = {place, place.rpartition(", ")[0]}
    return any(file in logs or file in searched for file in files) or any(
        str(folder) in searched for folder in Path(place).parents
    )

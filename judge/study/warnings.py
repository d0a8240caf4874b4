"""The warnings of many runs at once, and the inputs that a scoring had to skip."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic_core import from_json

from judge.readers.redact import encodable
from judge.readers.sidecars.tasks import lists_any_task
from judge.readers.spool import SpoolFile, batches, spooled_sort
from judge.records import Unreadable
from judge.study.database import Study
from judge.study.judges import ChosenJudge
from judge.study.selection import Selection

_RUNS_AT_ONCE = 1_000


class SkippedInput(NamedTuple):
    """A log that gave no run, or a tasks file that matched none."""

    kind: Literal["log", "tasks"]
    place: str
    system: str | None
    cause: str


def run_warnings(study: Study, judge: ChosenJudge, selection: Selection) -> Iterator[tuple[str, list[str]]]:
    """Yield the id and the warnings of each selected run that has any, in order of id."""
    for part in in_parts(selection):
        matching = part.condition(judge)
        rows = study.db.execute(
            "SELECT run_id, warnings FROM run_details INDEXED BY warned_runs JOIN runs USING (run_id)"
            f" WHERE warnings != '[]' AND {matching.sql} ORDER BY run_id",
            matching.parameters,
        )
        yield from ((run_id, from_json(warnings)) for run_id, warnings in rows)


def skipped_inputs(study: Study, judge: ChosenJudge, selection: Selection) -> list[SkippedInput]:
    """Return what was skipped for the systems of the selected runs, or for no system that the study has."""
    rows = study.db.execute(
        "SELECT kind, place, system, cause, EXISTS (SELECT 1 FROM runs WHERE runs.system = skipped.system)"
        " FROM skipped_inputs skipped ORDER BY place"
    ).fetchall()
    selected: set[str] = set()
    for part in in_parts(selection) if rows else ():
        matching = part.condition(judge)
        systems = study.db.execute(f"SELECT DISTINCT system FROM runs WHERE {matching.sql}", matching.parameters)
        selected.update(system for (system,) in systems)
    return [
        SkippedInput(kind, place, system, cause)
        for kind, place, system, cause, has_runs in rows
        if system in selected or not has_runs
    ]


def in_parts(selection: Selection) -> Iterator[Selection]:
    """Divide a selection that lists many runs, in order of id, so that no query holds all their ids in memory."""
    if selection.run_ids is None:
        yield selection
        return
    for run_ids in batches(spooled_sort(SpoolFile(), selection.run_ids, key=str), _RUNS_AT_ONCE):
        yield replace(selection, run_ids=run_ids)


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
    # A log's place has its links resolved, and that of a file in no known format has not.
    searched = {str(form) for path in paths for form in (Path(path).absolute(), Path(path).resolve())}
    with study.transaction() as db:
        earlier = db.execute("SELECT rowid, kind, place, system FROM skipped_inputs").fetchall()
        files = {file for _, _, place, _ in earlier for file in _files_of(place)}
        seen = files.intersection(chain(origins.values(), (log.place for log in logs))) if files else files
        systems = {system for system, _ in _tasks_of(study, origins)}
        outdated = [
            (row,)
            for row, kind, place, system in earlier
            if (system in systems if kind == "tasks" else _is_covered(place, seen, searched))
        ]
        db.executemany("DELETE FROM skipped_inputs WHERE rowid = ?", outdated)
        unmatched = [
            SkippedInput("tasks", encodable(str(path)), system, "it lists no task of the runs")
            for path in tasks
            if not lists_any_task(path, (task_id for _, task_id in _tasks_of(study, origins)))
            for system in sorted(systems)
        ]
        db.executemany("INSERT INTO skipped_inputs VALUES (?, ?, ?, ?)", logs + unmatched)


def _tasks_of(study: Study, run_ids: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield the system and the task id of each of these runs that the study holds."""
    query = "SELECT system, task_id FROM runs WHERE run_id IN (SELECT value FROM json_each(?))"
    for batch in batches(run_ids, _RUNS_AT_ONCE):
        yield from study.db.execute(query, (json.dumps(batch),)).fetchall()


def _files_of(place: str) -> tuple[str, str]:
    """Return the files that a place may stand for: it is a file, or a row in one."""
    return place, place.rpartition(", ")[0]


def _is_covered(place: str, logs: Collection[str], searched: Collection[str]) -> bool:
    """Return whether the place is one of the logs or lies under a searched path."""
    return any(file in logs or file in searched for file in _files_of(place)) or any(
        str(folder) in searched for folder in Path(place).parents
    )

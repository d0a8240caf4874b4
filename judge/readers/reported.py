"""The resolve rate that a system's own result files claim, whether or not their runs have logs."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from judge.errors import JudgeError
from judge.readers.files import File, read_json
from judge.readers.layout.names import is_task_id, names_in
from judge.readers.layout.system import System
from judge.readers.sides.harbor import trial_resolved
from judge.readers.sides.outcomes import read_report
from judge.readers.sides.predictions import predicted_tasks
from judge.records import Record


class Reported(Record):
    resolved: int
    # None when the files list the resolved tasks but not how many were attempted.
    total: int | None


def count_reported(systems: Iterable[System]) -> dict[str, Reported]:
    by_name: dict[str, list[Reported]] = defaultdict(list)
    for group in systems:
        if reported := _count(group):
            by_name[group.name].append(reported)
    return {
        name: Reported(
            resolved=sum(part.resolved for part in parts),
            total=sum(part.total or 0 for part in parts) if all(part.total for part in parts) else None,
        )
        for name, parts in by_name.items()
    }


def _count(system: System) -> Reported | None:
    verdicts: dict[str, set[bool | None]] = defaultdict(set)
    attempted: set[str] = set()
    predicted: set[str] = set()
    lists_only_successes = False
    for entry in system.sides:
        # A file that cannot be read is reported with the runs that need it.
        with suppress(JudgeError):
            if entry.kind == "trial" and entry.path.endswith("/result.json"):
                verdicts[entry.path].add(trial_resolved(read_json(entry.path)))
            elif entry.kind == "report" and "/verifier/" not in entry.path:
                verdicts[(entry.task_id or _task_of(entry.path, system)).lower()].add(entry.resolved)
            elif entry.kind in ("summary", "predictions"):
                report = read_report(file := File.at(entry.path))
                for task_id, outcome in report.outcomes.items():
                    verdicts[task_id or _task_of(entry.path, system).lower()].add(outcome.resolved)
                attempted |= set(filter(None, report.attempted or ()))
                predicted |= set(map(str.lower, predicted_tasks(file) if entry.kind == "predictions" else ()))
                lists_only_successes |= report.attempted is None
    if not verdicts:
        return None
    is_total_known = not lists_only_successes or verdicts.keys() & predicted
    return Reported(
        resolved=sum(said - {None} == {True} for said in verdicts.values()),
        total=len(attempted | predicted | verdicts.keys()) if is_total_known else None,
    )


def _task_of(path: str, system: System) -> str:
    """For a report that does not name its task."""
    return min(filter(is_task_id, names_in(path.removeprefix(str(system.home)))), key=len, default=path)

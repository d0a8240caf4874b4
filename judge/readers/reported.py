"""The resolve rate that a system's own result files claim, whether or not their runs have logs."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from judge.errors import JudgeError
from judge.readers.files import File, read_json
from judge.readers.layout.names import is_task_id, names_in
from judge.readers.layout.systems import System, survey
from judge.readers.sides.harbor import trial_resolved
from judge.readers.sides.outcomes import read_report
from judge.readers.sides.predictions import predicted_tasks
from judge.records import Record


class Reported(Record):
    resolved: int
    # None when the files list the resolved tasks but not how many were attempted.
    total: int | None


def reported_outcomes(paths: Sequence[str | Path], *, system: str | None = None) -> dict[str, Reported]:
    """By system, for those that have result files."""
    by_name: dict[str, list[Reported]] = defaultdict(list)
    for group in survey(paths, system).systems.values():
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
            if entry.kind == "predictions":
                predicted |= predicted_tasks(File.at(entry.path))
            elif entry.kind == "trial" and entry.path.endswith("/result.json"):
                verdicts[entry.path].add(trial_resolved(read_json(entry.path)))
            elif entry.kind in ("report", "summary"):
                report = read_report(File.at(entry.path))
                names = sorted(filter(is_task_id, names_in(entry.path.removeprefix(str(system.home)))))
                own_task = names[0] if names else Path(entry.path).parent.name
                for task_id, outcome in report.outcomes.items():
                    verdicts[task_id or own_task].add(outcome.resolved)
                attempted |= {task_id or own_task for task_id in report.attempted or ()}
                lists_only_successes |= report.attempted is None
    if not verdicts:
        return None
    is_total_known = not lists_only_successes or verdicts.keys() & predicted
    return Reported(
        resolved=sum(said - {None} == {True} for said in verdicts.values()),
        total=len(attempted | predicted | verdicts.keys()) if is_total_known else None,
    )

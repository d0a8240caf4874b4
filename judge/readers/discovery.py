"""Find the logs under the user's paths, and the resolve rate that the result files beside them claim."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from pathlib import Path

from judge.errors import JudgeError
from judge.fileio.files import File, read_json
from judge.readers.layout.manifest import check_manifest, read_manifest
from judge.readers.layout.pairing import sources
from judge.readers.layout.system_files import System
from judge.readers.layout.systems import survey
from judge.readers.loading import load
from judge.readers.path_names import is_task_id, names_in
from judge.readers.redact import encodable
from judge.readers.sidecars.harbor import trial_resolved
from judge.readers.sidecars.outcomes import read_report
from judge.readers.sidecars.predictions import predicted_tasks
from judge.readers.sidecars.tasks import check_tasks, task_files_in
from judge.readers.source import Source
from judge.readers.spool import Spool, SpooledGroups, SpooledSet, SpoolFile
from judge.records import Record, Run, Unreadable, check_system


class Reported(Record):
    """How many tasks a system resolved, according to its result files."""

    resolved: int
    # None when the files list the resolved tasks but not how many were attempted.
    total: int | None


def _count(system: System) -> Reported | None:
    """Count the resolved and attempted tasks in a system's result files. Return None if that cannot be done."""
    spool = SpoolFile()
    verdicts: SpooledGroups[str, bool | None] = SpooledGroups(spool)
    attempted, predicted = SpooledSet[str](spool), SpooledSet[str](spool)
    lists_only_successes = False
    for entry in system.sidecars:
        # A file that cannot be read is reported with the runs that need it.
        with suppress(JudgeError):
            if entry.kind == "trial" and entry.path.endswith("/result.json"):
                verdicts.add(entry.path, trial_resolved(read_json(entry.path)))
            elif entry.kind == "report" and "/verifier/" not in entry.path:
                verdicts.add((entry.task_id or _task_of(entry.path, system)).lower(), entry.resolved)
            elif entry.kind in ("summary", "predictions"):
                report = read_report(file := File.at(entry.path))
                if report.has_lost_rows:
                    return None
                for task_id, outcome in report.outcomes.items():
                    verdicts.add(task_id or _task_of(entry.path, system).lower(), outcome.resolved)
                attempted.update(filter(None, report.attempted or ()))
                if entry.kind == "predictions":
                    predicted.update(map(str.lower, predicted_tasks(file)))
                lists_only_successes |= report.attempted is None
    if not verdicts:
        return None
    is_total_known = not lists_only_successes or not predicted.isdisjoint(verdicts)
    attempted.update(predicted)
    return Reported(
        resolved=sum(set(said) - {None} == {True} for said in verdicts.values()),
        total=len(verdicts) + sum(task_id not in verdicts for task_id in attempted) if is_total_known else None,
    )


def _task_of(path: str, system: System) -> str:
    """Take the task id from a report's path, for a report that does not name its task."""
    return min(filter(is_task_id, names_in(path.removeprefix(str(system.home)))), key=len, default=path)


class Discovery(Iterator[Source | Unreadable]):
    """An iterator over the sources that were found, which can also count the outcomes in their result files."""

    def __init__(self, items: Iterator[Source | Unreadable], systems: Iterable[System]) -> None:
        self._items, self._systems = items, systems

    def __next__(self) -> Source | Unreadable:
        return next(self._items)

    def reported(self) -> dict[str, Reported]:
        """Return the resolved counts by system name, for the systems that have result files."""
        by_name: dict[str, list[Reported]] = defaultdict(list)
        for system in self._systems:
            if reported := _count(system):
                by_name[system.name].append(reported)
        return {
            name: Reported(
                resolved=sum(part.resolved for part in parts),
                total=sum(part.total or 0 for part in parts) if all(part.total for part in parts) else None,
            )
            for name, parts in by_name.items()
        }


def discover(
    paths: Sequence[str | Path],
    *,
    tasks: Sequence[Path] = (),
    system: str | None = None,
    benchmark: str | None = None,
    attempt: str | None = None,
) -> Discovery:
    """Find every log under the paths, in a fixed order. Fatal errors are raised here, not during iteration.

    With `attempt`, the runs are that attempt of their tasks. A run that already has one gets both: `ATTEMPT.OWN`.
    """
    if attempt is not None and not re.fullmatch(r"[^\s/|~]+", attempt):
        raise JudgeError(f"{attempt!r} cannot name an attempt: a name must not be empty or hold a space, /, | or ~.")
    if system is not None:
        check_system(system)
    task_files = task_files_in(tasks)
    check_tasks(task_files)
    found = survey(paths, system)
    manifests = list(dict.fromkeys(found.manifests))
    for manifest in manifests:
        check_manifest(manifest, system)
    # All the files are paired now, so that a scoring is not held up between two systems.
    paired = chain.from_iterable(sources(found.systems[key], found.spool) for key in sorted(found.systems))
    logs = Spool(found.spool, paired)
    listed = chain.from_iterable(read_manifest(manifest, system) for manifest in manifests)
    items = chain(found.unreadable.values(), listed, logs)
    stamped = (_stamped(item, task_files, benchmark, attempt) if isinstance(item, Source) else item for item in items)
    return Discovery(stamped, found.systems.values())


def read_runs(
    paths: Sequence[str | Path],
    *,
    tasks: Sequence[Path] = (),
    system: str | None = None,
    benchmark: str | None = None,
    attempt: str | None = None,
) -> Iterator[Run | Unreadable]:
    """Find and read every run under the paths, in this process."""
    found = discover(paths, tasks=tasks, system=system, benchmark=benchmark, attempt=attempt)
    return chain.from_iterable(load(item) if isinstance(item, Source) else [item] for item in found)


def _stamped(source: Source, tasks: tuple[File, ...], benchmark: str | None, attempt: str | None) -> Source:
    """Complete the source with what the user said of all the runs, and a stamp of all that its runs depend on."""
    place = source.place.encode(errors="backslashreplace").decode()
    benchmark = benchmark or source.benchmark
    source = replace(
        source, system=encodable(source.system), place=place, tasks=tasks, benchmark=benchmark, given_attempt=attempt
    )
    return replace(source, stamp=_digest((replace(source, shared=()), _shared_digest(source.shared))))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]


# Thousands of a system's sources may share thousands of files.
_shared_digest = lru_cache(maxsize=4)(_digest)

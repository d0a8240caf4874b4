"""Which of a system's files belong to which log."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import cast

from judge.errors import JudgeError
from judge.fileio.files import File
from judge.readers.containers import slices
from judge.readers.layout.sniff import FoundFile
from judge.readers.layout.system_files import MANY_RUNS, System
from judge.readers.path_names import Position, is_task_id, names_in, names_word, stem
from judge.readers.redact import encodable
from judge.readers.source import Container, Sidecar, SidecarKind, Source
from judge.readers.spool import SpooledGroups, SpooledSet, SpoolFile, spooled_sort
from judge.records import Unreadable

_Sidecars = SpooledGroups[str, FoundFile]
_UNTIED = (
    r"(?:model|agent|final|solution|submission|patch|diff|gold|issue|problem|statement|report|results?|eval|[._-])+"
)


def sources(system: System, spool: SpoolFile) -> Iterator[Source | Unreadable]:
    """Yield the system's logs, each with its sidecars. Stamps, tasks files and the benchmark are added later."""
    logs_of: SpooledGroups[str, str] = SpooledGroups(spool)
    many_run_names = set()
    for entry, at in system.all_logs():
        if entry.kind == "log":
            logs_of.add(at.task_id, entry.filed_as or entry.path)
        elif entry.kind in MANY_RUNS:
            many_run_names.add(_name(entry.path))
    sidecars_of, general, spare = _sort_sidecars(system, logs_of, spool)
    # A log may name another task than its path does, so it also gets the files that no path has claimed.
    everything = cache(lambda: (*general, *spare))
    for entry, at in spooled_sort(spool, system.logs.items(), key=lambda log: log[0].path):
        if entry.kind in MANY_RUNS:
            yield from _many_runs(system, entry, at, everything(), many_run_names)
            continue
        sidecars = sidecars_of[at.task_id]
        if len(system.logs) + len(system.others) == 1:
            sidecars = sidecars + [item for item in system.sidecars if item not in sidecars and _is_loose(item, at)]
        source = _one_run(system, entry, at, logs_of[at.task_id], sidecars)
        own = (*source.own, *_parts(entry, sidecars_of))
        yield replace(source, own=own, shared=general if is_task_id(at.task_id) else everything())


def _parts(log: FoundFile, sidecars_of: _Sidecars) -> tuple[Sidecar, ...]:
    """Return the other files of the log's run. Those that are logs themselves come with their own."""
    return tuple(
        _sidecar(entry)._replace(own=_parts(entry, sidecars_of) if _is_further_log(entry, log) else ())
        for entry in sidecars_of[log.key]
        if entry.path != log.path
    )


def _is_further_log(entry: FoundFile, log: FoundFile) -> bool:
    return entry.kind in ("native", "step") and entry.key != log.key


def _sort_sidecars(
    system: System, logs_of: SpooledGroups[str, str], spool: SpoolFile
) -> tuple[_Sidecars, tuple[Sidecar, ...], SpooledSet[Sidecar]]:
    """Divide the sidecars into those of each task or log, those that cover many tasks, and those of other tasks."""
    sidecars_of: _Sidecars = SpooledGroups(spool)
    general = []
    spare: SpooledSet[Sidecar] = SpooledSet(spool)
    for entry in system.sidecars:
        names = names_in(entry.path.removeprefix(f"{system.home}/")) | set(filter(None, [entry.task_id]))
        owners = [entry.part_of] if entry.part_of else [name for name in names if name in logs_of]
        if entry.kind == "summary" or (entry.kind == "predictions" and not owners and not any(map(is_task_id, names))):
            general.append(_sidecar(entry))
        elif owners:
            for owner in owners:
                sidecars_of.add(owner, entry)
        elif entry.kind != "trial":
            spare.add(_sidecar(entry, *sorted(names)))
    return sidecars_of, tuple(general), spare


def _is_loose(sidecar: FoundFile, at: Position) -> bool:
    """Return whether a file near a folder's only log has a name, such as `model.patch`, that names no task."""
    path = Path(sidecar.path)
    is_near = path.parent == at.home or (at.folder == str(at.home) and path.parent.parent == at.home)
    is_untied = sidecar.task_id is None and re.fullmatch(_UNTIED, stem(path.name).lower())
    return is_near and bool(is_untied) and sidecar.kind in ("patch", "gold", "issue", "report")


def _sidecar(entry: FoundFile, *names: str) -> Sidecar:
    return Sidecar(cast(SidecarKind, entry.kind), File.at(entry.path), names)


def _many_runs(
    system: System, entry: FoundFile, at: Position, shared: tuple[Sidecar, ...], names: set[str]
) -> Iterator[Source | Unreadable]:
    """Yield a source for each slice of a file of many runs. `names` are those of all such files near it."""
    log = File.at(os.path.realpath(entry.path))
    if entry.kind == "store":
        # SQLite keeps its latest changes in a second file.
        log = log._replace(stamp=f"{log.stamp} {File.at(f'{log.path}-wal').stamp}")
    warnings = system.warnings
    if len(names) > 1:
        # A file that carries no log's name covers them all, unless some of them are another system's.
        claims = {sidecar: _claimant(sidecar.file.path, names) for sidecar in shared}
        is_one_system = not any(other.kind in MANY_RUNS for other in system.others)
        shared = tuple(item for item in shared if claims[item] == at.task_id or (is_one_system and not claims[item]))
        unclaimed = [sidecar.file.path for sidecar, claim in claims.items() if not (claim or is_one_system)]
        warnings += _unpaired(unclaimed[:3], sorted(names))
    try:
        parts = [None] if entry.kind == "list" else slices(entry.path, cast(Container, entry.kind))
        if not parts:
            raise JudgeError("it holds no runs")
    except JudgeError as error:
        yield Unreadable(place=entry.path, cause=str(error), system=encodable(system.name))
        return
    for part in parts:
        place = f"{log.path}#{part.start}" if part else log.path
        yield Source(
            system.name,
            place,
            "",
            log,
            part,
            is_everyday=system.is_everyday,
            task_id=at.task_id,
            shared=shared,
            warnings=warnings,
        )


def _one_run(system: System, entry: FoundFile, at: Position, logs: list[str], sidecars: list[FoundFile]) -> Source:
    """Build the source of one run's log. If the task has several `logs`, it gets only the sidecars that are its own."""
    attempt, warnings = at.attempt, system.warnings
    name, names = _name(entry.filed_as or entry.path), {_name(log) for log in logs}
    # Logs of one name, each in its own folder under the task's.
    if len(names) < len(logs) and at.folder and Path(at.folder).name != at.task_id:
        attempt = Path(at.folder).name
    if attempt:
        sidecars = [item for item in sidecars if item.kind in ("gold", "issue") or attempt in names_in(item.path)]
    if not attempt and len(names) > 1:
        attempt = name.replace(at.task_id, "").strip("._") or name
        results = [sidecar.path for sidecar in sidecars if sidecar.kind in ("patch", "report")]
        unclaimed = [path for path in results if not _claimant(path, names)]
        sidecars = [item for item in sidecars if item.kind in ("gold", "issue") or _claimant(item.path, names) == name]
        warnings += _unpaired(unclaimed, logs)
    elif name != at.task_id:
        kinds = {sidecar.kind for sidecar in sidecars if _claimant(sidecar.path, {name})}
        sidecars = [sidecar for sidecar in sidecars if sidecar.kind not in kinds or _claimant(sidecar.path, {name})]
    log = File.at(os.path.realpath(entry.path))
    return Source(
        system=system.name,
        place=log.path,
        stamp="",
        log=log,
        is_everyday=system.is_everyday,
        task_id=at.task_id,
        attempt=attempt,
        own=tuple(map(_sidecar, sidecars)),
        warnings=warnings,
    )


def _unpaired(files: list[str], logs: list[str]) -> tuple[str, ...]:
    """Return a warning that the files could belong to several logs, or nothing if there are no files."""
    return (f"{' and '.join(files)} could belong to {' or '.join(logs)}; pair them in a manifest.",) if files else ()


def _name(path: str) -> str:
    return stem(path.rpartition("/")[2])


def _claimant(path: str, names: set[str]) -> str | None:
    """Return the longest of the log names that is a word of this file's name, or None."""
    file = path.rpartition("/")[2]
    fitting = (name for name in sorted(names) if names_word(file, name))
    return max(fitting, key=len, default=None)

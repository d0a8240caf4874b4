"""Which of a system's files belong to which log."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import replace
from pathlib import Path
from typing import cast

from judge.errors import JudgeError
from judge.fileio.files import File
from judge.readers.containers import slices
from judge.readers.layout.sniff import FoundFile
from judge.readers.layout.system_files import MANY_RUNS, System
from judge.readers.path_names import Position, is_task_id, log_key, names_in, names_word, stem
from judge.readers.source import Container, Sidecar, SidecarKind, Source
from judge.records import Unreadable

_UNTIED = (
    r"(?:model|agent|final|solution|submission|patch|diff|gold|issue|problem|statement|report|results?|eval|[._-])+"
)


def sources(system: System) -> Iterator[Source | Unreadable]:
    """Sources without their stamps, tasks or benchmark."""
    logs_of: dict[str, list[str]] = defaultdict(list)
    for entry, at in (system.logs | system.others).items():
        if entry.kind == "log":
            logs_of[at.task_id].append(entry.path)
    sides_of, general, spare = _sort_sides(system, logs_of.keys())
    # A log may name another task than its path does, so it also gets the files that no path has claimed.
    everything = general + spare
    for entry, at in sorted(system.logs.items()):
        if entry.kind in MANY_RUNS:
            yield from _many(system, entry, at, everything)
            continue
        sides = sides_of.get(at.task_id, [])
        if len(system.logs) + len(system.others) == 1:
            sides = sides + [side for side in system.sides if side not in sides and _is_loose(side, at)]
        source = _one(system, entry, at, logs_of[at.task_id], sides)
        own = (*source.own, *map(_side, sides_of.get(log_key(entry.path), ())))
        yield replace(source, own=own, shared=general if is_task_id(at.task_id) else everything)


def _sort_sides(
    system: System, task_ids: Set[str]
) -> tuple[dict[str, list[FoundFile]], tuple[Sidecar, ...], tuple[Sidecar, ...]]:
    """The files by the task or log that they are for, those that cover many tasks, and those for other tasks."""
    sides_of: dict[str, list[FoundFile]] = defaultdict(list)
    general, spare = [], []
    for entry in system.sides:
        names = names_in(entry.path.removeprefix(f"{system.home}/")) | set(filter(None, [entry.task_id]))
        owners = [entry.part_of] if entry.part_of else [name for name in names if name in task_ids]
        if entry.kind == "summary" or (entry.kind == "predictions" and not owners and not any(map(is_task_id, names))):
            general.append(_side(entry))
        elif owners:
            for owner in owners:
                sides_of[owner].append(entry)
        elif entry.kind != "trial":
            spare.append(_side(entry, *sorted(names)))
    return sides_of, tuple(general), tuple(spare)


def _is_loose(side: FoundFile, at: Position) -> bool:
    """Whether a file near a folder's only log has a name, such as `model.patch`, that ties it to no other task."""
    path = Path(side.path)
    is_near = path.parent == at.home or (at.folder == at.home and path.parent.parent == at.home)
    is_untied = side.task_id is None and re.fullmatch(_UNTIED, stem(path.name).lower())
    return is_near and bool(is_untied) and side.kind in ("patch", "gold", "issue", "report")


def _side(entry: FoundFile, *names: str) -> Sidecar:
    return Sidecar(cast(SidecarKind, entry.kind), File.at(entry.path), names)


def _many(system: System, entry: FoundFile, at: Position, shared: tuple[Sidecar, ...]) -> Iterator[Source | Unreadable]:
    log = File.at(os.path.realpath(entry.path))
    names = {_name(other.path) for other in system.logs | system.others if other.kind in MANY_RUNS}
    warnings = system.warnings
    if len(names) > 1:
        # A file that carries no log's name covers them all, unless some of them are another system's.
        claims = {side: _claimant(side.file.path, names) for side in shared}
        is_one_system = not any(other.kind in MANY_RUNS for other in system.others)
        shared = tuple(side for side in shared if claims[side] == at.task_id or (is_one_system and not claims[side]))
        unclaimed = [side.file.path for side, claim in claims.items() if not (claim or is_one_system)]
        warnings += _unpaired(unclaimed[:3], sorted(names))
    try:
        parts = [None] if entry.kind == "list" else slices(entry.path, cast(Container, entry.kind))
        if not parts:
            raise JudgeError("it holds no runs")
    except JudgeError as error:
        yield Unreadable(place=entry.path, cause=str(error))
        return
    for part in parts:
        place = f"{log.path}#{part.start}" if part else log.path
        yield Source(system.name, place, "", log, part, task_id=at.task_id, shared=shared, warnings=warnings)


def _one(system: System, entry: FoundFile, at: Position, logs: list[str], sides: list[FoundFile]) -> Source:
    attempt, warnings = at.attempt, system.warnings
    name, names = _name(entry.path), {_name(log) for log in logs}
    # Logs of one name, each in its own folder under the task's.
    if len(names) < len(logs) and at.folder and at.folder.name != at.task_id:
        attempt = at.folder.name
    if attempt:
        sides = [side for side in sides if side.kind in ("gold", "issue") or attempt in names_in(side.path)]
    if not attempt and len(names) > 1:
        attempt = name.replace(at.task_id, "").strip("._") or name
        unclaimed = [
            side.path for side in sides if side.kind in ("patch", "report") and not _claimant(side.path, names)
        ]
        sides = [side for side in sides if side.kind in ("gold", "issue") or _claimant(side.path, names) == name]
        warnings += _unpaired(unclaimed, logs)
    elif name != at.task_id:
        kinds = {side.kind for side in sides if _claimant(side.path, {name})}
        sides = [side for side in sides if side.kind not in kinds or _claimant(side.path, {name})]
    log = File.at(os.path.realpath(entry.path))
    return Source(
        system=system.name,
        place=log.path,
        stamp="",
        log=log,
        task_id=at.task_id,
        attempt=attempt,
        own=tuple(map(_side, sides)),
        warnings=warnings,
    )


def _unpaired(files: list[str], logs: list[str]) -> tuple[str, ...]:
    return (f"{' and '.join(files)} could belong to {' or '.join(logs)}; pair them in a manifest.",) if files else ()


def _name(path: str) -> str:
    return stem(path.rpartition("/")[2])


def _claimant(path: str, names: set[str]) -> str | None:
    """The log whose name is in this file's name."""
    file = path.rpartition("/")[2]
    fitting = (name for name in sorted(names) if names_word(file, name))
    return max(fitting, key=len, default=None)

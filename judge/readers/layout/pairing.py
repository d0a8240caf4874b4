"""Which of a system's files belong to which log."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import cast

from judge.errors import JudgeError
from judge.readers.containers import slices
from judge.readers.files import File
from judge.readers.layout.names import Position, is_task_id, log_key, names_in, stem
from judge.readers.layout.sniff import Entry
from judge.readers.layout.systems import MANY_RUNS, System, position
from judge.readers.source import Container, Side, SideKind, Source
from judge.records import Unreadable

_UNTIED = (
    r"(?:model|agent|final|solution|submission|patch|diff|gold|issue|problem|statement|report|results?|eval|[._-])+"
)


def sources(system: System) -> Iterator[Source | Unreadable]:
    """Sources without their stamps, tasks or benchmark."""
    logs_of: dict[str, list[str]] = defaultdict(list)
    for entry, top in (system.logs | system.others).items():
        if entry.kind == "log":
            logs_of[position(entry, top).task_id].append(entry.path)
    sides_of: dict[str, list[Entry]] = defaultdict(list)
    general, spare = [], []
    for entry in system.sides:
        if entry.part_of:
            sides_of[entry.part_of].append(entry)
            continue
        names = {entry.task_id} if entry.task_id else names_in(entry.path.removeprefix(f"{system.home}/"))
        owners = set() if entry.kind == "summary" else names & logs_of.keys()
        for task_id in owners:
            sides_of[task_id].append(entry)
        if entry.kind == "summary" or (entry.kind == "predictions" and not owners and not any(map(is_task_id, names))):
            general.append(_side(entry))
        elif not owners and entry.kind != "trial":
            spare.append(_side(entry, *sorted(names)))
    # A log may name another task than its path does, so it also gets the files that no path has claimed.
    shared, everything = tuple(general), (*general, *spare)
    is_alone = len(system.logs) + len(system.others) == 1
    loose = [side for side in system.sides if is_alone and _is_loose(side, system.home)]
    for entry, top in sorted(system.logs.items()):
        at = position(entry, top)
        if entry.kind in MANY_RUNS:
            yield from _many(system, entry, at, everything)
        else:
            sides = list(dict.fromkeys(sides_of.get(at.task_id, []) + loose))
            source = _one(system, entry, at, logs_of[at.task_id], sides)
            parts = map(_side, sides_of.get(log_key(entry.path), ()))
            yield replace(source, own=(*source.own, *parts), shared=shared if is_task_id(at.task_id) else everything)


def _is_loose(side: Entry, home: Path) -> bool:
    """Whether a file beside a folder's only log has a name, such as `model.patch`, that ties it to no other task."""
    path = Path(side.path)
    return path.parent == home and side.kind != "summary" and bool(re.fullmatch(_UNTIED, stem(path.name).lower()))


def _side(entry: Entry, *names: str) -> Side:
    return Side(cast(SideKind, entry.kind), File.at(entry.path), names)


def _many(system: System, entry: Entry, at: Position, shared: tuple[Side, ...]) -> Iterator[Source | Unreadable]:
    log = File.at(Path(entry.path).resolve())
    try:
        parts = [None] if entry.kind == "list" else slices(entry.path, cast(Container, entry.kind))
        if not parts:
            raise JudgeError("it holds no runs")
    except JudgeError as error:
        yield Unreadable(place=entry.path, cause=str(error))
        return
    for part in parts:
        place = f"{log.path}#{part.start}" if part else log.path
        yield Source(system.name, place, "", log, part, task_id=at.task_id, shared=shared)


def _one(system: System, entry: Entry, at: Position, logs: list[str], sides: list[Entry]) -> Source:
    attempt = at.attempt
    warnings: tuple[str, ...] = ()
    if attempt:
        sides = [side for side in sides if side.kind in ("gold", "issue") or attempt in names_in(side.path)]
    name, names = _name(entry.path), {_name(log) for log in logs}
    if not attempt and len(names) > 1:
        attempt = name
        unclaimed = [side.path for side in sides if side.kind in ("patch", "report") and not _claimant(side, names)]
        sides = [side for side in sides if side.kind in ("gold", "issue") or _claimant(side, names) == name]
        if unclaimed:
            warnings = (f"{' and '.join(unclaimed)} could belong to {' or '.join(logs)}; pair them in a manifest.",)
    elif name != at.task_id:
        kinds = {side.kind for side in sides if _claimant(side, {name})}
        sides = [side for side in sides if side.kind not in kinds or _claimant(side, {name})]
    log = File.at(Path(entry.path).resolve())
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


def _name(path: str) -> str:
    return stem(path.rpartition("/")[2])


def _claimant(side: Entry, names: set[str]) -> str | None:
    """The log whose name is in this file's name, as `baseline` is in `solution_baseline.patch`."""
    file = side.path.rpartition("/")[2]
    fitting = (name for name in sorted(names) if re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", file))
    return max(fitting, key=len, default=None)

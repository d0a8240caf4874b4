"""The logs under the user's paths, grouped by system with the files beside them."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import get_args

from judge.errors import JudgeError
from judge.readers.layout.manifest import read_manifest
from judge.readers.layout.names import Position, folders_above, home_of, is_plain, locate, stem
from judge.readers.layout.sniff import Entry, sniff
from judge.readers.layout.strays import has_side_name, missed_files, unreadable
from judge.readers.layout.walk import walk
from judge.readers.source import SideKind
from judge.records import Unreadable

MANY_RUNS = ("lines", "list", "parquet", "eval")
_LOGS = ("log", *MANY_RUNS)
_SIDES = get_args(SideKind)
_SIDE_FOLDER = r".*(?:log|result|eval|report|patch|pred|solution|traj|transcript).*"


@dataclass(eq=False)
class System:
    name: str
    home: Path
    logs: dict[Entry, Position] = field(default_factory=dict)
    # In the order found, and each once, though several of the user's paths may lead to it.
    sides: dict[Entry, None] = field(default_factory=dict)
    # Logs of the same tasks that the user did not name. They still decide attempts and which files are whose.
    others: dict[Entry, Position] = field(default_factory=dict)


@dataclass
class Survey:
    systems: dict[tuple[str, Path], System] = field(default_factory=dict)
    manifests: list[Path] = field(default_factory=list)
    unreadable: dict[str, Unreadable] = field(default_factory=dict)


def survey(paths: Sequence[str | Path], system: str | None) -> Survey:
    found = Survey()
    walked: set[Path] = set()
    no_logs = []
    # Not `resolve`: a link keeps the name that it was given.
    for path in sorted({Path(os.path.normpath(Path(path).absolute())) for path in paths}):
        if not os.access(path, os.F_OK):
            raise JudgeError(f"{path} does not exist.")
        if path.is_dir():
            walked |= _add_folder(found, path, system)
        elif (entry := sniff(str(path), is_named=True)).kind in _LOGS:
            _add_log(found, entry, _top_of(path), system, is_named=True)
        elif entry.kind == "manifest":
            found.manifests.append(path)
        else:
            no_logs.append(entry)
    _account_for(no_logs, found)
    for group in found.systems.values():
        if group.home not in walked:
            _look_around(group)
    return found


def _position(entry: Entry, top: Path) -> Position:
    path = Path(entry.path)
    return Position(home_of(path.parent, top), stem(path.name)) if entry.kind in MANY_RUNS else locate(path, top)


def _add_log(found: Survey, entry: Entry, top: Path, system: str | None, is_named: bool = False) -> System:
    at = _position(entry, top)
    # An Inspect log is one model's evaluation, whatever lies beside it.
    by_file = (entry.kind == "eval" or (is_named and entry.kind in MANY_RUNS)) and not is_plain(at.task_id)
    name = system or (at.task_id if by_file else at.home.name) or "root"
    group = found.systems.setdefault((name, at.home), System(name, at.home))
    group.logs.setdefault(entry, at)
    return group


def _account_for(no_logs: list[Entry], found: Survey) -> None:
    """A shell glob also names what lies beside the logs. Any other named file was meant to be a log."""
    homes = {str(folder) for _, home in found.systems for folder in (home, home.parent)}
    for entry in no_logs:
        is_side = entry.kind in _SIDES or has_side_name(entry)
        if is_side and not homes.isdisjoint(islice(folders_above(entry.path), 4)):
            continue
        if is_side or not (found.systems or found.manifests):
            raise JudgeError(f"{entry.path} holds no runs: {unreadable(entry).cause}.")
        found.unreadable[entry.path] = unreadable(entry)


def _top_of(log: Path) -> Path:
    """The folder that a log named by itself is taken to be from: one higher if its neighbours are runs like it."""
    folder = home_of(log.parent, log.parent)
    if not is_plain(log.name) or not os.access(folder.parent, os.R_OK):
        return log.parent
    with os.scandir(folder.parent) as listing:
        alike = (Path(other) / log.relative_to(folder) for other in islice(listing, 1000) if other.name != folder.name)
        return folder.parent if any(os.access(other, os.F_OK) for other in alike) else log.parent


def _add_folder(found: Survey, top: Path, system: str | None) -> set[Path]:
    """Returns the systems' folders that were seen whole."""
    entries = list(walk(top))
    manifests = [Path(entry.path) for entry in entries if entry.kind == "manifest"]
    found.manifests += manifests
    if listed := {source.log.path for manifest in manifests for source in read_manifest(manifest, system)}:
        entries = [entry for entry in entries if os.path.realpath(entry.path) not in listed]
    logs = [entry for entry in entries if entry.kind in _LOGS]
    groups = {_add_log(found, entry, top, system) for entry in logs}
    strays = [entry for entry in entries if entry.kind in ("unknown", "broken")]
    if not (logs or manifests):
        detail = f"{strays[0].path}: {unreadable(strays[0]).cause}" if strays else "For other layouts, use a manifest"
        raise JudgeError(f"{top} holds no runs. {detail}.")
    for problem in missed_files(strays, (log for group in groups for log in group.logs.items())):
        found.unreadable[problem.place] = problem
    homes = defaultdict(list)
    for group in groups:
        if top in (group.home, *group.home.parents):
            homes[str(group.home)].append(group)
    for entry in entries:
        if entry.kind in _SIDES:
            nearest = next((homes[folder] for folder in folders_above(entry.path) if folder in homes), None)
            for group in nearest or (groups if system else ()):
                group.sides[entry] = None
    return set(map(Path, homes))


def _look_around(group: System) -> None:
    """Find the files beside logs that were named one by one, without searching all that their folder holds."""
    tasks = {at.task_id for at in group.logs.values()}
    toward = {entry.path.removeprefix(str(group.home)).strip("/").partition("/")[0] for entry in group.logs}
    entries = list(
        walk(group.home, lambda name: name in tasks or name in toward or bool(re.fullmatch(_SIDE_FOLDER, name)))
    )
    positions = {entry: _position(entry, group.home) for entry in entries if entry.kind in _LOGS}
    foreign = {str(at.home) for at in positions.values() if group.home in at.home.parents}
    group.others = {entry: at for entry, at in positions.items() if at.home == group.home and entry not in group.logs}
    sides = (entry for entry in entries if entry.kind in _SIDES)
    group.sides |= dict.fromkeys(entry for entry in sides if foreign.isdisjoint(folders_above(entry.path)))

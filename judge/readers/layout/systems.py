"""The logs under the user's paths, grouped by system with the files beside them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import get_args

from judge.errors import JudgeError
from judge.readers.formats import UNKNOWN
from judge.readers.layout.manifest import read_manifest
from judge.readers.layout.names import Position, home_of, is_plain, is_task_id, locate, stem
from judge.readers.layout.sniff import Entry, sniff
from judge.readers.layout.walk import walk
from judge.readers.source import SideKind
from judge.records import Unreadable

MANY_RUNS = ("lines", "list", "parquet", "eval")
_LOGS = ("log", *MANY_RUNS)
_SIDE_FOLDER = r".*(?:log|result|eval|report|patch|pred|solution|traj|transcript).*"
# JSON that harnesses keep beside their logs.
_NO_LOG = (
    r"(?:.*[._-])?(?:config|settings|meta|metadata|args|params|results?|report|summary|stats|metrics|status|statuses"
    r"|index|info|lock|package|labels|findings|tasks|ctrf|rewards?|preds|predictions?|eval-set|logs|costs?)(?:[._-].*)?"
)


@dataclass
class System:
    name: str
    home: Path
    # `top` is the folder that each log was found under.
    logs: dict[Entry, Path] = field(default_factory=dict)
    sides: list[Entry] = field(default_factory=list)
    # Logs of the same tasks that the user did not name. They still decide attempts and which files are whose.
    others: dict[Entry, Path] = field(default_factory=dict)


@dataclass
class Survey:
    systems: dict[tuple[str, Path], System] = field(default_factory=dict)
    manifests: list[Path] = field(default_factory=list)
    unreadable: dict[str, Unreadable] = field(default_factory=dict)


def survey(paths: Sequence[str | Path], system: str | None) -> Survey:
    found = Survey()
    walked: set[Path] = set()
    for path in sorted({Path(os.path.abspath(path)) for path in paths}):  # noqa: PTH100 - a link keeps the name it was given
        if not path.exists():
            raise JudgeError(f"{path} does not exist.")
        if path.is_dir():
            walked |= _add_folder(found, path, system)
        else:
            _add_file(found, path, system)
    if not (found.systems or found.manifests):
        problem = next(iter(found.unreadable.values()), None)
        raise JudgeError(f"{problem.place}: {problem.cause}." if problem else _no_runs(paths))
    for group in found.systems.values():
        if group.home not in walked:
            _look_around(group)
    return found


def _no_runs(paths: Sequence[str | Path]) -> str:
    return f"No runs in {', '.join(map(str, paths[:3]))}: name logs, a folder of logs, or a manifest."


def position(entry: Entry, top: Path) -> Position:
    path = Path(entry.path)
    return Position(home_of(path.parent, top), stem(path.name)) if entry.kind in MANY_RUNS else locate(path, top)


def _add_log(found: Survey, entry: Entry, top: Path, system: str | None, is_named: bool = False) -> System:
    at = position(entry, top)
    # An Inspect log is one model's evaluation, whatever lies beside it.
    by_file = (entry.kind == "eval" or (is_named and entry.kind in MANY_RUNS)) and not is_plain(at.task_id)
    name = system or (at.task_id if by_file else at.home.name) or "root"
    group = found.systems.setdefault((name, at.home), System(name, at.home))
    group.logs.setdefault(entry, top)
    return group


def _add_file(found: Survey, path: Path, system: str | None) -> None:
    entry = sniff(str(path), is_named=True)
    if entry.kind == "manifest":
        found.manifests.append(path)
    elif entry.kind in _LOGS:
        _add_log(found, entry, _top_of(path), system, is_named=True)
    # A shell glob also names the files beside the logs, which are found again from there.
    elif entry.kind not in get_args(SideKind) and not re.fullmatch(_NO_LOG, path.name.lower()):
        found.unreadable[entry.path] = _unreadable(entry)


def _top_of(log: Path) -> Path:
    """The folder that a log named by itself is taken to be from: one higher if its neighbours are runs like it."""
    folder = home_of(log.parent, log.parent)
    if not is_plain(log.name) or folder == folder.parent:
        return log.parent
    neighbours = (other for other in islice(folder.parent.iterdir(), 1000) if other != folder)
    return (
        folder.parent
        if any(os.access(other / log.relative_to(folder), os.F_OK) for other in neighbours)
        else log.parent
    )


def _add_folder(found: Survey, top: Path, system: str | None) -> set[Path]:
    """Returns the systems' folders that were seen whole."""
    entries = list(walk(top))
    manifests = [Path(entry.path) for entry in entries if entry.kind == "manifest"]
    found.manifests += manifests
    listed = {source.log.path for manifest in manifests for source in read_manifest(manifest, system)}
    if listed:
        entries = [entry for entry in entries if str(Path(entry.path).resolve()) not in listed]
    groups = {
        id(group): group for entry in entries if entry.kind in _LOGS for group in [_add_log(found, entry, top, system)]
    }
    strays = [entry for entry in entries if entry.kind in ("unknown", "broken")]
    if not (groups or manifests):
        detail = (
            f" {strays[0].path}: {_unreadable(strays[0]).cause}." if strays else " For other layouts, use a manifest."
        )
        raise JudgeError(f"{top} holds no runs.{detail}")
    found.unreadable |= {entry.path: _unreadable(entry) for entry in _missed_logs(strays, list(groups.values()))}
    homes = defaultdict(list)
    for group in groups.values():
        if top in (group.home, *group.home.parents):
            homes[str(group.home)].append(group)
    for entry in entries:
        if entry.kind in get_args(SideKind):
            nearest = next((homes[folder] for folder in folders_above(entry.path) if folder in homes), None)
            for group in nearest or (groups.values() if system else ()):
                group.sides.append(entry)
    return set(map(Path, homes))


def folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _missed_logs(strays: list[Entry], groups: list[System]) -> Iterator[Entry]:
    """Files that may be logs. A run's own folder holds all sorts of files, which are not."""
    folders = (position(entry, top) for group in groups for entry, top in group.logs.items()) if strays else ()
    run_folders = {str(at.folder) for at in folders if at.folder and at.folder != at.home}
    for entry in strays:
        name = stem(entry.path.rpartition("/")[2])
        is_side_name = bool(re.fullmatch(_NO_LOG, name.lower())) and not is_task_id(name)
        if entry.kind == "broken" and re.search("report|result|pred", name.lower()):
            yield entry._replace(error=entry.error or "it is not valid JSON, so what it says of the runs is not used")
        elif not is_side_name and run_folders.isdisjoint(folders_above(entry.path)):
            yield entry


def _unreadable(entry: Entry) -> Unreadable:
    cause = entry.error or ("it is empty or is not valid JSON" if entry.kind == "broken" else UNKNOWN)
    return Unreadable(place=entry.path, cause=cause)


def _look_around(group: System) -> None:
    """Find the files beside logs that were named one by one, without searching all that their folder holds."""
    tasks = {position(entry, top).task_id for entry, top in group.logs.items()}
    toward = {Path(entry.path).relative_to(group.home).parts[0] for entry in group.logs}
    entries = list(walk(group.home, lambda name: name in tasks | toward or bool(re.fullmatch(_SIDE_FOLDER, name))))
    positions = {entry: position(entry, group.home) for entry in entries if entry.kind in _LOGS}
    foreign = {str(at.home) for at in positions.values() if group.home in at.home.parents}
    group.others = {
        entry: group.home for entry, at in positions.items() if at.home == group.home and entry not in group.logs
    }
    sides = (entry for entry in entries if entry.kind in get_args(SideKind))
    group.sides = [entry for entry in sides if foreign.isdisjoint(folders_above(entry.path))]

"""The logs under the user's paths, grouped by system with the files beside them."""

import filecmp
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import get_args

from judge.errors import JudgeError
from judge.readers.layout.manifest import read_manifest
from judge.readers.layout.run_files import group_run_files, logs_that_begin_alike, nearest_log, sessions_among
from judge.readers.layout.session_folders import CHECKPOINT, is_everyday, session_folders_in, session_folders_of
from judge.readers.layout.sniff import FoundFile, sniff
from judge.readers.layout.system_files import MANY_RUNS, RESULTS_FOLDER, System, adopt
from judge.readers.layout.unrecognised_files import has_sidecar_name, missed_files, unreadable
from judge.readers.layout.walk import COPIES, walk
from judge.readers.path_names import (
    Position,
    folders_above,
    home_of,
    is_plain,
    is_task_id,
    locate,
    names_in,
    stem,
    trial_folder,
    without_time,
)
from judge.readers.redact import encodable
from judge.readers.sidecars.outcomes import VERDICT_KINDS
from judge.readers.source import SidecarKind
from judge.records import Unreadable

_LOGS = ("log", *MANY_RUNS)
_SIDECARS = get_args(SidecarKind)
_SIDECAR_FOLDER = r".*(?:log|result|eval|report|patch|pred|solution|traj|transcript).*"


@dataclass
class Survey:
    """What was found under the user's paths: systems, manifests and files that cannot be read."""

    systems: dict[tuple[str, Path], System] = field(default_factory=dict)
    manifests: list[Path] = field(default_factory=list)
    unreadable: dict[str, Unreadable] = field(default_factory=dict)
    # The systems' folders that were seen whole.
    walked: set[Path] = field(default_factory=set)


def survey(paths: Sequence[str | Path], system: str | None) -> Survey:
    """Search the paths and group their logs by system. `system`, if given, names them all."""
    found = Survey()
    no_logs: dict[Path, list[FoundFile]] = {}
    listings = {path: _listing(path) for path in _chosen(paths)}
    files = group_run_files(list(chain(*listings.values())))
    for path, listing in listings.items():
        entries = [files[entry.path] for entry in listing]
        if any(entry.kind in _LOGS for entry in listing) and not any(entry.kind in _LOGS for entry in entries):
            continue  # All its logs are parts of runs under other paths.
        if not any(entry.kind in (*_LOGS, "manifest") for entry in entries):
            no_logs[path] = entries
        elif path.is_dir():
            _add_folder(found, path, entries, system)
        elif entries[0].kind == "manifest":
            found.manifests.append(path)
        else:
            _add_log(found, entries[0], _top_of(path), system, is_named=True)
    _add_parts(found, files.values())
    for group in found.systems.values():
        if group.home not in found.walked:
            _look_around(group)
    _add_forked_logs(found)
    _account_for(no_logs, found)
    for group in found.systems.values():
        # Results beside the logs show a benchmark, whatever its folder is called.
        group.is_everyday &= not any(entry.kind in VERDICT_KINDS for entry in group.sidecars)
    return found


def _chosen(paths: Sequence[str | Path]) -> list[Path]:
    """Return the paths, absolute and sorted, without the copies of logs that a shell glob also matches."""
    # Not `resolve`: a link keeps the name that it was given.
    named = sorted({Path(os.path.normpath(Path(path).absolute())) for path in paths})
    for path in named:
        if not os.access(path, os.F_OK):
            raise JudgeError(f"{path} does not exist.")
    with_originals = {path.parent for path in named if not re.fullmatch(COPIES, path.name)}
    return [path for path in named if not (re.fullmatch(COPIES, path.name) and path.parent in with_originals)]


def _listing(path: Path) -> list[FoundFile]:
    """Return the files at a path that the user gave."""
    if not path.is_dir():
        return [sniff(str(path), is_named=True)]
    entries = [entry for folder in session_folders_of(path) or [path] for entry in walk(folder)]
    if any(entry.kind in (*_LOGS, "manifest") for entry in entries):
        return entries
    # Hidden sessions are private, and are read only where the user can have meant nothing else.
    return [entry for folder in session_folders_in(path) for entry in walk(folder)] or entries


def _position(entry: FoundFile, top: Path) -> Position:
    path = Path(entry.filed_as or entry.path)
    if entry.kind in MANY_RUNS:
        return Position(home_of(path.parent, top), stem(path.name))
    at = locate(path, top)
    if not is_task_id(at.task_id) and (checkpoint := re.fullmatch(CHECKPOINT, entry.path)):
        return Position(Path(checkpoint["root"]), checkpoint["id"].replace("/", "-"), folder=str(path.parent))
    return at._replace(task_id=without_time(at.task_id)) if entry.filed_as else at


def _add_log(found: Survey, entry: FoundFile, top: Path, system: str | None, is_named: bool = False) -> System:
    at = _position(entry, top)
    # An Inspect log is one model's evaluation, whatever lies beside it.
    by_file = (entry.kind == "eval" or (is_named and entry.kind in MANY_RUNS)) and not is_plain(at.task_id)
    # A command would take a name that starts with a dash for an option.
    name = system or (at.task_id if by_file else at.home.name).lstrip("-") or "root"
    if (name, at.home) not in found.systems:
        is_of_benchmark = is_task_id(at.task_id) or trial_folder(entry.path)
        everyday = not (system or is_of_benchmark) and is_everyday(entry.path, at.home)
        found.systems[name, at.home] = System(name, at.home, everyday)
    group = found.systems[name, at.home]
    # The logs share one object for their system's folder, since a `Path` takes hundreds of bytes.
    group.logs.setdefault(entry, at._replace(home=group.home))
    return group


def _add_parts(found: Survey, entries: Iterable[FoundFile]) -> None:
    """Give each subagent's log to its parent's system, wherever it lies."""
    owners = {log.key: group for group in found.systems.values() for log in group.logs if log.session}
    for entry in entries:
        if entry.session and entry.part_of in owners:
            owners[entry.part_of].sidecars[entry] = None


def _add_forked_logs(found: Survey) -> None:
    """Give each fork the log that it was forked from, which shows what the fork only copied."""
    logs = sessions_among(log for group in found.systems.values() for log in (*group.logs, *group.others))
    for group in found.systems.values():
        for fork in group.logs:
            if fork.session and (original := nearest_log(logs, fork.session.forked_from, fork)):
                group.sidecars[original._replace(kind="original", part_of=fork.key)] = None
        for log, other in logs_that_begin_alike(group.logs):
            group.sidecars[other._replace(kind="original", part_of=log.key)] = None


def _tell_apart(groups: Iterable[System]) -> None:
    """Rename the systems that have one name and different logs of one task, after the folders in which they differ."""
    by_name: dict[str, list[System]] = defaultdict(list)
    for group in groups:
        by_name[group.name].append(group)
    for namesakes in by_name.values():
        if len(namesakes) > 1 and _have_rival_logs(namesakes):
            fork = os.path.commonpath([group.home for group in namesakes])
            for group in namesakes:
                group.name = "-".join([*group.home.relative_to(fork).parts[:-1], group.name]).lstrip("-")


def _have_rival_logs(groups: list[System]) -> bool:
    firsts: dict[tuple[str, str | None], tuple[System, str]] = {}
    for group in groups:
        for log, at in group.logs.items():
            holder, path = firsts.setdefault((at.task_id, at.attempt), (group, log.path))
            # Files of many runs with one name may be shards, and hold different tasks.
            if holder is not group and log.kind == "log" and not filecmp.cmp(path, log.path, shallow=False):
                return True
    return False


def _account_for(no_logs: dict[Path, list[FoundFile]], found: Survey) -> None:
    """Handle the paths that hold no logs: give their sidecars to the systems, and report or refuse the rest.

    A shell glob also matches what lies beside the logs, so such paths are not always a mistake.
    """
    systems = found.systems.values() if no_logs else ()
    homes = {str(folder) for group in systems for folder in (group.home, group.home.parent)}
    tasks = {at.task_id for group in systems for at in group.logs.values()}
    for path, entries in no_logs.items():
        is_near = not homes.isdisjoint(islice(folders_above(str(path)), 4))
        if path.is_dir():
            found.unreadable |= {problem.place: problem for problem in _check_folder(path, entries, is_near)}
            continue
        (entry,) = entries
        is_of_run = entry.kind == "other" and not tasks.isdisjoint(names_in(entry.path))
        is_sidecar = entry.kind in _SIDECARS or has_sidecar_name(entry) or is_of_run
        if not (is_sidecar and is_near):
            if is_sidecar or not (found.systems or found.manifests):
                raise JudgeError(f"{path} holds no runs: {unreadable(entry).cause}.")
            found.unreadable[entry.path] = unreadable(entry)
    taken = {entry for group in systems for entry in group.sidecars}
    left = (entry for entry in chain(*no_logs.values()) if entry.kind in _SIDECARS and entry not in taken)
    adopt(left, systems, is_meant=True)


def _check_folder(folder: Path, entries: list[FoundFile], is_near: bool) -> Iterator[Unreadable]:
    """Raise unless a folder with no logs holds a system's or a run's results. Return the files in it to report."""
    unrecognised = [entry for entry in entries if entry.kind in ("unknown", "broken")]
    is_of_run = is_task_id(folder.name) or FoundFile(f"{folder}/result.json", "trial") in entries
    if is_near and (is_of_run or re.fullmatch(RESULTS_FOLDER, folder.name)):
        return missed_files(unrecognised, ())
    example = min(unrecognised, key=has_sidecar_name, default=None)
    detail = f"{example.path}: {unreadable(example).cause}" if example else "For other layouts, use a manifest"
    raise JudgeError(f"{folder} holds no runs. {detail}.")


def _top_of(log: Path) -> Path:
    """Return the folder to treat as searched, for a log that was named directly.

    That is the log's own folder, or a higher one if the neighbouring folders hold logs of the same name.
    """
    folder = home_of(log.parent, log.parent)
    if not is_plain(log.name) or not os.access(folder.parent, os.R_OK):
        return log.parent
    with os.scandir(folder.parent) as listing:
        alike = (Path(other) / log.relative_to(folder) for other in islice(listing, 1000) if other.name != folder.name)
        return folder.parent if any(os.access(other, os.F_OK) for other in alike) else log.parent


def _add_folder(found: Survey, top: Path, entries: list[FoundFile], system: str | None) -> None:
    manifests = [Path(entry.path) for entry in entries if entry.kind == "manifest"]
    found.manifests += manifests
    if listed := {source.log.path for manifest in manifests for source in read_manifest(manifest, system)}:
        entries = [entry for entry in entries if os.path.realpath(entry.path) not in listed]
    groups = dict.fromkeys(_add_log(found, entry, top, system) for entry in entries if entry.kind in _LOGS)
    if not system:
        _tell_apart(group for group in groups if not group.is_everyday)
    homes = defaultdict(list)
    for group in groups:
        if top in (group.home, *group.home.parents):
            homes[str(group.home)].append(group)
    unrecognised = [entry for entry in entries if entry.kind in ("unknown", "broken")]
    for problem in missed_files(unrecognised, (log for group in groups for log in group.logs.items())):
        owner = next((homes[folder][0].name for folder in folders_above(problem.place) if folder in homes), None)
        found.unreadable[problem.place] = problem.model_copy(update={"system": owner and encodable(owner)})
    outside = []
    for entry in entries:
        if entry.kind in _SIDECARS:
            nearest = next((homes[folder] for folder in folders_above(entry.path) if folder in homes), [])
            if not nearest:
                outside.append(entry)
            for group in nearest:
                group.sidecars[entry] = None
    adopt(outside, [group for inside in homes.values() for group in inside], is_meant=bool(system))
    found.walked.update(map(Path, homes))


def _look_around(group: System) -> None:
    """Find the files beside logs that were named one by one, without searching all that their folder holds."""
    wanted = {at.task_id for at in group.logs.values()}
    wanted |= {entry.path.removeprefix(str(group.home)).strip("/").partition("/")[0] for entry in group.logs}
    entries = list(walk(group.home, lambda name: name in wanted or bool(re.fullmatch(_SIDECAR_FOLDER, name))))
    entries = list(group_run_files(entries).values())
    positions = {entry: _position(entry, group.home) for entry in entries if entry.kind in _LOGS}
    named = {entry.path for entry in group.logs}
    foreign = {str(at.home) for at in positions.values() if group.home in at.home.parents}
    group.others = {entry: at for entry, at in positions.items() if at.home == group.home and entry.path not in named}
    sidecars = (entry for entry in entries if entry.kind in _SIDECARS)
    group.sidecars |= dict.fromkeys(entry for entry in sidecars if foreign.isdisjoint(folders_above(entry.path)))

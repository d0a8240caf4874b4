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
from judge.readers.layout.run_files import group_run_files, logs_that_share_rows, nearest_log, sessions_among
from judge.readers.layout.session_folders import CHECKPOINT, is_everyday, session_folders_in, session_folders_of
from judge.readers.layout.sniff import FoundFile, sniff
from judge.readers.layout.system_files import MANY_RUNS, RESULTS_FOLDER, System, adopt
from judge.readers.layout.unrecognised_files import has_sidecar_name, is_unrecognised, missed_files, unreadable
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
from judge.readers.spool import Spool, SpooledDict, SpooledSet, SpoolFile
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
    # Holds all that is kept for each file.
    spool: SpoolFile = field(default_factory=SpoolFile)


def survey(paths: Sequence[str | Path], system: str | None) -> Survey:
    """Search the paths and group their logs by system. `system`, if given, names them all."""
    found = Survey()
    no_logs: dict[Path, Spool[FoundFile]] = {}
    listings = {path: _listing(path, found.spool) for path in _chosen(paths)}
    # Where paths overlap, the last has the say on what a file is: it may name the file itself.
    files = SpooledDict(found.spool, ((entry.path, entry) for entry in chain(*listings.values())))
    regrouped = group_run_files((entry for _, entry in files.items()), found.spool)
    for path, listing in listings.items():
        entries = Spool(found.spool, (regrouped(files[entry.path]) for entry in listing))
        kinds = {entry.kind for entry in entries}
        if kinds.isdisjoint(_LOGS) and any(entry.kind in _LOGS for entry in listing):
            continue  # All its logs are parts of runs under other paths.
        if kinds.isdisjoint((*_LOGS, "manifest")):
            no_logs[path] = entries
        elif path.is_dir():
            _add_folder(found, path, entries, system)
        elif "manifest" in kinds:
            found.manifests.append(path)
        else:
            _add_log(found, next(iter(entries)), _top_of(path), system, is_named=True)
    _give_to_owners(found, (regrouped(entry) for _, entry in files.items() if entry.session))
    for group in found.systems.values():
        if group.home not in found.walked:
            _look_around(group, found.spool)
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


def _listing(path: Path, spool: SpoolFile) -> Spool[FoundFile]:
    """Return the files at a path that the user gave."""
    if not path.is_dir():
        return Spool(spool, [sniff(str(path), is_named=True)])
    entries = Spool(spool, chain.from_iterable(map(walk, session_folders_of(path) or [path])))
    if any(entry.kind in (*_LOGS, "manifest") for entry in entries):
        return entries
    # Hidden sessions are private, and are read only where the user can have meant nothing else.
    return Spool(spool, chain.from_iterable(map(walk, session_folders_in(path)))) or entries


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
        found.systems[name, at.home] = System(name, at.home, everyday, found.spool)
    group = found.systems[name, at.home]
    group.logs.setdefault(entry, at)
    return group


def _give_to_owners(found: Survey, entries: Iterable[FoundFile]) -> None:
    """Give each log that is part of a session, such as a subagent's, to that session's system, wherever it lies."""
    parts = Spool(found.spool, (entry for entry in entries if entry.session and entry.part_of))
    groups = list(found.systems.values()) if parts else []
    logs = ((log.key, number) for number, group in enumerate(groups) for log in group.logs if log.session)
    owners: SpooledDict[str | None, int] = SpooledDict(found.spool, logs)
    for entry in parts:
        if entry.part_of in owners:
            groups[owners[entry.part_of]].sidecars.add(entry)


def _add_forked_logs(found: Survey) -> None:
    """Give each fork the log that it was forked from, which shows what the fork only copied."""
    logs = sessions_among((log for group in found.systems.values() for log, _ in group.all_logs()), found.spool)
    if not logs:
        return
    for group in found.systems.values():
        for fork in group.logs:
            if fork.session and (original := nearest_log(logs, fork.session.forked_from, fork)):
                group.sidecars.add(original._replace(kind="original", part_of=fork.key))
    pairs = logs_that_share_rows((log for group in found.systems.values() for log in group.logs), found.spool)
    _give_to_owners(found, (other._replace(kind="original", part_of=log.key) for log, other in pairs))


def _tell_apart(groups: Iterable[System], spool: SpoolFile) -> None:
    """Rename the systems that have one name and different logs of one task, after the folders in which they differ."""
    by_name: dict[str, list[System]] = defaultdict(list)
    for group in groups:
        by_name[group.name].append(group)
    for namesakes in by_name.values():
        if len(namesakes) > 1 and _have_rival_logs(namesakes, spool):
            fork = os.path.commonpath([group.home for group in namesakes])
            for group in namesakes:
                group.name = "-".join([*group.home.relative_to(fork).parts[:-1], group.name]).lstrip("-")


def _have_rival_logs(groups: list[System], spool: SpoolFile) -> bool:
    firsts: SpooledDict[tuple[str, str | None], tuple[int, str]] = SpooledDict(spool)
    for number, group in enumerate(groups):
        for log, at in group.logs.items():
            holder, path = firsts.setdefault((at.task_id, at.attempt), (number, log.path))
            # Files of many runs with one name may be shards, and hold different tasks.
            if holder != number and log.kind == "log" and not filecmp.cmp(path, log.path, shallow=False):
                return True
    return False


def _account_for(no_logs: dict[Path, Spool[FoundFile]], found: Survey) -> None:
    """Handle the paths that hold no logs: give their sidecars to the systems, and report or refuse the rest.

    A shell glob also matches what lies beside the logs, so such paths are not always a mistake.
    """
    systems = found.systems.values() if no_logs else ()
    homes = {str(folder) for group in systems for folder in (group.home, group.home.parent)}
    tasks = SpooledSet(found.spool, (at.task_id for group in systems for _, at in group.logs.items()))
    for path, entries in no_logs.items():
        is_near = not homes.isdisjoint(islice(folders_above(str(path)), 4))
        if path.is_dir():
            problems = _check_folder(path, entries, is_near, found.spool)
            found.unreadable |= {problem.place: problem for problem in problems}
            continue
        (entry,) = entries
        is_of_run = entry.kind == "other" and not tasks.isdisjoint(names_in(entry.path))
        is_sidecar = entry.kind in _SIDECARS or has_sidecar_name(entry) or is_of_run
        if not (is_sidecar and is_near):
            if is_sidecar or not (found.systems or found.manifests):
                raise JudgeError(f"{path} holds no runs: {unreadable(entry).cause}.")
            found.unreadable[entry.path] = unreadable(entry)
    taken = SpooledSet(found.spool, (entry for group in systems for entry in group.sidecars))
    left = (entry for entry in chain(*no_logs.values()) if entry.kind in _SIDECARS and entry not in taken)
    adopt(left, systems, is_meant=True, spool=found.spool)


def _check_folder(folder: Path, entries: Spool[FoundFile], is_near: bool, spool: SpoolFile) -> Iterator[Unreadable]:
    """Raise unless a folder with no logs holds a system's or a run's results. Return the files in it to report."""
    is_of_run = is_task_id(folder.name) or FoundFile(f"{folder}/result.json", "trial") in iter(entries)
    if is_near and (is_of_run or re.fullmatch(RESULTS_FOLDER, folder.name)):
        return missed_files(entries, (), spool)
    example = min(filter(is_unrecognised, entries), key=has_sidecar_name, default=None)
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


def _add_folder(found: Survey, top: Path, entries: Spool[FoundFile], system: str | None) -> None:
    spool = found.spool
    manifests = [Path(entry.path) for entry in entries if entry.kind == "manifest"]
    found.manifests += manifests
    if listed := SpooledSet(spool, (row.log.path for manifest in manifests for row in read_manifest(manifest, system))):
        entries = Spool(spool, (entry for entry in entries if os.path.realpath(entry.path) not in listed))
    groups = dict.fromkeys(_add_log(found, entry, top, system) for entry in entries if entry.kind in _LOGS)
    if not system:
        _tell_apart((group for group in groups if not group.is_everyday), spool)
    homes = defaultdict(list)
    for group in groups:
        if top in (group.home, *group.home.parents):
            homes[str(group.home)].append(group)
    for problem in missed_files(entries, (log for group in groups for log in group.logs.items()), spool):
        owner = next((homes[folder][0].name for folder in folders_above(problem.place) if folder in homes), None)
        found.unreadable[problem.place] = problem.model_copy(update={"system": owner and encodable(owner)})
    outside: SpooledSet[FoundFile] = SpooledSet(spool)
    for entry in entries:
        if entry.kind in _SIDECARS:
            nearest = next((homes[folder] for folder in folders_above(entry.path) if folder in homes), [])
            if not nearest:
                outside.add(entry)
            for group in nearest:
                group.sidecars.add(entry)
    adopt(outside, [group for inside in homes.values() for group in inside], is_meant=bool(system), spool=spool)
    found.walked.update(map(Path, homes))


def _look_around(group: System, spool: SpoolFile) -> None:
    """Find the files beside logs that were named one by one, without searching all that their folder holds."""
    wanted: SpooledSet[str] = SpooledSet(spool)
    for log, at in group.logs.items():
        wanted.update((at.task_id, log.path.removeprefix(str(group.home)).strip("/").partition("/")[0]))
    entries = Spool(spool, walk(group.home, lambda name: name in wanted or bool(re.fullmatch(_SIDECAR_FOLDER, name))))
    entries = Spool(spool, map(group_run_files(entries, spool), entries))
    named = SpooledSet(spool, (log.path for log in group.logs))
    foreign = set()
    for log in (entry for entry in entries if entry.kind in _LOGS):
        at = _position(log, group.home)
        if group.home in at.home.parents:
            foreign.add(str(at.home))
        elif at.home == group.home and log.path not in named:
            group.others[log] = at
    sidecars = (entry for entry in entries if entry.kind in _SIDECARS)
    group.sidecars.update(entry for entry in sidecars if foreign.isdisjoint(folders_above(entry.path)))

"""Which files make one run: a log with its subagents' logs, loose events, a Harbor trial's logs, and snapshots."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, permutations
from pathlib import Path

from judge.errors import JudgeError
from judge.fileio.files import read_bytes, read_json
from judge.readers.formats import find_reader
from judge.readers.formats.claude_code import row_ids
from judge.readers.layout.session_folders import is_everyday
from judge.readers.layout.snapshots import without_snapshots
from judge.readers.layout.sniff import FoundFile
from judge.readers.path_names import agent_folder, log_key, stem, trial_folder
from judge.readers.spool import Spool, SpooledDict, SpooledGroups, SpooledSet, SpoolFile

_Sessions = SpooledGroups[str | None, FoundFile]
# A summary may be new, and be followed by the last messages of the session that it sums up.
_OPENING_ROWS = 20


def group_run_files(entries: Iterable[FoundFile], spool: SpoolFile) -> Callable[[FoundFile], FoundFile]:
    """Leave one log to each run, and make the run's other files parts of it. Return what each file then is.

    Each of the entries must have a path of its own.
    """
    changed: SpooledDict[str, FoundFile] = SpooledDict(spool)

    def regrouped(entry: FoundFile) -> FoundFile:
        return changed.get(entry.path, entry) if changed else entry

    # The other kinds of file have no bearing on it.
    files = Spool(spool, (entry for entry in entries if entry.kind in ("log", "list", "lines", "part")))
    for regroup in (_subagents, _loose_events, _trials, without_snapshots):
        changes = Spool(spool, regroup(files, spool))
        for entry in changes:
            changed[entry.path] = entry
        files = Spool(spool, map(regrouped, files)) if changes else files
    return regrouped


def sessions_among(entries: Iterable[FoundFile], spool: SpoolFile) -> _Sessions:
    """Return the logs by their session's id. Where a folder was copied, a session has several."""
    return SpooledGroups(spool, ((entry.session.id, entry) for entry in entries if entry.session))


def nearest_log(logs: _Sessions, session_id: str | None, to: FoundFile) -> FoundFile | None:
    """Return the session's log that lies nearest to the file, or None if it has none."""
    return max(logs[session_id], key=lambda log: len(os.path.commonpath([log.path, to.path])), default=None)


def logs_that_share_rows(logs: Iterable[FoundFile], spool: SpoolFile) -> Iterator[tuple[FoundFile, FoundFile]]:
    """Pair each everyday session, both ways, with every other that holds the rows that it opens with.

    A session that is resumed in another working folder, such as a worktree, is copied to that project's folder.
    """
    sessions = Spool(spool, (log for log in logs if _opening(log) and is_everyday(log.path, Path(log.path).parent)))
    same_opening = SpooledGroups(spool, ((_opening(log), log) for log in sessions))
    pairs = chain.from_iterable(permutations(copies, 2) for copies in same_opening.values())
    for log, other in chain(pairs, _pairs_with_midway_copies(sessions)):
        # Files of one name are the same run, as in a backup, and neither is a copy that went its own way.
        if stem(Path(log.path).name) != stem(Path(other.path).name):
            yield log, other


def _pairs_with_midway_copies(sessions: Spool[FoundFile]) -> Iterator[tuple[FoundFile, FoundFile]]:
    """Pair each session that starts at a compaction, both ways, with those that hold one of its first rows."""
    opening_with: dict[str, list[FoundFile]] = defaultdict(list)
    for copy in (log for log in sessions if log.session and log.session.starts_midway):
        for row in _row_ids(copy)[:_OPENING_ROWS]:
            opening_with[row].append(copy)
    # Only such a session makes it worth reading the whole of the others.
    for log in sessions if opening_with else ():
        for copy in dict.fromkeys(copy for row in _row_ids(log) for copy in opening_with.get(row, ())):
            yield from ((copy, log), (log, copy))


def _row_ids(log: FoundFile) -> list[str]:
    try:
        return row_ids(read_bytes(log.path)[0])
    except JudgeError:
        # It is reported when its run is read.
        return []


def _opening(log: FoundFile) -> str | None:
    return log.session.opening if log.session else None


def _subagents(entries: Spool[FoundFile], spool: SpoolFile) -> Iterator[FoundFile]:
    """Make each subagent's log a part of its topmost ancestor's. One whose parent is absent stays a run."""
    subagents = Spool(spool, (entry for entry in entries if entry.session and entry.session.parent is not None))
    logs = sessions_among(entries if subagents else (), spool)
    for entry in subagents:
        line = [entry]
        while (session := line[-1].session) and (parent := nearest_log(logs, session.parent, entry)):
            if parent in line:
                line = [entry]
                break
            line.append(parent)
        if len(line) > 1:
            yield entry._replace(kind="part", part_of=line[-1].key)


def _loose_events(entries: Spool[FoundFile], spool: SpoolFile) -> Iterator[FoundFile]:
    """Where the parts of an absent log are its events, let the first of them stand for the log."""
    parts = Spool(spool, (entry for entry in entries if entry.kind == "part"))
    seen: SpooledSet[str | None] = SpooledSet(spool, (log.key for log in entries if parts and log.kind == "log"))
    for entry in parts:
        if entry.part_of not in seen:
            seen.add(entry.part_of)
            with suppress(JudgeError):
                if isinstance(event := read_json(entry.path), dict) and find_reader([event]):
                    yield FoundFile(entry.path, "log", filed_as=f"{entry.part_of}.json")


def _trials(entries: Spool[FoundFile], spool: SpoolFile) -> Iterator[FoundFile]:
    """Leave one log to each Harbor trial, which logs each of its steps both as ATIF and as the agent did."""
    logs_in: SpooledGroups[str, FoundFile] = SpooledGroups(spool)
    for entry in entries:
        if entry.kind in ("log", "list", "lines") and (folder := agent_folder(entry.path)):
            logs_in.add(folder, entry)
    first_logs: SpooledDict[str | None, FoundFile] = SpooledDict(spool)
    for logs in logs_in.values():
        logs.sort(key=lambda entry: (not log_key(entry.path).endswith("/agent/trajectory"), entry.path.count("/")))
        main, *others = logs
        first = first_logs.setdefault(trial_folder(main.path), main)
        yield main._replace(kind="log") if main == first else main._replace(kind="step", part_of=first.key)
        yield from (other._replace(kind="native", part_of=main.key) for other in others)

"""Which files make one run: a log with its subagents' logs, loose events, a Harbor trial's logs, and snapshots."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import permutations
from pathlib import Path

from judge.errors import JudgeError
from judge.fileio.files import read_json
from judge.readers.formats import find_reader
from judge.readers.layout.session_folders import is_everyday
from judge.readers.layout.snapshots import without_snapshots
from judge.readers.layout.sniff import FoundFile
from judge.readers.path_names import agent_folder, log_key, trial_folder


def group_run_files(entries: Sequence[FoundFile]) -> dict[str, FoundFile]:
    """Return the files by path, with one log for each run. The run's other files become parts of that log."""
    files = {entry.path: entry for entry in entries}
    for regroup in (_subagents, _loose_events, _trials, without_snapshots):
        files |= {entry.path: entry for entry in regroup(list(files.values()))}
    return files


def sessions_among(entries: Iterable[FoundFile]) -> dict[str | None, list[FoundFile]]:
    """Return the logs by their session's id. Where a folder was copied, a session has several."""
    logs: dict[str | None, list[FoundFile]] = {}
    for entry in entries:
        if entry.session:
            logs.setdefault(entry.session.id, []).append(entry)
    return logs


def nearest_log(logs: dict[str | None, list[FoundFile]], session_id: str | None, to: FoundFile) -> FoundFile | None:
    """Return the session's log that lies nearest to the file, or None if it has none."""
    return max(logs.get(session_id, ()), key=lambda log: len(os.path.commonpath([log.path, to.path])), default=None)


def logs_that_begin_alike(logs: Iterable[FoundFile]) -> Iterator[tuple[FoundFile, FoundFile]]:
    """Pair each everyday session with every other in its folder that has the same first message."""
    alike: dict[tuple[Path, str], list[FoundFile]] = defaultdict(list)
    for log in logs:
        if log.session and log.session.opening and is_everyday(log.path, folder := Path(log.path).parent):
            alike[folder, log.session.opening].append(log)
    for copies in alike.values():
        yield from permutations(copies, 2)


def _subagents(entries: list[FoundFile]) -> Iterator[FoundFile]:
    """Make each subagent's log a part of its topmost ancestor's. One whose parent is absent stays a run."""
    logs = sessions_among(entries)
    for entry in entries:
        line = [entry]
        while (session := line[-1].session) and (parent := nearest_log(logs, session.parent, entry)):
            if parent in line:
                line = [entry]
                break
            line.append(parent)
        if len(line) > 1:
            yield entry._replace(kind="part", part_of=line[-1].key)


def _loose_events(entries: list[FoundFile]) -> Iterator[FoundFile]:
    """Where the parts of an absent log are its events, let the first of them stand for the log."""
    seen: set[str | None] = {entry.key for entry in entries if entry.kind == "log"}
    for entry in entries:
        if entry.kind == "part" and entry.part_of not in seen:
            seen.add(entry.part_of)
            with suppress(JudgeError):
                if isinstance(event := read_json(entry.path), dict) and find_reader([event]):
                    yield FoundFile(entry.path, "log", filed_as=f"{entry.part_of}.json")


def _trials(entries: list[FoundFile]) -> Iterator[FoundFile]:
    """Leave one log to each Harbor trial, which logs each of its steps both as ATIF and as the agent did."""
    logs_in: dict[str, list[FoundFile]] = defaultdict(list)
    for entry in entries:
        if entry.kind in ("log", "list", "lines") and (folder := agent_folder(entry.path)):
            logs_in[folder].append(entry)
    first_logs: dict[str | None, FoundFile] = {}
    for logs in logs_in.values():
        logs.sort(key=lambda entry: (not log_key(entry.path).endswith("/agent/trajectory"), entry.path.count("/")))
        main, *others = logs
        first = first_logs.setdefault(trial_folder(main.path), main)
        yield main._replace(kind="log") if main is first else main._replace(kind="step", part_of=first.key)
        yield from (other._replace(kind="native", part_of=main.key) for other in others)

"""The files under a folder that may matter, in a fixed order."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import get_args

from judge.readers.layout.session_folders import is_in_session_folder
from judge.readers.layout.sniff import FoundFile, sniff
from judge.readers.path_names import trial_folder
from judge.readers.source import SidecarKind

# Folders and files that hold copies or fragments of logs.
COPIES = r"llm_completions|event_cache|tool-results|episode-\d+|output\.(?:critic_attempt_|with_completions).*|.*\.bak"
_SKIPPED = re.compile(rf"{COPIES}|\..*|~\$.*|__MACOSX|__pycache__|node_modules")
# No name holds this, and it sorts before every other character.
_FOLDER_MARK = "\0"


def walk(
    folder: str | Path, enter: Callable[[str], bool] = bool, above: tuple[object, ...] = ()
) -> Iterator[FoundFile]:
    """Yield the files under the folder that may matter, each with its kind, in sorted order.

    `enter` picks which folders directly under this one to go into. Paths are strings, as `Path` doubles the time.
    """
    try:
        # The same folder again, further down, is a link that leads in a circle.
        if (real := os.stat(folder)[1:3]) in above:  # noqa: PTH116
            return
        with os.scandir(folder) as listing:
            # A folder may hold a million others, so their names are all that is kept of them.
            names = [entry.name + _FOLDER_MARK if entry.is_dir() else entry.name for entry in listing]
    except OSError as error:
        yield FoundFile(str(folder), "broken", error=f"it cannot be listed: {error.strerror}")
        return
    names.sort()
    for marked in names:
        name = marked.removesuffix(_FOLDER_MARK)
        if _SKIPPED.fullmatch(name):
            continue
        if name == marked:
            if _matters(entry := sniff(f"{folder}/{name}")):
                yield entry
        elif enter(name) and not _is_checkout(folder, name):
            entries = walk(f"{folder}/{name}", above=(*above, real))
            is_trial = name == "agent" and trial_folder(f"{folder}/agent/")
            yield from _with_unknown_logs(Path(folder, name), list(entries)) if is_trial else entries


def _matters(entry: FoundFile) -> bool:
    """Return whether to keep the file. Beside its sessions, an agent keeps settings, notes and its tools' output."""
    if entry.kind == "other" or not is_in_session_folder(entry.path):
        return entry.kind != "other"
    if entry.kind in ("unknown", "broken"):
        return ".jsonl" in entry.path or entry.error is not None
    return entry.kind == "part" or (
        entry.kind not in (*get_args(SidecarKind), "manifest") and not entry.path.endswith(".txt")
    )


def _with_unknown_logs(folder: Path, entries: list[FoundFile]) -> Iterator[FoundFile]:
    """Yield the files of a Harbor trial's `agent` folder. If none is a log, its text files are unknown ones."""
    yield from entries
    if not any(entry.kind in ("log", "list", "lines") for entry in entries):
        yield from (FoundFile(str(path), "unknown") for path in sorted(folder.glob("*.txt")))


def _is_checkout(parent: str | Path, name: str) -> bool:
    """Return whether the folder is the repository that an agent worked in, left beside its log."""
    return name in ("repo", "workspace", "testbed") and os.access(f"{parent}/{name}/.git", os.F_OK)

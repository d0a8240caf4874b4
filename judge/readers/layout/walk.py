"""The files under a folder that may matter, in a fixed order."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from judge.readers.layout.sniff import FoundFile, sniff
from judge.readers.path_names import log_key, trial_folder

# Folders and files that hold copies or fragments of logs.
COPIES = r"llm_completions|event_cache|tool-results|episode-\d+|output\.(?:critic_attempt_|with_completions).*|.*\.bak"
_SKIPPED = re.compile(rf"{COPIES}|\..*|~\$.*|__MACOSX|__pycache__|node_modules")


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
            is_folder = {entry.name: entry.is_dir() for entry in listing}
    except OSError as error:
        yield FoundFile(str(folder), "broken", error=f"it cannot be listed: {error.strerror}")
        return
    for name in sorted(is_folder):
        if _SKIPPED.fullmatch(name):
            continue
        if not is_folder[name]:
            if (entry := sniff(f"{folder}/{name}")).kind != "other":
                yield entry
        elif enter(name) and not _is_checkout(folder, name):
            entries = walk(f"{folder}/{name}", above=(*above, real))
            is_trial = name == "agent" and trial_folder(f"{folder}/agent/")
            yield from _one_log(Path(folder, name), list(entries)) if is_trial else entries


def _one_log(folder: Path, entries: list[FoundFile]) -> Iterator[FoundFile]:
    """Keep one log of a Harbor trial, which holds its run both as ATIF and as the agent logged it."""
    logs = [entry for entry in entries if entry.kind in ("log", "list", "lines")]
    logs.sort(key=lambda entry: (not log_key(entry.path).endswith("/agent/trajectory"), entry.path.count("/")))
    yield from (entry._replace(kind="log") for entry in logs[:1])
    yield from (entry._replace(kind="native", part_of=log_key(logs[0].path)) for entry in logs[1:2])
    yield from (entry for entry in entries if entry not in logs)
    if not logs:
        yield from (FoundFile(str(path), "unknown") for path in sorted(folder.glob("*.txt")))


def _is_checkout(parent: str | Path, name: str) -> bool:
    """Return whether the folder is the repository that an agent worked in, left beside its log."""
    return name in ("repo", "workspace", "testbed") and os.access(f"{parent}/{name}/.git", os.F_OK)

"""The files under a folder that may matter, in a fixed order."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from judge.readers.layout.sniff import Entry, sniff

# Folders and files that hold copies or fragments of logs, or a project's own files.
_SKIPPED = (
    r"\..*|~\$.*|__MACOSX|__pycache__|node_modules|site-packages|llm_completions|subagents|tool-results"
    r"|output\.critic_attempt_\d+\.jsonl|.*\.cont-\d+\.json(?:\.gz)?|trajectory\.summarization-.*"
)


def walk(folder: Path, enter: Callable[[str], bool] = bool, above: tuple[str, ...] = ()) -> Iterator[Entry]:
    """`enter` picks the folders directly under this one to go into."""
    real = os.path.realpath(folder)
    if real in above:
        return
    try:
        with os.scandir(folder) as listing:
            is_folder = {entry.name: entry.is_dir() for entry in listing}
    except OSError as error:
        yield Entry(str(folder), "broken", error=f"it cannot be listed: {error.strerror}")
        return
    for name in sorted(is_folder):
        if re.fullmatch(_SKIPPED, name):
            continue
        if not is_folder[name]:
            if (entry := sniff(f"{folder}/{name}")).kind != "other":
                yield entry
        elif enter(name) and not _is_checkout(folder / name):
            yield from walk(folder / name, above=(*above, real))


def _is_checkout(folder: Path) -> bool:
    """The repository that an agent worked in, left beside its log."""
    return folder.name in ("repo", "workspace", "testbed") and (folder / ".git").exists()
